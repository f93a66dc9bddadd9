"""A sender that keeps a rate whatever the answers do."""

import http.client
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import orjson

from harness.client import basic_auth, batch_body, exchange
from harness.traffic import shop_events

_NUMBER = "@" * 8


@dataclass
class Sent:
    due: float
    answered: float


class Paced:
    """Request n has distinct events, the first of which has the `messageId` "first-<n>".

    `names` is asked for the name of each event, by its place in its request.
    """

    def __init__(self, address: str, events_per_second: int, names: Callable[[int], str] | None = None) -> None:
        self._address = address
        self._batch = min(100, max(1, events_per_second // 100))
        self._interval = self._batch / events_per_second
        self._local = threading.local()
        events = shop_events()

        def line_at(place: int) -> bytes:
            event = next(events)
            event["messageId"] = f"{event['messageId'] if place else 'first'}-{_NUMBER}"
            return orjson.dumps(event | {"event": names(place)} if names else event)

        self._bodies = [batch_body(map(line_at, range(self._batch))) for _ in range(500)]

    def run(self, seconds: float, stop: threading.Event | None = None) -> list[Sent]:
        began = time.monotonic()
        with ThreadPoolExecutor(32) as pool:
            requests = []
            for number in range(int(seconds / self._interval)):
                if stop and stop.is_set():
                    break
                due = began + number * self._interval
                time.sleep(max(0, due - time.monotonic()))
                requests.append(pool.submit(self._post, number, due))
        return [request.result() for request in requests]

    def _post(self, number: int, due: float) -> Sent:
        if not hasattr(self._local, "connection"):
            self._local.connection = http.client.HTTPConnection(self._address, timeout=60)
        body = self._bodies[number % len(self._bodies)].replace(_NUMBER.encode(), b"%08d" % number)
        reply = exchange(self._local.connection, "POST", "/v1/batch", body, basic_auth())
        assert reply.status == 200, reply.text
        return Sent(due, time.monotonic())
