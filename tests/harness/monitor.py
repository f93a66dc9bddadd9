"""Monitor processes beside an install."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from harness.install import Install
from harness.node import Node
from harness.waiting import wait_until


def monitors(install: Install) -> list[Node]:
    return [node for node in install.nodes if node.service in ("monitor", "standalone") and node.running]


def wait_for_monitors(install: Install) -> None:
    """Waits until those that run have shared out the default two partitions."""

    def shared() -> bool:
        shares = [node.metric("oncelog_monitor_partitions") for node in monitors(install)]
        return sum(shares) == 2 and all(shares)

    wait_until(shared, "the monitors to read")


def start_monitored(install: Install, copies: int = 1) -> Install:
    """Starts the install; on Kafka, with that many monitors."""
    for _ in range(copies if install.kafka else 0):
        install.add("monitor")
    wait_for_monitors(install.start())
    return install


def total(install: Install, metric: str, **labels: str) -> float:
    """One of the monitor's metrics, added up over its copies."""
    return sum(sum(node.samples(f"oncelog_monitor_{metric}", **labels)) for node in monitors(install))


@contextmanager
def frozen(*nodes: Node) -> Iterator[None]:
    for node in nodes:
        node.child.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for node in nodes:
            node.child.send_signal(signal.SIGCONT)
