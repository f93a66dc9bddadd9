"""The same events through Kafka Streams, oncelog on Kafka, and oncelog on the embedded log."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.measure import Result, measure
from bench.pipelines import BASELINE, SIDES
from bench.plot import plot
from bench.report import Row, markdown
from harness import ROOT
from harness.traffic import make_traffic

TARGETS = {"kafka": 3, "embedded": 5}


def own_mib(result: Result) -> int:
    return sum(mib for name, mib in result.peak_mib.items() if name != "broker")


def mib_with_code_once(result: Result) -> int:
    code = [mib for name, mib in result.code_mib.items() if name != "broker"]
    return own_mib(result) - sum(code) + max(code)


def table(results: dict[str, Result]) -> str:
    """A Markdown table with a column per side."""
    rows = [["", *results]]

    def add(title: str, digits: int, figure: Callable[..., float | None], *arguments: str) -> None:
        figures = [figure(result, *arguments) for result in results.values()]
        rows.append([title, *("" if value is None else f"{value:,.{digits}f}" for value in figures)])

    processes = dict.fromkeys(name for result in results.values() for name in result.us_per_event)
    baseline = results[BASELINE]
    add("Events per CPU-second, broker included", 0, lambda result: result.events_per_cpu_second)
    add("  times the baseline", 2, lambda result: result.events_per_cpu_second / baseline.events_per_cpu_second)
    add("CPU per event, µs", 2, lambda result: sum(result.us_per_event.values()))
    for name in sorted(processes, key=lambda name: name == "broker"):
        add(f"  {name}", 2, lambda result, name: result.us_per_event.get(name), name)
    add("Peak memory without the broker, MiB", 0, own_mib)
    for name in (name for name in processes if name != "broker"):
        add(f"  {name}", 0, lambda result, name: result.peak_mib.get(name), name)
    add("  times the baseline", 2, lambda result: own_mib(result) / own_mib(baseline))
    add("  with shared code counted once, MiB", 0, mib_with_code_once)
    add("Peak memory of the broker, MiB", 0, lambda result: result.peak_mib.get("broker"))
    add("Events per second, sharing cores with the sender", 0, lambda result: result.events_per_second)

    return markdown(rows)


def rows(folder: Path, scale: float) -> Iterator[Row]:
    events = int(4_500_000 * scale)
    traffic = make_traffic(events, resend_every=100)
    results = {}
    for side, start in SIDES.items():
        print(f"Measuring {side}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=folder) as own, start(Path(own)) as pipeline:
            results[side] = measure(pipeline, traffic)
    print(f"{events:,} events. Both queues of each side hold each of their events once, unchanged.\n")
    print(table(results), end="\n\n", flush=True)
    plot(results, ROOT / "build/performance.png")

    baseline = results[BASELINE]
    for side, target in TARGETS.items():
        rate = results[side].events_per_cpu_second
        times = rate / baseline.events_per_cpu_second
        beside = f"Kafka Streams {baseline.events_per_cpu_second:,.0f}"
        yield Row(
            f"Events per CPU-second, {side}", f"{rate:,.0f} ({times:.2f}x)", beside, f"{target}x", times >= target
        )
    share = own_mib(results["kafka"]) / own_mib(baseline)
    found = f"{own_mib(results['kafka'])} MiB ({share:.2f}x)"
    yield Row("Memory, kafka", found, f"Kafka Streams {own_mib(baseline)} MiB", "0.33x", share <= 1 / 3)
