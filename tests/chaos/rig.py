"""The install under test, with all that a fault needs in order to strike and to see what followed."""

import random
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from chaos.arrivals import Arrivals
from chaos.brokers import Brokers
from chaos.events import FLOWS
from chaos.install import NamedInstall, name_of
from chaos.load import Load
from chaos.proxy import Proxy
from chaos.small_disk import SmallDisk
from harness.archive import Archive
from harness.node import Node, merged
from harness.process import Process

SERVICES = ("access", "fanout", "flow", "filter", "archive")
_FANOUT_PARTITIONS = 3  # So that a third copy of a stage gets work.
SETTINGS: dict[str, Any] = {
    "flows": FLOWS,
    "commit_interval": "500ms",
    "fanout": {"partitions": _FANOUT_PARTITIONS, "pools": 2, "own_streams": 2},
    "archive": {"flow": "all", "flush": "2s"},
}
TASKS = {
    "fanout": [f"fanout.{index}" for index in range(_FANOUT_PARTITIONS)],
    "flow": [f"flow.{flow['name']}.{index}" for flow in FLOWS for index in range(_FANOUT_PARTITIONS)],
    "filter": [f"filter.{flow['name']}.{index}" for flow in FLOWS for index in range(flow["partitions"])],
    "archive": [f"archive.all.{index}" for index in range(_FANOUT_PARTITIONS)],
}
CANARY_SECONDS = 1
_PATIENCE_SECONDS = 120


class Rig:
    """Starts the brokers, two copies of each service and the load. All of it ends with `stack`."""

    def __init__(self, stack: ExitStack, folder: Path, *, seed: int, rate: int, small_disk: bool) -> None:
        self.rng = random.Random(seed)
        self.supervised: list[Process] = []
        self.crashes: list[str] = []
        self.brokers = Brokers(folder)
        self.archive = Archive(folder / "archive")
        settings = merged(SETTINGS, {"archive": {"uri": str(self.archive.folder)}})
        self.install = NamedInstall(folder, self.brokers.proxied, settings)
        self.install.add("archive")
        for service in SERVICES:
            self.install.add(service)
        self.small_disk = stack.enter_context(SmallDisk(self.install.access.data_dir)) if small_disk else None
        self.proxy = stack.enter_context(Proxy({one.proxy_port: one.proxied_port for one in self.brokers.members}))
        stack.enter_context(self.brokers).wait_until_listening()
        self.supervised += self.brokers.members
        stack.enter_context(self.install).start()
        self.supervised += self.install.nodes

        self.load = Load([node.http for node in self.copies("access")], rate, seed)
        queues = {self.install.topic(f"queue.{flow['name']}"): flow["partitions"] for flow in FLOWS}
        self.wait(lambda: queues.keys() <= self.brokers.direct.topics("").keys(), "the queues")
        self.arrivals = stack.enter_context(Arrivals(self.brokers.direct, queues, self.load))

    def copies(self, service: str) -> list[Node]:
        return [node for node in self.supervised if isinstance(node, Node) and node.service == service]

    def start(self, process: Process) -> None:
        process.launch()
        self.supervised.append(process)

    def wait[T](self, probe: Callable[[], T | None], what: str, pause: float = 0.05) -> T:
        """Returns the first true result of `probe`. Meanwhile it restarts what ends unasked, as a supervisor does."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (result := probe()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"waited {_PATIENCE_SECONDS} s in vain for {what}")
            for process in self.supervised:
                if not process.running:
                    self.crashes.append(f"{name_of(process)} ended with status {process.child.returncode}")
                    process.launch()
            time.sleep(pause)
        return result

    def result[T](self, future: Future[T], what: str) -> T:
        self.wait(future.done, what, pause=0.01)
        return future.result()

    def await_delivery(self) -> None:
        """Waits until every task has committed anew, and the queues hold all that was sent up to a second from now."""
        began = time.monotonic()
        time.sleep(CANARY_SECONDS)
        end = len(self.load.answers)
        self.wait(lambda: self.arrivals.complete_before(end), "the events sent after the fault")
        for task in (task for tasks in TASKS.values() for task in tasks):
            self._await_commit(task, began)

    def _await_commit(self, task: str, since: float) -> None:
        self.wait(lambda: self.proxy.last_commit.get(task, (0, ""))[0] > since, f"{task} to commit")
