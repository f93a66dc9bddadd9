import argparse
import random
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import orjson

import chaos
from chaos.faults import KINDS
from chaos.plan import make_plan
from chaos.run import Options, run
from harness import ROOT


def positive(text: str) -> int:
    if (number := int(text)) <= 0:
        raise ValueError(text)
    return number


def parse_arguments() -> tuple[Options, Path]:
    parser = argparse.ArgumentParser(prog="python -m chaos", description=chaos.__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=random.randrange(10**6), help="picks the faults and their targets (random)")
    add("--faults", type=positive, default=200, help="how many (%(default)s)")
    add("--events", type=positive, default=20_000_000, help="at least this many are acknowledged (%(default)s)")
    add("--rate", type=positive, default=12_000, help="new events a second (%(default)s)")
    add("--only", nargs="+", choices=KINDS, default=list(KINDS), metavar="KIND", help="of: %(choices)s")
    add("--without", nargs="+", choices=KINDS, default=[], metavar="KIND", help="kinds to leave out")
    add("--json", type=Path, default=ROOT / "build/chaos.json", help="where the report goes (build/chaos.json)")
    given = parser.parse_args()
    kinds = [kind for kind in KINDS if kind in given.only and kind not in given.without]
    if not kinds:
        parser.error("no kind of fault is left")
    if ("scale_up" in kinds) != ("scale_down" in kinds):
        parser.error("scale_up and scale_down go together")
    return Options(make_plan(kinds, given.faults, given.seed), given.events, given.rate, given.seed), given.json


def main() -> int:
    options, json_file = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the processes end and the disk is unmounted.
    folder = Path(tempfile.mkdtemp(prefix="oncelog-chaos-"))
    report = run(options, folder)
    print(f"\n{report.as_text()}")
    json_file.write_bytes(orjson.dumps(report.as_json(), option=orjson.OPT_INDENT_2))
    if report.failures:
        print(f"The logs and the data are kept in {folder}")
        return 1
    shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
