"""What the C++ SDK's Track costs, while it uploads to a pipeline on loopback. Needs `make build-all`."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, WRITE_KEY
from harness.install import Install, json_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=500_000)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, Install(Path(folder), None, {}).start() as install:
        arguments = [f"http://{install.access.http}", WRITE_KEY, f"{folder}/app", options.events, options.threads]
        output = subprocess.check_output([ROOT / "build/bin/sdk_bench", *map(str, arguments)])
        wall, callers_cpu, process_cpu = map(float, output.split())
        install.settle("all")
        arrived = sorted(event["properties"]["n"] for event in json_lines(install.queue_reader("all", to_end=True)))
        assert arrived == list(range(options.events)), "not every event arrived once"

    print(f"{options.events / wall:10,.0f} calls a second")
    print(f"{options.events / callers_cpu:10,.0f} calls per CPU-second of the calling threads")
    print(f"{options.events / process_cpu:10,.0f} events per CPU-second of the process, until all are acknowledged")


if __name__ == "__main__":
    main()
