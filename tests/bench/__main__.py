"""Measures each speed target beside its peer, in one run. It wants a quiet machine."""

import argparse
import tempfile
from pathlib import Path

from bench import access, backlog, idle, latency, narrow_flows, streams
from bench.report import markdown

PARTS = {part.__name__.removeprefix("bench."): part for part in (streams, access, latency, idle, narrow_flows, backlog)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each part's events or seconds")
    args = parser.parse_args()
    if args.scale < 0.01:
        parser.error("--scale must be at least 0.01: CPU time is counted in hundredths of a second")

    table = [["", "oncelog", "Beside", "Target", "Met"]]
    for name in args.only:
        with tempfile.TemporaryDirectory(prefix="oncelog-bench-") as folder:
            rows = PARTS[name].rows(Path(folder), args.scale)
            table += [[row.what, row.found, row.beside, row.target, "yes" if row.met else "no"] for row in rows]
    print(markdown(table))


if __name__ == "__main__":
    main()
