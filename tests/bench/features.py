"""Each feature on each kind of input: the CPU of its command and of the servers together, in µs for each event."""

import argparse
import itertools
import os
import subprocess
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from bench.inputs import INPUTS, Input
from bench.installs import broker_if, new_install, servers_cpu_seconds
from bench.report import markdown
from harness import aggregates
from harness.archive import Archive
from harness.client import request, send_lines
from harness.events import Event
from harness.install import Install
from harness.kafka import Broker
from harness.local_server import LocalServer
from harness.node import Node, Settings
from harness.steps import SECRET
from harness.strategy import Strategy, Subscriber
from harness.traffic import shop_events

PATIENCE_SECONDS = 600
STEPS = [
    {"keep": 'type == "track"'},
    {"user_agent": {}},
    {"default": {"properties.currency": "EUR"}},
    {"hash": {"fields": ["userId"], "secret": SECRET}},
]
VALUES = {"n": "count", "users": "distinct(userId)", "price": "p95(properties.price)"}


class Discard(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object, **__: object) -> None:
        pass


class Counter(Subscriber):
    count = 0

    def add(self, message: Any) -> None:
        super().add(message)
        self.count += len(self.events)
        self.events.clear()


class Tour:
    """Fills one install, then turns its features on, one after another."""

    def __init__(self, install: Install, broker: Broker | None, sent: int, distinct: int) -> None:
        self._install = install
        self._broker = broker
        self._sent = sent
        self._distinct = distinct
        self._commands_cpu = 0.0
        self._strategy = Strategy.beside(install)
        self._archive = Archive(install.folder / "archive")

    def run(self, file: Path, hook: str) -> Iterator[tuple[str, float]]:
        self._install.start()
        self._strategy.wait_for_nodes(1)
        cursor = self._strategy.subscribe().close()
        self._strategy.node.stop()
        yield "HTTP to the queue", self._timed(lambda: self._send(file), self._sent)
        self._strategy.node.start()
        yield "The feed, from a cursor", self._timed(lambda: self._subscribe(cursor), self._sent)
        self._strategy.node.stop()
        features: dict[str, Callable[[], object]] = {
            "`tail`": lambda: self._command("tail", "all", "--from-start", "--exit-at-end"),
            "`audit`": lambda: self._command("audit"),
            "`audit --deep`": lambda: self._command("audit", "--deep"),
            "`audit --trace`": lambda: self._command("audit", "--trace", "absent", status=1),
            "The console's names and events": self._browse,
            "A layer with four steps": lambda: self._add_layer({"name": "layer", "steps": STEPS}),
            "A layer with a webhook": lambda: self._post_to(hook),
            "An aggregate of three functions": self._aggregate,
        }
        for title, work in features.items():
            yield title, self._timed(work, self._distinct)
        self._install.stop()
        self._install.configure(archive={"flow": "all", "uri": str(self._archive.folder), "flush": "2s"})
        yield "The archiver", self._timed(self._fill_archive, self._distinct)
        merge = ("archive", "merge", "--into", str(self._install.folder / "merged"))
        yield "`archive merge`", self._timed(lambda: self._command(*merge), self._distinct)
        self._add_flow({"name": "again", "start": "latest"})
        self._install.settle("again")
        yield "`replay --archive`", self._timed(self._replay, self._distinct)
        yield "`import`, the command alone", 1e6 * self._command("import", str(file), "--source", "shop") / self._sent

    def _timed(self, work: Callable[[], object], events: int) -> float:
        before = self._cpu_seconds()
        work()
        return 1e6 * (self._cpu_seconds() - before) / events

    def _cpu_seconds(self) -> float:
        return self._commands_cpu + servers_cpu_seconds(self._install, self._broker)

    # The harness's own polling runs commands too, which must not count.
    def _command(self, *arguments: str, status: int = 0) -> float:
        child = subprocess.Popen(self._install.command(*arguments), stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT)
        _, ending, usage = os.wait4(child.pid, 0)
        assert os.waitstatus_to_exitcode(ending) == status, arguments
        used = usage.ru_utime + usage.ru_stime
        self._commands_cpu += used
        return used

    def _serving(self, service: str) -> Node:
        node = self._install.add(service) if self._broker else self._install.node(service)
        if not node.running:
            node.start()
        return node

    def _add_flow(self, flow: Settings) -> None:
        self._install.configure(flows=[*self._install.settings["flows"], flow])

    def _wait_for(self, service: str, metric: str, **labels: str) -> None:
        node = self._install.node(service)
        node.wait_until(lambda: sum(node.samples(metric, **labels)) >= self._distinct, metric, PATIENCE_SECONDS)

    def _wait_for_queue(self, flow: str) -> None:
        self._wait_for("filter", "oncelog_stage_events_out_total", stage="filter", flow=flow)

    def _send(self, file: Path) -> None:
        with file.open("rb") as lines:
            send_lines(self._install.access.http, map(bytes.rstrip, lines), connections=4)
        self._install.settle(timeout=PATIENCE_SECONDS)
        assert self._install.balance("all")["delivered"] == self._distinct

    def _subscribe(self, cursor: str) -> None:
        subscriber = Counter(self._strategy.address, cursor=cursor)
        self._strategy.node.wait_until(lambda: subscriber.count >= self._sent, "the feed", PATIENCE_SECONDS)
        subscriber.close()

    def _browse(self) -> None:
        node = self._serving("console")
        node.wait_until(lambda: not request(node.admin, "/v1/console/names").json()["lookingBack"], "the names")
        assert request(node.admin, "/v1/console/events").json()["events"]

    def _add_layer(self, flow: Settings) -> None:
        self._add_flow(flow | {"from": "all"})
        self._wait_for_queue(flow["name"])

    def _post_to(self, hook: str) -> None:
        self._add_layer({"name": "hooked", "webhook": {"url": hook}})
        self._install.settle("hooked", stage="webhook", timeout=PATIENCE_SECONDS)

    def _aggregate(self) -> None:
        hourly = {"name": "hourly", "flow": "all", "by": ["event"], "window": "hour", "values": VALUES}
        self._install.configure(aggregates=[hourly])
        node = self._serving("aggregate")
        aggregates.settle(node, "hourly", PATIENCE_SECONDS)
        assert sum(row["values"]["n"] for row in aggregates.rows_of(node, "hourly")) == self._distinct

    def _fill_archive(self) -> None:
        self._serving("archive")
        self._wait_for("archive", "oncelog_archive_events_total")
        self._archive.settle()

    def _replay(self) -> None:
        self._command("replay", "again", "--archive")
        self._wait_for_queue("again")


