"""From the moment a request is due until a consumer of the queue has its event."""

import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from bench.paced import Paced
from bench.pipelines import SIDES, Pipeline
from bench.report import Row, percentile
from harness.waiting import wait_until

TARGETS_MS = {"kafka": 1000, "embedded": 100}


def delays(pipeline: Pipeline, sender: Paced, flow: str, seconds: float) -> list[float]:
    """Of each request's first event. The first third of the time only warms up."""
    arrived: dict[int, float] = {}
    command = list(pipeline.queue_reader(flow, to_end=False))
    # Python would take longer over the whole queue than the pipeline does.
    pick = ["grep", "--line-buffered", "--only-matching", '"first-[0-9]*"']
    with (
        subprocess.Popen([*command, *(["-u"] if command[0] == "kcat" else [])], stdout=subprocess.PIPE) as reader,
        subprocess.Popen(pick, stdin=reader.stdout, stdout=subprocess.PIPE, env={"LC_ALL": "C"}) as picker,
    ):

        def note_arrivals() -> None:
            assert picker.stdout
            for line in picker.stdout:
                arrived[int(line[len('"first-') : -2])] = time.monotonic()

        noting = threading.Thread(target=note_arrivals)
        noting.start()
        try:
            sent = sender.run(seconds)
            wait_until(lambda: len(arrived) == len(sent), "every request's event")
        finally:
            reader.kill()
            noting.join()
    return [arrived[number] - sent[number].due for number in range(len(sent) // 3, len(sent))]


def row_of(what: str, found: list[float], target_ms: int) -> Row:
    median, p99 = (1000 * percentile(found, fraction) for fraction in (0.5, 0.99))
    figures = (f"{p99:,.0f} ms", f"median {median:,.0f} ms", f"{target_ms:,} ms")
    return Row(f"Request to queue, p99: {what}", *figures, p99 <= target_ms)


def rows(folder: Path, scale: float) -> Iterator[Row]:
    for side, target in TARGETS_MS.items():
        for rate in (100, 50_000):
            with tempfile.TemporaryDirectory(dir=folder) as own, SIDES[side](Path(own)) as pipeline:
                found = delays(pipeline, Paced(pipeline.address, rate), "all", max(3, 18 * scale))
            yield row_of(f"{side}, {rate:,} events/s", found, target)
