"""An hour of 1,000 events a second waits in the disk log while Kafka is away, and then drains."""

import itertools
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import orjson

from bench.measure import CONNECTIONS
from bench.paced import Paced, Sent
from bench.pipelines import oncelog
from bench.report import Row, percentile
from harness.client import send_lines
from harness.kafka import Broker
from harness.traffic import shop_events

RATE = 1000


def p99_ms(sent: list[Sent]) -> float:
    return 1000 * percentile([one.answered - one.due for one in sent], 0.99)


def rows(folder: Path, scale: float) -> Iterator[Row]:
    rounds = max(1, round(36 * scale))
    lines = [orjson.dumps(event) for event in itertools.islice(shop_events(), 100_000)]
    backlog = (line.replace(b'"messageId":"', b'"messageId":"%d' % n) for n in range(rounds) for line in lines)
    with oncelog(folder, True, {}) as pipeline:
        broker = pipeline.processes["broker"]
        assert isinstance(broker, Broker)
        paced = Paced(pipeline.address, RATE)
        usual = p99_ms(paced.run(8)[200:])
        broker.stop()
        send_lines(pipeline.address, backlog, CONNECTIONS)
        broker.start()

        began, drained = time.monotonic(), threading.Event()
        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(paced.run, 600, drained)
            try:
                pipeline.wait_for_deliveries(rounds * len(lines))
            finally:
                drained.set()
            seconds = time.monotonic() - began
        during = p99_ms(sending.result())
        mib = sum(process.peak_mib() for name, process in pipeline.processes.items() if name != "broker")
    backlog_mib = rounds * sum(map(len, lines)) >> 20
    what = f"Backlog of {rounds * len(lines):,} events, drained in {seconds:.0f} s"
    yield Row(f"{what}: memory", f"{mib} MiB", f"backlog {backlog_mib:,} MiB", "a quarter", mib <= backlog_mib / 4)
    yield Row("The same: access's answer, p99", f"{during:.1f} ms", f"before {usual:.1f} ms", "2x", during <= 2 * usual)
