"""A new install for each input, on the embedded log or on one broker that stays warm from input to input."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.install import Install
from harness.kafka import Broker
from harness.node import Settings


@contextmanager
def broker_if(wanted: bool) -> Iterator[Broker | None]:
    if not wanted:
        yield None
        return
    with tempfile.TemporaryDirectory(prefix="oncelog-bench-") as folder, Broker(Path(folder)) as broker:
        yield broker


@contextmanager
def new_install(broker: Broker | None, settings: Settings) -> Iterator[Install]:
    """Not yet started."""
    settings = settings | {"watermark_interval": "1s"}
    if broker:
        settings["kafka"] = {"unsafe_skip_broker_sync": True}
    with (
        tempfile.TemporaryDirectory(prefix="oncelog-bench-") as folder,
        Install(Path(folder), broker.cluster if broker else None, settings) as install,
    ):
        yield install


def servers_cpu_seconds(install: Install, broker: Broker | None) -> float:
    running = (node for node in install.nodes if node.running)
    return sum(node.cpu_seconds() for node in running) + (broker.cpu_seconds() if broker else 0)
