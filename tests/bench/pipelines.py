"""Starts each side of the benchmark. Each side on Kafka gets a new broker, started in the same way."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from harness.install import Install
from harness.kafka import SCRIPTS, Broker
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


def _started(install: Install, **more: Process) -> Pipeline:
    processes: dict[str, Process] = {node.service: node for node in install.start().nodes}
    return Pipeline(install.access.http, processes | more, install.queue_reader)


@contextmanager
def oncelog_on_kafka(folder: Path) -> Iterator[Pipeline]:
    # The baseline's broker does not sync either. Access still syncs its disk log.
    settings = {"flows": FLOWS, "kafka": {"unsafe_skip_broker_sync": True}}
    with Broker(folder / "kafka") as broker, Install(folder, broker.cluster, settings) as install:
        yield _started(install, broker=broker)


@contextmanager
def oncelog_embedded(folder: Path) -> Iterator[Pipeline]:
    with Install(folder, None, {"flows": FLOWS}) as install:
        yield _started(install)


BASELINE = "streams"
SIDES: dict[str, Callable[[Path], AbstractContextManager[Pipeline]]] = {
    BASELINE: kafka_streams,
    "kafka": oncelog_on_kafka,
    "embedded": oncelog_embedded,
}
