"""Measures the strategy feed: its latency under load, and what it delivers through a crash and a frozen subscriber."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import orjson

from harness import ONCELOG, WRITE_KEY
from harness.install import Install
from harness.kafka import Cluster
from harness.ports import free_address
from harness.strategy import Strategy

OUTAGE_SECONDS = 1


def run(args: argparse.Namespace, *, faults: bool) -> Any:
    """The whole exact pipeline runs on the embedded log, or access alone; strategy is a second process."""
    cluster = Cluster(free_address()) if args.access_only else None
    with tempfile.TemporaryDirectory(prefix="oncelog-bench-") as folder, Install(Path(folder), cluster, {}) as install:
        strategy = Strategy.beside(install)
        running = [install.access, strategy.node]
        for node in running:
            node.start()
            node.wait_until_ready()
        strategy.wait_for_nodes(1)
        load = [install.access.http, WRITE_KEY, strategy.address, args.rate, args.batch, args.seconds, int(faults)]
        command = [str(ONCELOG.with_name("feed_bench")), *map(str, load)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as bench:
            try:
                assert bench.stderr
                assert bench.stderr.readline() == b"sending\n"
                if faults:
                    time.sleep(args.seconds / 3)
                    strategy.node.kill()
                    time.sleep(OUTAGE_SECONDS)
                    strategy.node.start()
                result = orjson.loads(bench.communicate(timeout=args.seconds + 120)[0])
            finally:
                bench.kill()
        result["cpu"] = {node.service: node.cpu_seconds() for node in running}
        return result


def report(title: str, result: Any) -> None:
    print(f"{title}: {result['rate']:,} events/s, {result['refused']} requests refused")
    print(
        f"  received {result['received']:,} of {result['awaited']:,} ({result['received'] / result['awaited']:.4%}),"
        f" {result['repeats']} repeats, {result['gaps']} gaps"
    )
    spans = {"from_sent": "sent to received", "from_due": "due to received", "answer": "sent to answered"}
    for key, span in spans.items():
        print(f"  {span:17}", ", ".join(f"{name} {value} ms" for name, value in (result[key] or {}).items()))
    print("  CPU seconds since the last start:", ", ".join(f"{name} {cpu:.1f}" for name, cpu in result["cpu"].items()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.feed", description=__doc__)
    parser.add_argument("--rate", type=int, default=50_000, help="events per second")
    parser.add_argument("--batch", type=int, default=100, help="events per request")
    parser.add_argument("--seconds", type=int, default=20, help="of each run, after two to warm up")
    parser.add_argument("--only", choices=["steady", "faults"])
    parser.add_argument("--access-only", action="store_true", help="no later stage shares the cores; Kafka is away")
    args = parser.parse_args()
    if min(args.rate, args.batch, args.seconds) < 1:
        parser.error("--rate, --batch and --seconds must be at least 1")
    if args.only != "faults":
        report("Ten subscribers, a tenth each", run(args, faults=False))
    if args.only != "steady":
        report(f"Strategy killed for {OUTAGE_SECONDS} s, one subscriber frozen", run(args, faults=True))


if __name__ == "__main__":
    main()
