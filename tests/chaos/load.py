"""Steady traffic from clients that retry, clients that do not, and clients with a wrong key."""

import http.client
import random
import threading
import time
from collections import Counter
from typing import Self

from chaos.events import BATCH, Answer, body_of
from harness.client import basic_auth, exchange

_SENDERS = 8
_RESENT_SHARE = 0.05
_NO_RETRY_EVERY = 10
_WRONG_KEY_EVERY = 199
_CATCH_UP_SECONDS = 2


class Load:
    """Sends `rate` new events a second to the addresses in `targets`, for the length of a `with` block."""

    def __init__(self, targets: list[str], rate: int, seed: int) -> None:
        self.targets = targets
        self.answers = bytearray()  # An Answer for each batch.
        self.open: set[int] = set()  # Batches whose sender has not finished.
        self.replies: Counter[tuple[str, int]] = Counter()  # By address and status; 0 is no reply.
        self.retried = 0
        self.resent = 0
        self._interval = BATCH / rate
        self._due = time.monotonic()
        self._rng = random.Random(seed)
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=self._keep_sending) for _ in range(_SENDERS)]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def events(self, answer: Answer) -> int:
        return self.answers.count(answer) * BATCH

    def _keep_sending(self) -> None:
        connections: dict[str, http.client.HTTPConnection] = {}
        while not self._stopping.wait(self._take_turn()):
            with self._lock:
                batch = len(self.answers)
                self.open.add(batch)
                self.answers.append(Answer.UNKNOWN)
            self.answers[batch] = self._send(connections, batch)
            self.open.remove(batch)
            if self._rng.random() < _RESENT_SHARE:
                self._resend(connections, batch)
        for connection in connections.values():
            connection.close()

    def _take_turn(self) -> float:
        with self._lock:
            now = time.monotonic()
            self._due = max(self._due + self._interval, now - _CATCH_UP_SECONDS)
            return max(self._due - now, 0)

    def _send(self, connections: dict[str, http.client.HTTPConnection], batch: int) -> Answer:
        headers = basic_auth("wrong") if batch % _WRONG_KEY_EVERY == 1 else basic_auth()
        body = body_of(batch)
        while (status := self._post(connections, body, headers)) not in (200, 401):
            if batch % _NO_RETRY_EVERY == 0 or self._stopping.wait(0.02):
                return Answer.UNKNOWN
            with self._lock:
                self.retried += BATCH
        return Answer.ACKNOWLEDGED if status == 200 else Answer.REFUSED

    def _resend(self, connections: dict[str, http.client.HTTPConnection], newest: int) -> None:
        """Half go to batches that may still be on their way, and half to any since the start."""
        oldest = self._rng.choice([0, max(newest - 500, 0)])
        batch = self._rng.randint(oldest, newest)
        if self.answers[batch] == Answer.ACKNOWLEDGED and self._post(connections, body_of(batch), basic_auth()) == 200:
            with self._lock:
                self.resent += BATCH

    def _post(self, connections: dict[str, http.client.HTTPConnection], body: bytes, headers: dict[str, str]) -> int:
        address = self._rng.choice(self.targets)
        if address not in connections:
            connections[address] = http.client.HTTPConnection(address, timeout=10)
        try:
            status = exchange(connections[address], "POST", "/v1/batch", body, headers).status
        except (OSError, http.client.HTTPException):
            connections[address].close()
            status = 0
        with self._lock:
            self.replies[address, status] += 1
        return status
