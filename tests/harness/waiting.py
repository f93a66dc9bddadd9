import time
from collections.abc import Callable


def wait_until[T](probe: Callable[[], T | None], what: str, timeout: float = 120) -> T:
    """Returns the first true result of `probe`. `what` ends the sentence "waited in vain for"."""
    started = time.monotonic()
    while not (result := probe()):
        waited = time.monotonic() - started
        if waited > timeout:
            raise TimeoutError(f"waited {timeout} s in vain for {what}")
        time.sleep(min(0.02 + waited / 10, 1))
    return result
