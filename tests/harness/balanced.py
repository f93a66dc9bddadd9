"""Clients behind a balancer of connections, as a Kubernetes Service is."""

import http.client
import threading
import time

import orjson

from harness.client import basic_auth, batch_body, exchange
from harness.events import Event, tracks
from harness.senders import Senders

_LAST_CALL_SECONDS = 0.5  # How long a draining server leaves an idle connection open.


class BalancedSenders(Senders):
    """Post batches for the length of a `with` block, which fails if any request is refused or cut off.

    Each keeps its connection until the server ends it, also after that server has been withdrawn.
    """

    def __init__(self, addresses: list[str], write_key: str) -> None:
        self._addresses = list(addresses)
        self._headers = basic_auth(write_key)
        self._lock = threading.Lock()
        super().__init__(4)

    def route_to(self, addresses: list[str]) -> None:
        with self._lock:
            self._addresses = list(addresses)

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
