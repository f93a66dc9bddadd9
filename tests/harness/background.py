import threading
from abc import ABC, abstractmethod
from typing import Self


class Background(ABC):
    """Runs `work` on a thread for the length of a `with` block."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._thread = threading.Thread(target=self.work)

    @abstractmethod
    def work(self) -> None:
        """Returns soon after `stopping` is set."""

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self._thread.join()
