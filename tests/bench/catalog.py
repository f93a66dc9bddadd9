"""What checking costs a standalone process, and what a catalog of 10,000 names costs its commands."""

import argparse
import json
import tempfile
import time
from pathlib import Path

from bench.measure import measure
from bench.pipelines import Pipeline
from harness.install import Install
from harness.process import children_cpu_seconds
from harness.traffic import FLOWS, make_traffic

NAMES = 10_000
SCHEMA = {
    "type": "object",
    "required": ["item_id", "price"],
    "additionalProperties": False,
    "properties": {
        "item_id": {"type": "integer"},
        "shop_id": {"type": "integer"},
        "price": {"type": "number", "minimum": 0},
        "position": {"type": "integer", "maximum": 100},
    },
}


def cpu_seconds_of(install: Install, *arguments: str) -> float:
    before = children_cpu_seconds()
    install.run("catalog", *arguments)
    return children_cpu_seconds() - before


def register(install: Install) -> None:
    install.start().stop()  # The commands then do all the work themselves.
    file = install.folder / "catalog.yaml"
    file.write_text(json.dumps({"events": [{"name": f"event_{i}", "schema": SCHEMA} for i in range(NAMES)]}, indent=1))
    for arguments in (("apply", str(file)), ("diff", str(file)), ("export",)):
        print(f"catalog {arguments[0]}, {NAMES:,} names: {cpu_seconds_of(install, *arguments):.2f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.catalog", description=__doc__)
    parser.add_argument("--events", type=int, default=300_000)
    traffic = make_traffic(parser.parse_args().events, resend_every=100)
    for checked in (False, True):
        with tempfile.TemporaryDirectory() as folder, Install(Path(folder), None, {"flows": FLOWS}) as install:
            if checked:
                register(install)
            node = install.start().access
            result = measure(Pipeline(node.http, {"standalone": node}, install.queue_reader), traffic)
            before = node.cpu_seconds()
            time.sleep(10)
            print(
                f"{'every event checked' if checked else 'empty catalog'}: {result.events_per_cpu_second:,.0f} events",
                f"per CPU-second, peak {node.peak_mib()} MiB, idle {(node.cpu_seconds() - before) / 10:.1%} of a core",
            )


if __name__ == "__main__":
    main()
