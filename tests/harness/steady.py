"""Traffic that goes on in the background while a test does something to the install."""

import http.client
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from harness.events import Event, tracks
from harness.install import Install
from harness.waiting import wait_until


class SteadySenders:
    """Post new batches for the length of a `with` block, and never retry. With `resend`, each has an old one too."""

    def __init__(self, install: Install, *, senders: int = 4, resend: bool = False) -> None:
        self.acknowledged: list[Event] = []
        self.unanswered: list[Event] = []  # Also those that were told to retry.
        self._install = install
        self._resend = resend
        self._stopping = threading.Event()
        self._pool = ThreadPoolExecutor(senders)
        self._senders = [self._pool.submit(self._keep_sending, random.Random(seed)) for seed in range(senders)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._pool.shutdown()
        for sender in self._senders:
            sender.result()

    def await_more(self, events: int) -> None:
        goal = len(self.acknowledged) + events
        wait_until(lambda: len(self.acknowledged) >= goal, f"{events} more events to be acknowledged")

    def _keep_sending(self, rng: random.Random) -> None:
        while not self._stopping.wait(0.02):
            batch = tracks(20)
            old = rng.choices(self.acknowledged, k=len(batch)) if self._resend and self.acknowledged else []
            (self.acknowledged if self._post(batch + old) else self.unanswered).extend(batch)

    def _post(self, events: list[Event]) -> bool:
        try:
            reply = self._install.post(events)
        except (OSError, http.client.HTTPException):
            return False
        assert reply.status in (200, 429, 503), reply.text
        return reply.status == 200