def measure(kind: Input, events: list[Event], broker: Broker | None, hook: str) -> dict[str, float]:
    with new_install(broker, {"access": {"feed": {"keep": "2GiB"}}}) as install:
        file = install.folder / "events.jsonl"
        with file.open("wb") as out:
            out.writelines(line + b"\n" for line in kind.lines(events))
        distinct = kind.distinct(events)
        return dict(Tour(install, broker, distinct * kind.copies, distinct).run(file, hook))


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.features", description=__doc__)
    parser.add_argument("--events", type=int, default=150_000, help="the usual volume")
    parser.add_argument("--only", nargs="+", default=[], help="the inputs with one of these words")
    parser.add_argument("--kafka", action="store_true", help="a process for each service and a broker, which counts")
    args = parser.parse_args()
    events = list(itertools.islice(shop_events(), args.events))
    kinds = [kind for kind in INPUTS if not args.only or any(word in kind.name for word in args.only)]
    if not kinds:
        parser.error(f"the inputs are: {', '.join(kind.name for kind in INPUTS)}")

    with LocalServer(Discard) as hook, broker_if(args.kafka) as broker:
        if broker:
            measure(INPUTS[0], events, broker, hook.url)  # Or the first column would pay for the JVM's compiling.
        columns = [measure(kind, events, broker, hook.url) for kind in kinds]
    rows = [[title, *(f"{column[title]:.1f}" for column in columns)] for title in columns[0]]
    print(markdown([["µs an event", *(kind.name for kind in kinds)], *rows]))


if __name__ == "__main__":
    main()
