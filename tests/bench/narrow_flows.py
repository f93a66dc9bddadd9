"""Fifty flows that each take a hundred of 5,000 names, beside one flow that takes them all."""

import itertools
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import orjson

from bench import latency
from bench.measure import CONNECTIONS
from bench.paced import Paced
from bench.pipelines import oncelog
from bench.report import Row
from harness.client import send_lines
from harness.node import Settings
from harness.traffic import shop_events

NARROW = [{"name": f"team{team}", "events": [f"team{team}.*"]} for team in range(50)]
WIDE = [{"name": "all"}]


def any_name(rng: random.Random) -> str:
    return f"team{rng.randrange(50)}.{rng.randrange(100)}"


def us_per_event(folder: Path, on_kafka: bool, flows: list[Settings], lines: list[bytes]) -> float:
    """The first third only warms up."""
    with tempfile.TemporaryDirectory(dir=folder) as own, oncelog(Path(own), on_kafka, {"flows": flows}) as pipeline:
        third = len(lines) // 3
        send_lines(pipeline.address, lines[:third], CONNECTIONS)
        pipeline.wait_for_deliveries(third)
        before = pipeline.cpu_seconds()
        send_lines(pipeline.address, lines[third:], CONNECTIONS)
        pipeline.wait_for_deliveries(len(lines))
        return 1e6 * (pipeline.cpu_seconds() - before) / (len(lines) - third)


def delay_row(folder: Path, side: str, seconds: float) -> Row:
    """Of one flow, while all are busy."""
    rng = random.Random(4)
    settings = {"flows": NARROW}
    with tempfile.TemporaryDirectory(dir=folder) as own, oncelog(Path(own), side == "kafka", settings) as pipeline:
        sender = Paced(pipeline.address, 10_000, lambda place: any_name(rng) if place else "team0.0")
        found = latency.delays(pipeline, sender, "team0", seconds)
    return latency.row_of(f"{side}, 50 narrow flows", found, latency.TARGETS_MS[side])


def rows(folder: Path, scale: float) -> Iterator[Row]:
    rng = random.Random(3)
    events = itertools.islice(shop_events(), int(1_200_000 * scale))
    lines = [orjson.dumps(event | {"event": any_name(rng)}) for event in events]
    for side in ("kafka", "embedded"):
        one, many = (us_per_event(folder, side == "kafka", flows, lines) for flows in (WIDE, NARROW))
        found = f"{many:.1f} µs ({many / one:.2f}x)"
        yield Row(f"50 narrow flows: CPU per event, {side}", found, f"one flow {one:.1f} µs", "3x", many <= 3 * one)
        yield delay_row(folder, side, max(3, 30 * scale))
