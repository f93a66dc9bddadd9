"""What events cost a pipeline, from HTTP until they are in its queues. The sender and the reader are not counted."""

import os
import subprocess
import threading
import time
from dataclasses import dataclass
from typing import Self

from bench.pipelines import Pipeline
from harness.client import send_lines
from harness.events import assert_digests_once
from harness.install import json_lines
from harness.process import Command
from harness.traffic import Traffic

CONNECTIONS = 32
UNFLUSHED_EVENTS = 200  # A reader may keep this many in its output buffer until it ends.


@dataclass
class Result:
    us_per_event: dict[str, float]  # Of CPU, by process.
    peak_mib: dict[str, int]
    code_mib: dict[str, int]
    events_per_second: float

    @property
    def events_per_cpu_second(self) -> float:
        return 1e6 / sum(self.us_per_event.values())


class Consumer:
    """Counts the records that a reader command prints."""

    def __init__(self, command: Command) -> None:
        self._count = 0
        self._reader = subprocess.Popen(command, stdout=subprocess.PIPE)
        self._counter = threading.Thread(target=self._keep_count)
        self._counter.start()

    def _keep_count(self) -> None:
        assert self._reader.stdout
        while chunk := os.read(self._reader.stdout.fileno(), 1 << 20):
            self._count += chunk.count(b"\n")

    def wait_for(self, count: int) -> None:
        seen, since = 0, time.monotonic()
        while self._count < count - UNFLUSHED_EVENTS:
            if self._count > seen:
                seen, since = self._count, time.monotonic()
            if time.monotonic() - since > 60:
                raise TimeoutError(f"the queue stopped at {seen} of {count} events")
            time.sleep(0.02)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.kill()
        self._counter.join()
        self._reader.wait()


def measure(pipeline: Pipeline, traffic: Traffic) -> Result:
    """The first third of the traffic only warms up. Fails unless each queue has each of its events once, unchanged."""
    third = len(traffic.lines) // 3
    warm_up, counted = traffic.lines[:third], traffic.lines[third:]
    with Consumer(pipeline.queue_reader("all", to_end=False)) as consumer:
        send_lines(pipeline.address, warm_up, CONNECTIONS)
        consumer.wait_for(len(set(warm_up)))
        before = {name: process.cpu_seconds() for name, process in pipeline.processes.items()}
        started = time.monotonic()
        send_lines(pipeline.address, counted, CONNECTIONS)
        consumer.wait_for(len(traffic.expected["all"]))
        wall = time.monotonic() - started
        time.sleep(2)  # Work put off until after delivery counts too, and a late copy has time to show.
        used = {name: process.cpu_seconds() - before[name] for name, process in pipeline.processes.items()}
        peak_mib = {name: process.peak_mib() for name, process in pipeline.processes.items()}
        code_mib = {name: process.code_mib() for name, process in pipeline.processes.items()}

    for flow, expected in traffic.expected.items():
        assert_digests_once(json_lines(pipeline.queue_reader(flow, to_end=True)), expected)
    us_per_event = {name: 1e6 * cpu / len(counted) for name, cpu in used.items()}
    return Result(us_per_event, peak_mib, code_mib, len(counted) / wall)
