"""Traffic that goes on in the background while a test does something to the install."""

import http.client
import random

from harness.events import Event, tracks
from harness.install import Install
from harness.senders import Senders


class SteadySenders(Senders):
    """Post new batches for the length of a `with` block, and never retry. With `resend`, each has an old one too."""

    def __init__(self, install: Install, *, senders: int = 4, resend: bool = False) -> None:
        self.unanswered: list[Event] = []  # Also those that were told to retry.
        self._install = install
        self._resend = resend
        super().__init__(senders)

    def _keep_sending(self, index: int) -> None:
        rng = random.Random(index)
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
