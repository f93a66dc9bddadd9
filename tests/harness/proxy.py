"""An HTTP proxy that forces a client to retry."""

import gzip
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler
from typing import Any

import orjson

from harness.client import request
from harness.events import Event
from harness.local_server import LocalServer


class FlakyProxy(LocalServer):
    """Answers each event's first try with 503, and drops the reply to its second, which access has stored by then.

    Events are told apart by `messageId`, since some SDKs regroup their batches when they retry.
    """

    def __init__(self, upstream: str) -> None:
        super().__init__(_Handler)
        self.upstream = upstream
        self.sent: dict[str, Event] = {}  # As the SDK first wrote each.
        self.stored: Counter[str] = Counter()  # How often access answered each with success.
        self.confirmed: set[str] = set()  # Those whose success the SDK was told.
        self.lock = threading.Lock()
        self._tries: Counter[str] = Counter()

    def count_try(self, events: list[Event]) -> int:
        """Which try this is for the least tried of `events`."""
        with self.lock:
            for event in events:
                self.sent.setdefault(event["messageId"], event)
                self._tries[event["messageId"]] += 1
            return min(self._tries[event["messageId"]] for event in events)


class _Handler(BaseHTTPRequestHandler):
    server: FlakyProxy

    def _handle(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        events = self._events_in(body)
        attempt = self.server.count_try(events) if events else None
        if attempt == 1:
            cors = {"Access-Control-Allow-Origin": self.headers.get("Origin", "*")}
            self._answer(503, cors, b'{"code":"unavailable","message":"injected"}')
            return
        reply = request(self.server.upstream, self.path, body or None, dict(self.headers), method=self.command)
        stored = [event["messageId"] for event in events if reply.status == 200]
        with self.server.lock:
            self.server.stored.update(stored)
        if attempt == 2:
            return
        self._answer(reply.status, dict(reply.headers), reply.body)
        with self.server.lock:
            self.server.confirmed.update(stored)

    do_GET = do_POST = do_OPTIONS = _handle

    def _events_in(self, body: bytes) -> list[Event]:
        if not body:
            return []
        parsed = orjson.loads(gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body)
        return [event for event in parsed.get("batch", [parsed]) if "messageId" in event]

    def _answer(self, status: int, headers: dict[str, str], body: bytes) -> None:
        self.send_response_only(status)
        for name, value in (headers | {"Content-Length": str(len(body)), "Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass
