"""The pipeline on inputs that nothing was tuned to. Each row stands beside the usual traffic."""

import argparse
import gzip
import http.client
import itertools
import resource
import socket
import ssl
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import orjson

from bench.inputs import INPUTS, Input
from bench.installs import broker_if, new_install, servers_cpu_seconds
from bench.report import markdown
from harness.certificate import self_signed
from harness.client import basic_auth, batch_body, exchange
from harness.events import Event
from harness.install import ALL, Install
from harness.kafka import Broker
from harness.node import Settings
from harness.ports import free_address
from harness.traffic import shop_events

JOINED = {
    "name": "all",
    "steps": [{"join": {"events": ["event_0"], "value": "properties", "into": "last", "wait": "1s"}}],
}


@dataclass
class Case(Input):
    gzip: bool = False
    tls: bool = False
    connections: int = 32
    settings: Settings = field(default_factory=dict)


CASES = [
    *(Case(**vars(one)) for one in INPUTS),
    Case("gzip", gzip=True),
    Case("TLS", tls=True),
    Case("10,000 connections", connections=10_000),
    Case("a second flow, with from", settings={"flows": [ALL, {"name": "layer", "from": "all"}]}),
    Case("a join", settings={"flows": [JOINED]}),
]


@contextmanager
def started(case: Case, broker: Broker | None) -> Iterator[Install]:
    with new_install(broker, case.settings) as install:
        if case.tls:
            install.configure(access={"https": free_address(), "tls": self_signed(install.folder)})
        yield install.start()


def connect(case: Case, install: Install) -> http.client.HTTPConnection:
    if not case.tls:
        return http.client.HTTPConnection(install.access.http, timeout=60)
    access = install.settings["access"]
    context = ssl.create_default_context(cafile=access["tls"]["certificate"])
    return http.client.HTTPSConnection(access["https"], timeout=60, context=context)


def send(case: Case, install: Install, bodies: Iterable[bytes]) -> None:
    """Every connection stays open to the end, and they take turns."""
    headers = basic_auth() | ({"Content-Encoding": "gzip"} if case.gzip else {})
    with ExitStack() as opened, ThreadPoolExecutor(32) as pool:
        connections = [connect(case, install) for _ in range(case.connections)]
        for connection in connections:
            opened.callback(connection.close)
            connection.connect()
            connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def post(connection: http.client.HTTPConnection, body: bytes) -> None:
            reply = exchange(connection, "POST", "/v1/batch", gzip.compress(body, 1) if case.gzip else body, headers)
            assert reply.status == 200, reply.text

        for turn in itertools.batched(zip(itertools.cycle(connections), bodies), 32, strict=False):
            list(pool.map(lambda pair: post(*pair), turn))


def measure(cases: list[Case], events: list[Event], broker: Broker | None) -> str:
    rows = [["", "Events", "Bytes each", "CPU each, µs", "Times the usual", "Peak MiB"]]
    usual = 0.0
    for case in cases:
        with started(case, broker) as install:
            before = servers_cpu_seconds(install, broker)
            send(case, install, map(batch_body, itertools.batched(case.lines(events), 100, strict=False)))
            install.settle(timeout=300)
            count = case.distinct(events) * case.copies
            each = 1e6 * (servers_cpu_seconds(install, broker) - before) / count
            assert install.balance("all")["delivered"] == count // case.copies
            usual = usual or each
            size = len(orjson.dumps(case.change(1, events[1])))
            peak = sum(node.peak_mib() for node in install.nodes)
            rows.append([case.name, f"{count:,}", f"{size:,}", f"{each:.1f}", f"{each / usual:.2f}", str(peak)])
    return markdown(rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.wide", description=__doc__)
    parser.add_argument("--events", type=int, default=300_000, help="the usual volume")
    parser.add_argument("--only", nargs="+", default=[], help="besides the usual, the cases with one of these words")
    parser.add_argument("--kafka", action="store_true", help="four processes and a broker, in place of `standalone`")
    args = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    events = list(itertools.islice(shop_events(), args.events))
    usual, *others = CASES
    cases = [usual, *(case for case in others if not args.only or any(word in case.name for word in args.only))]

    with broker_if(args.kafka) as broker:
        if broker:
            measure([usual] * 4, events, broker)  # Or the first rows would pay for the JVM's compiling.
        print(measure(cases, events, broker))


if __name__ == "__main__":
    main()
