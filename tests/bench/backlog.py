"""An hour of 1,000 events a second waits in the disk log while Kafka is away, and then drains."""

import itertools
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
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


def drain(pipeline: Pipeline, backlog: Iterable[bytes]) -> tuple[float, float, int]:
    """Returns the seconds that it took, the p99 of access's answers meanwhile, and the peak memory so far."""
    broker, access = pipeline.processes["broker"], pipeline.processes["access"]
    assert isinstance(broker, Broker)
    assert isinstance(access, Node)
    broker.stop()
    send_lines(pipeline.address, backlog, CONNECTIONS)
    accepted = access.metric("oncelog_access_events_total")
    broker.start()

    began, drained = time.monotonic(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(Paced(pipeline.address, RATE).run, 600, drained)
        try:
            pipeline.wait_for_deliveries(int(accepted), "oncelog_stage_events_in_total")
        finally:
            drained.set()
        seconds = time.monotonic() - began
    mib = sum(process.peak_mib() for name, process in pipeline.processes.items() if name != "broker")
    return seconds, p99_ms(sending.result()), mib


def rows(folder: Path, scale: float) -> Iterator[Row]:
    sixth = max(1, round(6 * scale))
    lines = [orjson.dumps(event) for event in itertools.islice(shop_events(), 100_000)]

    def backlog(rounds: range) -> Iterator[bytes]:
        return (line.replace(b'"messageId":"', b'"messageId":"%d' % n) for n in rounds for line in lines)

    with oncelog(folder, True, {}) as pipeline:
        usual = p99_ms(Paced(pipeline.address, RATE).run(8)[200:])
        _, _, small_mib = drain(pipeline, backlog(range(sixth)))
        seconds, during, mib = drain(pipeline, backlog(range(sixth, 7 * sixth)))
    what = f"Backlog of {6 * sixth * len(lines):,} events, drained in {seconds:.0f} s"
    yield Row(f"{what}: memory", f"{mib} MiB", f"a sixth of it {small_mib} MiB", "1.25x", mib <= 1.25 * small_mib)
    yield Row("The same: access's answer, p99", f"{during:.1f} ms", f"before {usual:.1f} ms", "2x", during <= 2 * usual)
