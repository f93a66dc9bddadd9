"""Clients behind a balancer of connections, as a Kubernetes Service is."""

import http.client
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import orjson

from harness.client import basic_auth, batch_body, exchange
from harness.events import Event, tracks
from harness.waiting import wait_until

_LAST_CALL_SECONDS = 0.5  # How long a draining server leaves an idle connection open.


class BalancedSenders:
    """Post batches for the length of a `with` block, which fails if any request is refused or cut off.

    Each keeps its connection until the server ends it, also after that server has been withdrawn.
    """

    def __init__(self, addresses: list[str], write_key: str) -> None:
        self.acknowledged: list[Event] = []
        self._addresses = list(addresses)
        self._headers = basic_auth(write_key)
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._pool = ThreadPoolExecutor(4)
        self._senders = [self._pool.submit(self._keep_sending, index) for index in range(4)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._pool.shutdown()
        for sender in self._senders:
            sender.result()

    def route_to(self, addresses: list[str]) -> None:
        with self._lock:
            self._addresses = list(addresses)

    def await_more(self) -> None:
        goal = len(self.acknowledged) + 100
        wait_until(lambda: len(self.acknowledged) >= goal, "more events to be acknowledged")

    def _keep_sending(self, index: int) -> None:
        batch = tracks(2)
        while not self._stopping.is_set():
            with self._lock:
                connection = http.client.HTTPConnection(self._addresses[index % len(self._addresses)], timeout=60)
                last_used = time.monotonic()
                connection.connect()
            while connection.sock and not self._stopping.wait(0.02):
                sent_at = time.monotonic()
                if self._post(connection, batch, last_used):
                    self.acknowledged.extend(batch)
                    batch = tracks(2)
                last_used = sent_at
            connection.close()

    def _post(self, connection: http.client.HTTPConnection, batch: list[Event], last_used: float) -> bool:
        try:
            reply = exchange(connection, "POST", "/v1/batch", batch_body(map(orjson.dumps, batch)), self._headers)
        except ConnectionError:
            if time.monotonic() - last_used < _LAST_CALL_SECONDS:
                raise
            connection.close()  # On a busy machine this client was idle, and any server may close on it then.
            return False
        assert reply.status == 200, reply.text
        return True
