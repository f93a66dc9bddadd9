"""`standalone` with nothing to do."""

import time
from collections.abc import Iterator
from pathlib import Path

from bench.report import Row
from harness.install import Install
from harness.traffic import FLOWS


def rows(folder: Path, scale: float) -> Iterator[Row]:
    with Install(folder, None, {"flows": FLOWS}) as install:
        began = time.monotonic()
        node = install.start().access
        ready = time.monotonic() - began
        time.sleep(1)
        seconds, before = max(5, 20 * scale), node.cpu_seconds()
        time.sleep(seconds)
        percent = 100 * (node.cpu_seconds() - before) / seconds
        yield Row("Idle standalone: share of a core", f"{percent:.2f}%", "", "1%", percent < 1)
        yield Row("Idle standalone: resident memory", f"{node.peak_mib()} MiB", "", "100 MiB", node.peak_mib() < 100)
        yield Row("Idle standalone: ready after", f"{ready:.2f} s", "", "1 s", ready <= 1)
