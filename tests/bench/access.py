"""access alone, with Kafka away: single events beside nginx, and batches over HTTP and gRPC."""

import itertools
import re
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import grpc
import orjson

from bench.measure import CONNECTIONS
from bench.report import Row
from harness import WRITE_KEY
from harness.client import basic_auth, send_lines
from harness.install import Install
from harness.kafka import Cluster
from harness.nginx import Nginx
from harness.node import Node, Settings
from harness.ports import free_address
from harness.traffic import shop_events

# nginx reads a body only for a handler that wants it, so it passes the request on, without its body.
# `user` counts only for root, whose default group may not exist.
NGINX = """
user root root; daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{ worker_connections 4096; }}
http {{
  log_format body escape=none '$msec $remote_addr $request_body';
  access_log off; client_body_buffer_size 1m; keepalive_requests 1000000;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  upstream sink {{ server {backend}; keepalive 256; }}
  server {{
    listen {address};
    location / {{
      access_log events.log body buffer=256k;
      proxy_pass http://sink; proxy_http_version 1.1; proxy_pass_request_body off;
      proxy_set_header Connection ""; proxy_set_header Content-Length "";
    }}
  }}
  server {{ listen {backend}; return 200 '{{"success":true}}'; }}
}}
"""


@contextmanager
def lone_access(folder: Path, settings: Settings | None = None) -> Iterator[Node]:
    with Install(folder, Cluster(free_address()), settings or {}) as install:
        install.access.start()
        yield install.access


def requests_per_second(url: str, folder: Path, seconds: int, connections: int = 128) -> float:
    """Of single events, sent by wrk. Fails if any is refused."""
    script = folder / "single.lua"
    script.write_text(
        f'wrk.method = "POST"\nwrk.body = [==[{orjson.dumps(next(shop_events())).decode()}]==]\n'
        f'wrk.headers["Authorization"] = "{basic_auth()["Authorization"]}"\n'
    )
    load = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-s", str(script), url + "/v1/track"]
    report = subprocess.check_output(load, text=True)
    assert not re.search("Non-2xx|Socket errors", report), report
    return float(report.split("Requests/sec:")[1].split()[0])


def send_over_grpc(access: Node, lines: list[bytes], *, streamed: bool = False) -> None:
    def field(number: int, value: bytes) -> bytes:
        size = len(value)
        assert size < 1 << 14
        return bytes([number << 3 | 2, size & 0x7F | 0x80, size >> 7]) + value

    def request(events: tuple[bytes, ...]) -> bytes:
        return field(1, WRITE_KEY.encode()) + b"".join(field(2, event) for event in events)

    requests = [request(events) for events in itertools.batched(lines, 100, strict=False)]
    with grpc.insecure_channel(access.grpc) as channel, ThreadPoolExecutor(CONNECTIONS) as pool:
        send: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary("/oncelog.v1.Ingest/Send")
        stream: grpc.StreamStreamMultiCallable[bytes, bytes] = channel.stream_stream("/oncelog.v1.Ingest/SendStream")
        assert len(list(stream(iter(requests)) if streamed else pool.map(send, requests))) == len(requests)


def rows(folder: Path, scale: float) -> Iterator[Row]:
    seconds = max(1, round(8 * scale))
    with Nginx(folder / "nginx", template=NGINX) as nginx:
        theirs = requests_per_second(f"http://{nginx.address}", folder, seconds)
    with lone_access(folder / "single") as access:
        ours = requests_per_second(f"http://{access.http}", folder, seconds)
    found = f"{ours:,.0f} ({ours / theirs:.2f}x)"
    yield Row("access: single events a second, synced", found, f"nginx, unsynced {theirs:,.0f}", "1x", ours >= theirs)

    lines = [orjson.dumps(event) for event in itertools.islice(shop_events(), 100_000)] * max(1, round(10 * scale))
    senders: dict[str, Callable[[Node, list[bytes]], None]] = {
        "HTTP": lambda access, lines: send_lines(access.http, lines, CONNECTIONS),
        "gRPC Send": send_over_grpc,
        "gRPC SendStream": lambda access, lines: send_over_grpc(access, lines, streamed=True),
    }
    for protocol, send in senders.items():
        with lone_access(folder / protocol) as access:
            before = access.cpu_seconds()
            send(access, lines)
            rate = len(lines) / (access.cpu_seconds() - before)
        yield Row(
            f"access: events per CPU-second, batches by {protocol}", f"{rate:,.0f}", "", "500,000", rate >= 500_000
        )
