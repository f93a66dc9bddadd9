"""What each function of an aggregate costs, and how much memory many keys take, on the embedded log.

The queue is filled first. The CPU time is then the whole process's, from the reload that adds the aggregate until a
query has every event: reading the queue, both phases, the streams and the copy that answers queries.
"""

import argparse
import itertools
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson

from harness.aggregates import rows_of, settle
from harness.client import send_lines
from harness.install import Install
from harness.node import Settings
from harness.traffic import shop_events

PATIENCE_SECONDS = 3600
FUNCTIONS = [
    "count",
    *(f"{function}(properties.price)" for function in ("sum", "min", "max", "mean", "p95")),
    "top10(properties.shop_id)",
    "distinct(userId)",
    "approx_distinct(userId)",
]


@contextmanager
def queue_of(lines: Iterable[bytes]) -> Iterator[Install]:
    with (
        tempfile.TemporaryDirectory(prefix="oncelog-bench-") as folder,
        Install(Path(folder), None, {"watermark_interval": "1s"}) as install,
    ):
        send_lines(install.start().access.http, lines, connections=4)
        install.settle(timeout=PATIENCE_SECONDS)
        install.stop()  # The peak of memory is then not that of filling the queue.
        yield install.start()


def add_up(install: Install, name: str, definition: Settings, function: str) -> float:
    """Returns the CPU seconds. Each row also has `n`, its count."""
    node = install.node("aggregate")
    before = node.cpu_seconds()
    install.configure(aggregates=[{"name": name, "flow": "all", "values": {"n": "count", "v": function}} | definition])
    settle(node, name, PATIENCE_SECONDS)
    return node.cpu_seconds() - before


def measure_functions(events: int) -> None:
    hourly: Settings = {"by": ["event"], "window": "hour"}
    cases = [(f"`{function}` by event and hour", hourly, function) for function in FUNCTIONS]
    cases += [
        ("`count`, one total", {}, "count"),
        ("`distinct(userId)`, one total", {}, "distinct(userId)"),
        ("`distinct(userId)` by event, last 1000 days", hourly | {"window": "last 1000 days"}, "distinct(userId)"),
    ]
    print("| Aggregate | Events per CPU-second |\n|---|---|")
    with queue_of(map(orjson.dumps, itertools.islice(shop_events(), events))) as install:
        for number, (title, definition, function) in enumerate(cases):
            seconds = add_up(install, f"case{number}", definition, function)
            assert sum(row["values"]["n"] for row in rows_of(install.node("aggregate"), f"case{number}")) == events
            print(f"| {title} | {events / seconds:,.0f} |", flush=True)


def measure_keys(keys: int) -> None:
    line = b'{"type":"track","event":"e","messageId":"%d","userId":"%016x","timestamp":"2026-12-01T11:00:00Z","n":%d}'
    scatter = 0x9E3779B97F4A7C15  # Odd, so the keys are distinct, and they come in no order.
    with queue_of(line % (number, number * scatter % 2**64, number) for number in range(keys)) as install:
        node = install.node("aggregate")
        seconds = add_up(install, "keys", {"by": ["userId"], "window": "day"}, "sum(n)")
        for number in range(0, keys, max(keys // 1000, 1)):
            [row] = rows_of(node, "keys", {"by.userId": f"{number * scatter % 2**64:016x}"})
            assert row["values"] == {"n": 1, "v": number}
        [row] = rows_of(node, "keys", {"sort": "-v", "limit": 1})
        assert row["values"]["v"] == keys - 1
        assert node.metric("oncelog_aggregate_events_total", outcome="counted") == keys
        print(f"\n{keys:,} keys: {keys / seconds:,.0f} per CPU-second; the process peaked at {node.peak_mib()} MiB.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.aggregates", description=__doc__)
    parser.add_argument("--events", type=int, default=500_000, help="for each function; 0 leaves them out")
    parser.add_argument("--keys", type=int, default=10_000_000, help="0 leaves this out")
    args = parser.parse_args()
    if args.events > 0:
        measure_functions(args.events)
    if args.keys > 0:
        measure_keys(args.keys)


if __name__ == "__main__":
    main()
