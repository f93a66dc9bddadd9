"""An HTTP proxy in front of access, in which a test injects faults into uploads."""

import contextlib
import gzip
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler
from typing import Any

from harness.client import request
from harness.events import Event
from harness.local_server import LocalServer
from harness.waiting import wait_until


@dataclass
class Answer:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Upload:
    path: str
    gzipped: bool
    events: list[Event]
    forward: Callable[[], Answer | None]  # Hands it to access. None if access is away.
    time: float = field(default_factory=time.monotonic)

    @property
    def names(self) -> list[str]:
        return [name_of(event) for event in self.events]


def name_of(event: Event) -> str:
    return str(event.get("event", f"${event['type']}"))


def come_back_later(code: str, seconds: int) -> Answer:
    return Answer(429, json.dumps({"code": code, "message": "injected"}).encode(), {"Retry-After": str(seconds)})


def captive_portal() -> Answer:
    """Its clock is a day slow."""
    date = formatdate(time.time() - 86_400, usegmt=True)
    return Answer(200, b"<html>Log in</html>", {"Date": date, "Access-Control-Expose-Headers": "Date"})


def forward(upload: Upload) -> Answer | None:
    return upload.forward()


def drop_reply(upload: Upload) -> None:
    upload.forward()


class Gate(LocalServer):
    """`on_upload` answers each POST; None closes the connection. A GET is answered from `pages`, or else by access."""

    def __init__(self, upstream: str) -> None:
        super().__init__(_Handler)
        self.upstream = upstream
        self.on_upload: Callable[[Upload], Answer | None] = forward
        self.pages: dict[str, Answer] = {}
        self.uploads: list[Upload] = []
        self.stored: list[Event] = []  # Each time that access answered with success.

    def stored_names(self) -> list[str]:
        return [name_of(event) for event in list(self.stored)]

    def wait_for_tries(self, count: int) -> None:
        before = len(self.uploads)
        wait_until(lambda: len(self.uploads) >= before + count, f"{count} more tries")


class _Handler(BaseHTTPRequestHandler):
    server: Gate

    def do_GET(self) -> None:
        self._answer(self.server.pages.get(self.path.partition("?")[0]) or self._forward(None, []))

    def do_POST(self) -> None:
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length:  # The sender was killed.
            return
        gzipped = self.headers.get("Content-Encoding") == "gzip"
        text = gzip.decompress(body) if gzipped else body
        events = json.loads(text.decode(errors="replace"))["batch"]
        upload = Upload(self.path, gzipped, events, lambda: self._forward(body, events))
        self.server.uploads.append(upload)
        self._answer(self.server.on_upload(upload))

    def _forward(self, body: bytes | None, events: list[Event]) -> Answer | None:
        try:
            reply = request(self.server.upstream, self.path, body, dict(self.headers), method=self.command)
        except ConnectionError:
            return None
        if reply.status == 200:
            self.server.stored += events
        return Answer(reply.status, reply.body, dict(reply.headers))

    def _answer(self, answer: Answer | None) -> None:
        if not answer:
            return
        cors = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "Retry-After"}
        framing = {"Content-Length": str(len(answer.body)), "Connection": "close"}
        with contextlib.suppress(ConnectionError):
            self.send_response_only(answer.status)
            for name, value in (cors | answer.headers | framing).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.body)

    def log_message(self, *_: Any) -> None:
        pass
