"""The CPU time of a whole `oncelog archive` process that reads a Kafka queue, of a merge, and of a replay."""

import argparse
import itertools
import os
import random
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path

import orjson

from harness.archive import Archive
from harness.client import send_lines
from harness.events import Event
from harness.install import ALL, Install
from harness.kafka import ADDRESS_VARIABLE, Broker, Cluster
from harness.process import children_cpu_seconds
from harness.traffic import shop_events


def spread(events: Iterable[Event], days: int) -> Iterator[Event]:
    """Moves each event to a random hour of so many days before, as a backfill in no order."""
    rng = random.Random(1)
    for event in events:
        time = datetime.fromisoformat(event["timestamp"]) - timedelta(hours=rng.randrange(24 * days))
        yield event | {"timestamp": time.isoformat(timespec="milliseconds").replace("+00:00", "Z")}


def check_rows(table: Archive, events: int) -> None:
    counts = table.query("count(*), count(DISTINCT messageId)").fetchall()
    assert counts == [(events, events)], f"{table.folder} has {counts} rows and ids"


def measure_archiver(install: Install, archive: Archive, events: int) -> None:
    node = install.add("archive")
    node.start()
    node.wait_until(lambda: sum(node.samples("oncelog_archive_events_total")) >= events, "the files", timeout=600)
    archive.settle()
    cpu, size = node.cpu_seconds(), sum(file.stat().st_size for file in archive.files())
    check_rows(archive, events)
    print(f"archive: {events / cpu:,.0f} events per CPU-second ({cpu:.2f} s), at most {node.peak_mib()} MiB")
    print(f"         {size / events:.0f} bytes an event in {len(archive.files())} files")


def measure_replay(install: Install, events: int) -> None:
    def cpu() -> float:
        return children_cpu_seconds() + sum(node.cpu_seconds() for node in install.nodes)

    install.configure(flows=[ALL, {"name": "again", "start": "latest"}])
    install.settle()
    before = cpu()
    install.run("replay", "again", "--archive", "--from", "2000-01-01", "--to", "2100-01-01")
    flows = install.node("filter")
    flows.wait_until(lambda: flows.metric("oncelog_stage_events_out_total", flow="again") >= events, "the replay")
    print(f"replay:  {events / (cpu() - before):,.0f} events per CPU-second, from the files to a new queue")


def measure_merge(install: Install, merged: Archive, events: int) -> None:
    before = children_cpu_seconds()
    install.run("archive", "merge", "--into", str(merged.folder))
    print(f"merge:   {events / (children_cpu_seconds() - before):,.0f} events per CPU-second")
    check_rows(merged, events)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.archive", description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000, help="of about 565 bytes (%(default)s)")
    parser.add_argument("--days", type=int, default=0, help="over which their times are spread (one hour)")
    args = parser.parse_args()
    if args.events < 1 or args.days < 0:
        parser.error("--events must be at least 1, and --days at least 0")
    events = args.events
    traffic = spread(shop_events(), args.days) if args.days else shop_events()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="oncelog-bench-")))
        address = os.environ.get(ADDRESS_VARIABLE)
        cluster = Cluster(address) if address else stack.enter_context(Broker(folder / "kafka")).cluster
        archive = Archive(folder / "archive")
        settings = {"archive": {"flow": "all", "uri": str(archive.folder), "flush": "5s"}}
        install = stack.enter_context(Install(folder, cluster, settings)).start()
        send_lines(install.access.http, map(orjson.dumps, itertools.islice(traffic, events)), connections=4)
        install.settle(timeout=600)
        measure_archiver(install, archive, events)
        measure_merge(install, Archive(folder / "merged"), events)
        measure_replay(install, events)


if __name__ == "__main__":
    main()
