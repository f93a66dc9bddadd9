"""Lines per CPU-second of `oncelog import`: `python -m bench.imports [--lines N]`."""

import argparse
import gzip
import random
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import orjson

from harness.install import Install
from harness.process import children_cpu_seconds

AGENT = (
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{}.0 Safari/537.36"
)
CSV_HEADER = "userId,event,timestamp,path,bytes,agent\n"

type Hit = tuple[str, datetime, str, int, str]


def hits(count: int) -> Iterator[Hit]:
    chance = random.Random(1)
    start = datetime(2026, 1, 1, tzinfo=UTC)
    for number in range(count):
        address = f"10.{chance.randrange(256)}.{chance.randrange(256)}.{chance.randrange(256)}"
        path = f"/products/{chance.randrange(100_000)}?ref=home"
        yield address, start + timedelta(seconds=number), path, chance.randrange(99_999), AGENT.format(number % 40)


def combined(hit: Hit) -> str:
    address, time, path, size, agent = hit
    request = f'[{time:%d/%b/%Y:%H:%M:%S %z}] "GET {path} HTTP/1.1"'
    return f'{address} - - {request} 200 {size} "https://shop.example.com/" "{agent}"\n'


def json_line(hit: Hit) -> str:
    user, time, path, size, agent = hit
    properties = {"path": path, "bytes": size, "agent": agent}
    return (
        orjson.dumps({"userId": user, "event": "Viewed", "timestamp": time, "properties": properties}).decode() + "\n"
    )


def csv_row(hit: Hit) -> str:
    user, time, path, size, agent = hit
    return f'{user},Viewed,{time.isoformat()},{path},{size},"{agent}"\n'


def measure(install: Install, file: Path, count: int) -> None:
    """Counts the importer's whole process, in user and kernel mode, and not the install that it sends to."""
    before = children_cpu_seconds()
    summary = install.run("import", str(file), "--source", "shop").stdout
    used = children_cpu_seconds() - before
    assert summary.startswith(f"sent {count} events and 0 dead"), summary
    print(f"{file.name:16} {count / used:10,.0f} lines per CPU-second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=500_000)
    count = parser.parse_args().lines
    kinds: list[tuple[str, str, Callable[[Hit], str]]] = [
        ("access.log", "", combined),
        ("access.log.gz", "", combined),
        ("events.jsonl", "", json_line),
        ("events.csv", CSV_HEADER, csv_row),
    ]
    traffic = list(hits(count))
    with tempfile.TemporaryDirectory() as folder, Install(Path(folder), None, {}) as install:
        install.start()
        for name, header, spell in kinds:
            content = (header + "".join(map(spell, traffic))).encode()
            file = Path(folder) / name
            file.write_bytes(gzip.compress(content, 1) if name.endswith(".gz") else content)
            measure(install, file, count)


if __name__ == "__main__":
    main()
