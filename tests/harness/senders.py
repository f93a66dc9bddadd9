import threading
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from harness.events import Event
from harness.waiting import wait_until


class Senders(ABC):
    """Threads that send until a `with` block ends, which then raises their errors. They start in `__init__`."""

    def __init__(self, count: int) -> None:
        self.acknowledged: list[Event] = []
        self._stopping = threading.Event()
        self._pool = ThreadPoolExecutor(count)
        self._senders = [self._pool.submit(self._keep_sending, index) for index in range(count)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._pool.shutdown()
        for sender in self._senders:
            sender.result()

    def await_more(self, events: int = 100) -> None:
        goal = len(self.acknowledged) + events
        wait_until(lambda: len(self.acknowledged) >= goal, f"{events} more events to be acknowledged")

    @abstractmethod
    def _keep_sending(self, index: int) -> None: ...
