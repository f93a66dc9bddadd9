"""Measures each flow step alone, and a flow process with a condition, user-agent parsing and a lookup.

Build `steps_bench` first. The user agents are those of ../shared/data/user-agents, in a Zipf mix.
"""

import argparse
import itertools
import os
import random
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import orjson
import yaml

from harness import ONCELOG
from harness.client import send_lines
from harness.install import Install
from harness.kafka import ADDRESS_VARIABLE, Broker, Cluster
from harness.postgres import Postgres
from harness.steps import SECRET, shared_cases, write_maxmind
from harness.traffic import shop_events
from harness.waiting import wait_until

SHOPS = 10_000
LOOKUP = {"key": "properties.shop_id", "column": "id", "into": "shop"}
CONDITION = {"keep": "properties.price >= 0"}  # Every event meets it, so every event takes the later steps.
USER_AGENT: dict[str, Any] = {"user_agent": {}}


def event_lines(count: int, *, cached: bool, addresses: bool = False) -> Iterator[bytes]:
    """Unless `cached`, a number at its end makes each user agent a new one."""
    rng = random.Random(3)
    files = ("test_ua.yaml.gz", "test_os.yaml", "test_device_subset.yaml.gz")
    agents = sorted({case["user_agent_string"] for file in files for case in shared_cases(file)} - {""})
    rng.shuffle(agents)
    mix = rng.choices(agents, [1 / rank for rank in range(1, len(agents) + 1)], k=count)
    for number, (agent, event) in enumerate(zip(mix, shop_events(), strict=False)):
        context = event["context"]
        context["userAgent"] = agent if cached else f"{agent} {number}"
        if addresses:
            context["ip"] = f"10.{rng.randrange(4)}.{rng.randrange(256)}.{rng.randrange(256)}"
            context["page"]["url"] = f"https://shop.example{context['page']['path']}?utm_source=mail&ref={number}"
        yield bytes(memoryview(orjson.dumps(event)))


def csv_lookup(folder: Path) -> dict[str, Any]:
    rows = "".join(f"{shop},Shop {shop},city {shop % 100}\n" for shop in range(SHOPS))
    (folder / "shops.csv").write_text("id,name,city\n" + rows)
    return {"lookup": LOOKUP | {"file": str(folder / "shops.csv")}}


def each_step(folder: Path, postgres: Postgres) -> dict[str, list[Any]]:
    postgres.sql(f"CREATE TABLE shops AS SELECT id, 'Shop ' || id AS name FROM generate_series(0, {SHOPS}) id")
    postgres.sql("ALTER TABLE shops ADD PRIMARY KEY (id)")
    database = LOOKUP | {"postgres": postgres.url, "table": "shops"}
    places = {
        f"10.{a}.{b}.0/24": {"country": {"iso_code": "DE"}, "city": {"names": {"en": f"City {a}.{b}"}}}
        for a, b in itertools.product(range(4), range(256))
    }
    write_maxmind(folder / "geo.mmdb", places)
    return {
        "keep": [CONDITION],
        "sample": [{"sample": {"percent": 50}}],
        "pick": [{"pick": ["userId", "properties.price"]}],
        "rename": [{"rename": {"properties.shop_id": "properties.shopId"}}],
        "default": [{"default": {"properties.currency": "EUR"}}],
        "cast": [{"cast": {"properties.position": "integer"}}],
        "normalise": [{"normalise": {"context.locale": ["trim", "lower"]}}],
        "hash": [{"hash": {"fields": ["userId"], "secret": SECRET}}],
        "remove": [{"remove": "context.ip"}],
        "truncate_ip": [{"truncate_ip": {}}],
        "ip_to_integer": [{"ip_to_integer": {}}],
        "geo": [{"geo": {"database": str(folder / "geo.mmdb")}}],
        "url": [{"url": {}}],
        "user_agent": [USER_AGENT],
        "bots": [{"bots": {}}],
        "bots_by_rate": [{"bots": {"crawlers": False, "rate": 600}}],
        "lookup_file": [csv_lookup(folder)],
        "lookup_postgres": [{"lookup": database}],
        "lookup_postgres_uncached": [{"lookup": database | {"cache_for": "0s"}}],
    }


def time_steps(folder: Path, steps: dict[str, list[Any]], lines: Iterator[bytes]) -> None:
    flows = [{"name": "raw"}, *({"name": name, "from": "raw", "steps": one} for name, one in steps.items())]
    config, events = folder / "steps.yaml", folder / "events.jsonl"
    config.write_text(yaml.safe_dump({"flows": flows}))
    events.write_bytes(b"\n".join(lines))
    for line in subprocess.check_output([ONCELOG.with_name("steps_bench"), config, events], text=True).splitlines():
        name, microseconds = line.split()
        print(f"{name:26}{float(microseconds):8.2f} µs {1e6 / float(microseconds):12,.0f} events per CPU-second")


def time_flow(folder: Path, cluster: Cluster, count: int, *, cached: bool) -> None:
    """All CPU time of a flow process on Kafka, from its start until it has worked off a backlog.

    A first process takes only a tenth of the events. The difference leaves out starting, and filling the caches.
    """
    steps = [CONDITION, USER_AGENT, csv_lookup(folder)]
    flows = [{"name": name, "steps": steps} for name in ("short", "long")]
    lines, written = event_lines(count, cached=cached), "oncelog_stage_events_out_total"
    with Install(folder / f"flow-{cached}", cluster, {"flows": flows}) as install:
        fanout = install.node("fanout")
        install.access.start()
        fanout.start()

        def cpu_seconds(name: str, backlog: int) -> float:
            wait_until(lambda: sum(fanout.samples(written, stage="fanout")) >= backlog, "fanout", 600)
            flow = install.add("flow", "--only", name)
            flow.start()
            wait_until(lambda: sum(flow.samples(written, stage="flow", flow=name)) >= backlog, "the flow", 600)
            used = flow.cpu_seconds()
            flow.stop()
            return used

        tenth = count // 10
        send_lines(install.access.http, itertools.islice(lines, tenth), connections=4)
        short = cpu_seconds("short", tenth)
        send_lines(install.access.http, lines, connections=4)
        long = cpu_seconds("long", count)
    rates = f"{(count - tenth) / (long - short):,.0f} events per CPU-second, {count / long:,.0f} with its start"
    print(f"flow, user agents {'cached' if cached else 'uncached'}: {rates}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["steps", "flow"])
    parser.add_argument("--events", type=int, default=1_000_000, help="for the flow; a tenth as many for the rest")
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="oncelog-bench-")))
        if args.only != "flow":
            steps = each_step(folder, stack.enter_context(Postgres()))
            time_steps(folder, steps, event_lines(args.events // 10, cached=True, addresses=True))
            uncached = {f"{name}_uncached": steps[name] for name in ("user_agent", "bots")}
            time_steps(folder, uncached, event_lines(args.events // 10, cached=False))
        if args.only != "steps":
            address = os.environ.get(ADDRESS_VARIABLE)
            cluster = Cluster(address) if address else stack.enter_context(Broker(folder / "kafka")).cluster
            time_flow(folder, cluster, args.events, cached=True)
            time_flow(folder, cluster, args.events // 10, cached=False)


if __name__ == "__main__":
    main()
