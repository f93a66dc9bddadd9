"""A plain HTTP client, and a sender that retries as a good SDK does."""

import base64
import http.client
import itertools
import ssl
import threading
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import orjson

from harness import WRITE_KEY


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    def json(self) -> Any:
        return orjson.loads(self.body)


def basic_auth(write_key: str = WRITE_KEY) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(f"{write_key}:".encode()).decode()}


def batch_body(events: Iterable[bytes]) -> bytes:
    return b'{"batch":[' + b",".join(events) + b"]}"


def exchange(
    connection: http.client.HTTPConnection, method: str, path: str, body: bytes | None, headers: Mapping[str, str]
) -> Reply:
    connection.request(method, path, body, headers)
    reply = connection.getresponse()
    return Reply(reply.status, reply.headers, reply.read())


def request(
    address: str,
    path: str,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    tls: ssl.SSLContext | None = None,
    method: str | None = None,
) -> Reply:
    """One request on a connection of its own: by default a POST if there is a body, else a GET."""
    connection = (
        http.client.HTTPSConnection(address, timeout=60, context=tls)
        if tls
        else http.client.HTTPConnection(address, timeout=60)
    )
    try:
        return exchange(connection, method or ("GET" if body is None else "POST"), path, body, headers or {})
    finally:
        connection.close()


def _post_until_accepted(connection: http.client.HTTPConnection, body: bytes) -> None:
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        try:
            reply = exchange(connection, "POST", "/v1/batch", body, basic_auth())
        except (OSError, http.client.HTTPException):
            connection.close()
        else:
            if reply.status == 200:
                return
            assert reply.status in (429, 503), f"HTTP {reply.status}: {reply.text[:200]}"
        time.sleep(0.1)
    raise TimeoutError("a batch was not accepted in 90 s")


def send_lines(address: str, events: Iterable[bytes], connections: int) -> None:
    """Posts events in batches of 100, each until it is accepted, through refusals and lost connections."""
    remaining, lock = iter(events), threading.Lock()

    def take() -> list[bytes]:
        with lock:
            return list(itertools.islice(remaining, 100))

    def send_some(_: int) -> None:
        connection = http.client.HTTPConnection(address, timeout=60)
        try:
            while batch := take():
                _post_until_accepted(connection, batch_body(batch))
        finally:
            connection.close()

    with ThreadPoolExecutor(connections) as pool:
        list(pool.map(send_some, range(connections)))
