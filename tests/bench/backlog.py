"""An hour of 1,000 events a second waits in the disk log while Kafka is away, and then drains."""

import itertools
import mmap
import os
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import orjson

from bench.measure import CONNECTIONS
from bench.paced import Paced, Sent
from bench.pipelines import Pipeline, oncelog
from bench.report import Row, percentile
from harness.client import send_lines
from harness.kafka import Broker
from harness.node import Node
from harness.traffic import shop_events

RATE = 1000


def p99_ms(sent: list[Sent]) -> float:
    return 1000 * percentile([one.answered - one.due for one in sent], 0.99)


@dataclass
class Drain:
    seconds: float
    answer_p99_ms: float
    bare_sync_p99_ms: float
    peak_mib: int  # Since the processes started.


def bare_sync_p99_ms(file: int, stop: threading.Event) -> float:
    """The best that a program gets which syncs as often as access does: one block, written in place."""
    took = []
    block = mmap.mmap(-1, mmap.PAGESIZE)
    due = time.monotonic()
    while not stop.wait(max(0, (due := due + 0.01) - time.monotonic())):
        os.pwrite(file, block, 0)
        os.fdatasync(file)
        took.append(time.monotonic() - due)
    return 1000 * percentile(took, 0.99)


def drain(folder: Path, pipeline: Pipeline, backlog: Iterable[bytes]) -> Drain:
    broker, access = pipeline.processes["broker"], pipeline.processes["access"]
    assert isinstance(broker, Broker)
    assert isinstance(access, Node)
    (folder / "bare").write_bytes(bytes(mmap.PAGESIZE))
    os.sync()
    broker.stop()
    send_lines(pipeline.address, backlog, CONNECTIONS)
    accepted = access.metric("oncelog_access_events_total")
    broker.start()

    began, drained = time.monotonic(), threading.Event()
    with os.fdopen(os.open(folder / "bare", os.O_WRONLY | os.O_DIRECT), "wb") as bare, ThreadPoolExecutor(2) as pool:
        syncing = pool.submit(bare_sync_p99_ms, bare.fileno(), drained)
        sending = pool.submit(Paced(pipeline.address, RATE).run, 600, drained)
        try:
            pipeline.wait_for_deliveries(int(accepted), "oncelog_stage_events_in_total")
        finally:
            drained.set()
        seconds = time.monotonic() - began
    mib = sum(process.peak_mib() for name, process in pipeline.processes.items() if name != "broker")
    return Drain(seconds, p99_ms(sending.result()), syncing.result(), mib)


def rows(folder: Path, scale: float) -> Iterator[Row]:
    sixth = max(1, round(6 * scale))
    lines = [orjson.dumps(event) for event in itertools.islice(shop_events(), 100_000)]

    def backlog(rounds: range) -> Iterator[bytes]:
        return (line.replace(b'"messageId":"', b'"messageId":"%d' % n) for n in rounds for line in lines)

    with oncelog(folder, True, {}) as pipeline:
        usual = p99_ms(Paced(pipeline.address, RATE).run(8)[200:])
        small = drain(folder, pipeline, backlog(range(sixth)))
        whole = drain(folder, pipeline, backlog(range(sixth, 7 * sixth)))
    what = f"Backlog of {6 * sixth * len(lines):,} events, drained in {whole.seconds:.0f} s: memory"
    bounded = whole.peak_mib <= 1.25 * small.peak_mib
    yield Row(what, f"{whole.peak_mib} MiB", f"a sixth of it {small.peak_mib} MiB", "1.25x", bounded)
    beside = f"before {usual:.1f} ms; a bare sync meanwhile {whole.bare_sync_p99_ms:.1f} ms"
    during = whole.answer_p99_ms
    yield Row("The same: access's answer, p99", f"{during:.1f} ms", beside, "2x before", during <= 2 * usual)
