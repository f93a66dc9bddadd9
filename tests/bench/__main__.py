"""Runs the same events through Kafka Streams, oncelog on Kafka, and oncelog on the embedded log."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench.measure import Result, measure
from bench.pipelines import BASELINE, SIDES
from harness.traffic import make_traffic


def table(results: dict[str, Result]) -> str:
    """A Markdown table with a column per side."""
    rows = [["", *results]]

    def add(title: str, digits: int, figure: Callable[..., float | None], *arguments: str) -> None:
        figures = [figure(result, *arguments) for result in results.values()]
        rows.append([title, *("" if value is None else f"{value:,.{digits}f}" for value in figures)])

    def own_mib(result: Result) -> int:
        return sum(mib for name, mib in result.peak_mib.items() if name != "broker")

    processes = dict.fromkeys(name for result in results.values() for name in result.us_per_event)
    baseline = results.get(BASELINE)
    add("Events per CPU-second, broker included", 0, lambda result: result.events_per_cpu_second)
    if baseline:
        add("  times the baseline", 2, lambda result: result.events_per_cpu_second / baseline.events_per_cpu_second)
    add("CPU per event, µs", 2, lambda result: sum(result.us_per_event.values()))
    for name in sorted(processes, key=lambda name: name == "broker"):
        add(f"  {name}", 2, lambda result, name: result.us_per_event.get(name), name)
    add("Peak memory without the broker, MiB", 0, own_mib)
    if baseline:
        add("  times the baseline", 2, lambda result: own_mib(result) / own_mib(baseline))
    add("Peak memory of the broker, MiB", 0, lambda result: result.peak_mib.get("broker"))
    add("Events per second, sharing cores with the sender", 0, lambda result: result.events_per_second)

    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    padded = ([title.ljust(widths[0]), *map(str.rjust, cells, widths[1:])] for title, *cells in rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--events", type=int, default=1_500_000, help="how many; 1%% more are sent as repeats")
    parser.add_argument("--only", nargs="+", choices=SIDES, default=list(SIDES), help="the sides to run")
    args = parser.parse_args()
    if args.events < 10_000:
        parser.error("--events must be at least 10000: CPU time is counted in hundredths of a second")

    traffic = make_traffic(args.events, resend_every=100)
    results = {}
    for side in args.only:
        print(f"Measuring {side}", file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="oncelog-bench-") as folder, SIDES[side](Path(folder)) as pipeline:
            results[side] = measure(pipeline, traffic)
    print(f"{args.events:,} events. Both queues of each side hold each of their events once, unchanged.\n")
    print(table(results))


if __name__ == "__main__":
    main()
