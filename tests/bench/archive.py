"""Measures the archiver: the CPU time of a whole `oncelog archive` process that reads a full queue from Kafka."""

import argparse
import itertools
import os
import resource
import tempfile
from contextlib import ExitStack
from pathlib import Path

import orjson

from harness.archive import Archive
from harness.client import send_lines
from harness.install import Install
from harness.kafka import ADDRESS_VARIABLE, Broker, Cluster
from harness.traffic import shop_events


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


def measure_merge(install: Install, merged: Archive, events: int) -> None:
    def children_cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = children_cpu()
    install.run("archive", "merge", "--into", str(merged.folder))
    print(f"merge:   {events / (children_cpu() - before):,.0f} events per CPU-second")
    check_rows(merged, events)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.archive", description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000, help="of about 565 bytes (%(default)s)")
    events = parser.parse_args().events
    if events < 1:
        parser.error("--events must be at least 1")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="oncelog-bench-")))
        address = os.environ.get(ADDRESS_VARIABLE)
        cluster = Cluster(address) if address else stack.enter_context(Broker(folder / "kafka")).cluster
        archive = Archive(folder / "archive")
        settings = {"archive": {"flow": "all", "uri": str(archive.folder), "flush": "5s"}}
        install = stack.enter_context(Install(folder, cluster, settings)).start()
        send_lines(install.access.http, map(orjson.dumps, itertools.islice(shop_events(), events)), connections=4)
        install.settle(timeout=600)
        measure_archiver(install, archive, events)
        measure_merge(install, Archive(folder / "merged"), events)


if __name__ == "__main__":
    main()
