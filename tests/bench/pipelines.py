"""Starts each side of the benchmark. Each side on Kafka gets a new broker, started in the same way."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from harness.install import Install
from harness.kafka import SCRIPTS, Broker
from harness.node import Node, Settings
from harness.ports import free_port, is_listening
from harness.process import Command, Process
from harness.traffic import FLOWS


class QueueReader(Protocol):
    def __call__(self, flow: str, *, to_end: bool) -> Command: ...


@dataclass
class Pipeline:
    address: str
    processes: dict[str, Process]  # All whose CPU counts.
    queue_reader: QueueReader

    def cpu_seconds(self) -> float:
        return sum(process.cpu_seconds() for process in self.processes.values())

    def wait_for_deliveries(self, count: int, metric: str = "oncelog_stage_events_out_total") -> None:
        """Until oncelog's filters have counted that many."""
        node = self.processes.get("filter") or self.processes["standalone"]
        assert isinstance(node, Node)
        while (found := node.metric(metric, stage="filter")) < count:
            node.wait_until(lambda: node.metric(metric, stage="filter") > found, "more deliveries")
            time.sleep(0.25)


@contextmanager
def kafka_streams(folder: Path) -> Iterator[Pipeline]:
    classpath = subprocess.check_output([SCRIPTS / "classpath.sh"], text=True).strip()
    java = ["java", "-Xmx1g", "-XX:+UseParallelGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp", classpath]
    with Broker(folder / "kafka") as broker:
        port = free_port()
        address = f"127.0.0.1:{port}"
        arguments = [broker.cluster.address, str(port), str(folder / "state")]
        application = Process([*java, Path(__file__).with_name("Baseline.java"), *arguments], folder / "baseline.log")

        def queue_reader(flow: str, *, to_end: bool) -> Command:
            return broker.cluster.kcat(f"streams.queue.{flow}", to_end=to_end)

        application.launch()
        try:
            application.wait_until(lambda: is_listening(address), "the baseline to listen", timeout=120)
            yield Pipeline(address, {"application": application, "broker": broker}, queue_reader)
        finally:
            application.kill()


@contextmanager
def oncelog(folder: Path, on_kafka: bool, settings: Settings) -> Iterator[Pipeline]:
    with ExitStack() as running:
        broker = running.enter_context(Broker(folder / "kafka")) if on_kafka else None
        settings = settings | {"strategy": None}  # The baseline has no such feed.
        if broker:  # The baseline's broker does not sync either. Access still syncs its disk log.
            settings = settings | {"kafka": {"unsafe_skip_broker_sync": True}}
        install = running.enter_context(Install(folder, broker.cluster if broker else None, settings))
        processes: dict[str, Process] = {node.service: node for node in install.start().nodes}
        yield Pipeline(install.access.http, processes | ({"broker": broker} if broker else {}), install.queue_reader)


BASELINE = "streams"
SIDES: dict[str, Callable[[Path], AbstractContextManager[Pipeline]]] = {
    BASELINE: kafka_streams,
    "kafka": lambda folder: oncelog(folder, True, {"flows": FLOWS}),
    "embedded": lambda folder: oncelog(folder, False, {"flows": FLOWS}),
}
