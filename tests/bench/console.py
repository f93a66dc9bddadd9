"""What the console costs `standalone`, closed and open, and how soon it answers, with 10,000 equally busy names."""

import argparse
import itertools
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.paced import Paced
from harness.client import request
from harness.install import Install
from harness.node import Node
from harness.waiting import wait_until

NAMES = 10_000
# Four pages at once, each asking as often as the console's own does: the path, and the seconds between requests.
VIEWS = {"pipeline": 1, "audit": 3, "events?": 1, "events?user=nobody": 1, "names": 3}


def thread_seconds(node: Node) -> dict[str, float]:
    tasks = Path(f"/proc/{node.child.pid}/task").iterdir()
    return {task.name: int((task / "schedstat").read_text().split()[0]) / 1e9 for task in tasks}


def watch(node: Node, view: str, stop: threading.Event) -> list[float]:
    waits, cursor = [], ""
    while not stop.wait(VIEWS[view]):
        began = time.monotonic()
        reply = request(node.admin, f"/v1/console/{view}{cursor}")
        waits.append(time.monotonic() - began)
        assert reply.status == 200, reply.text
        cursor = f"&cursor={reply.json()['cursor']}" if "?" in view else ""
    return waits


def run(node: Node, rate: int, seconds: float) -> None:
    numbers = itertools.cycle(range(NAMES))
    sender = Paced(node.http, rate, lambda _: f"event_{next(numbers)}")
    before, began = node.cpu_seconds(), time.monotonic()
    sender.run(seconds)
    print(f"closed: {1e6 * (node.cpu_seconds() - before) / (rate * seconds):.1f} us of CPU an event in all, ", end="")
    print(f"at {rate * seconds / (time.monotonic() - began):,.0f} events a second")

    closed, stop, began = thread_seconds(node), threading.Event(), time.monotonic()
    with ThreadPoolExecutor(len(VIEWS)) as pool:
        watchers = {view: pool.submit(watch, node, view, stop) for view in VIEWS}
        sender.run(seconds)
        stop.set()
    took = time.monotonic() - began
    own = {thread: used for thread, used in thread_seconds(node).items() if thread not in closed}
    print(f"open: {len(own)} more threads take {100 * sum(own.values()) / took:.1f}% of a core, ", end="")
    print(f"at {rate * seconds / took:,.0f} events a second")
    for view, watcher in watchers.items():
        waits = watcher.result()
        print(f"  {view:20} median {1e3 * statistics.median(waits):4.0f} ms, longest {1e3 * max(waits):4.0f} ms")

    wait_until(lambda: not request(node.admin, "/v1/console/names").json()["lookingBack"], "the look back")
    began = time.monotonic()
    assert request(node.admin, "/v1/console/names").json()["counts"]["all"] == NAMES
    print(f"  names, once they have looked back and no events come: {1e3 * (time.monotonic() - began):.0f} ms")

    left = time.monotonic()
    wait_until(lambda: not own.keys() & thread_seconds(node).keys(), "the console's threads to end", 90)
    print(f"closed again: those threads ended after {time.monotonic() - left:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Install(Path(folder), None, {}) as install:
        run(install.start().access, options.rate, options.seconds)


if __name__ == "__main__":
    main()
