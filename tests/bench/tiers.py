"""The exact path's rate on Kafka with strategy and monitor running, frozen and dead, as ratios within one run."""

import argparse
import itertools
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bench.measure import CONNECTIONS, Consumer
from harness.client import send_lines
from harness.events import assert_digests_once
from harness.install import SERVICES, Install, json_lines
from harness.kafka import Broker
from harness.monitor import frozen, start_monitored, wait_for_monitors
from harness.strategy import Strategy
from harness.traffic import make_traffic

STATES = ("running", "frozen", "dead")
# Rules that make the monitor open every event.
MONITOR = {"vip": ["u1"], "grey": [{"name": "beta", "percent": 20, "versions": ["7.8.*"]}]}


def states(install: Install, strategy: Strategy, rounds: int) -> Iterator[str]:
    """Puts the two tiers into each state in turn. The first is for warming up."""
    tiers = (install.node("monitor"), strategy.node)
    yield "warm-up"
    for _ in range(rounds):
        wait_for_monitors(install.start())
        strategy.wait_for_nodes(1)
        yield "running"
        with frozen(*tiers):
            yield "frozen"
        for node in tiers:
            node.kill()
        yield "dead"


def run(install: Install, events: int, rounds: int) -> None:
    traffic = make_traffic(events * (1 + rounds * len(STATES)), resend_every=10**12)
    strategy = Strategy.beside(install)
    start_monitored(install)
    rates: dict[str, list[float]] = defaultdict(list)
    costs: dict[str, list[float]] = defaultdict(list)

    def cpu_seconds() -> float:
        return sum(install.node(service).cpu_seconds() for service in SERVICES)

    with Consumer(install.queue_reader("all", to_end=False)) as consumer:
        for end, state in zip(itertools.count(events, events), states(install, strategy, rounds)):
            started, cpu = time.monotonic(), cpu_seconds()
            send_lines(install.access.http, traffic.lines[end - events : end], CONNECTIONS)
            consumer.wait_for(end)
            rates[state].append(events / (time.monotonic() - started))
            costs[state].append((cpu_seconds() - cpu) / events)
    install.settle()
    assert_digests_once(json_lines(install.queue_reader("all", to_end=True)), traffic.expected["all"])

    print(f"Medians of {rounds} rounds of {events:,} events. The queue holds each event once, unchanged.\n")
    print(
        "| Tiers | Events per second | Times running | Exact path's CPU per event, times running |\n|---|---|---|---|"
    )
    for state in STATES:
        rate, cost = (statistics.median(of[state]) / statistics.median(of["running"]) for of in (rates, costs))
        print(f"| {state} | {statistics.median(rates[state]):,.0f} | {rate:.2f} | {cost:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.tiers", description=__doc__)
    parser.add_argument("--events", type=int, default=100_000, help="for each state in each round")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    if args.events < 10_000 or args.rounds < 1:
        parser.error("--events must be at least 10000, and --rounds at least 1")
    with (
        tempfile.TemporaryDirectory(prefix="oncelog-bench-") as folder,
        Broker(Path(folder) / "kafka") as broker,
        Install(Path(folder), broker.cluster, {"monitor": MONITOR}) as install,
    ):
        run(install, args.events, args.rounds)


if __name__ == "__main__":
    main()
