"""Drives the two SDKs: an app that links the C++ one, and Chromium."""

import contextlib
import json
import os
import subprocess
from collections.abc import Iterable, Mapping
from enum import IntEnum
from pathlib import Path
from typing import Any, Self

from harness import ROOT
from harness.events import Event
from harness.gate import name_of
from harness.process import Command

LOW, NORMAL, HIGH = range(3)


class Result(IntEnum):
    OK = 0
    SAMPLED_OUT = 1
    OPTED_OUT = 2
    INVALID = 3
    TOO_LARGE = 4
    STORAGE_FAILED = 5


def named(events: Iterable[Event], name: str) -> list[Event]:
    """In the order of their times, since a queue promises none."""
    return sorted((event for event in events if name_of(event) == name), key=lambda event: str(event["timestamp"]))


def numbers(events: Iterable[Event], name: str) -> list[int]:
    return sorted(event["properties"]["n"] for event in named(events, name))


def drops(events: Iterable[Event]) -> dict[str, int]:
    """The sums of the drop reports, by reason."""
    reports = [event["properties"] for event in named(events, "Events Dropped")]
    reasons = {report["reason"] for report in reports}
    return {reason: sum(report["count"] for report in reports if report["reason"] == reason) for reason in reasons}


def place(event: Event) -> tuple[Any, ...]:
    """An event's page, its two referrers and its parameters."""
    return tuple(event["context"]["navigation"].get(name) for name in ("page", "referrer", "referrer2", "params"))


class _Child:
    """A process that answers each line with a line of JSON, and ends with its input."""

    def __init__(self, command: Command, env: Mapping[str, str] = {}) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**os.environ, **env}
        )

    def ask(self, line: bytes) -> Any:
        """None if the process ends instead."""
        assert self.process.stdin
        assert self.process.stdout
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline() or "null")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def close(self) -> None:
        try:
            with contextlib.suppress(ValueError):  # It was closed before.
                self.process.communicate(timeout=60)
        finally:
            self.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class App(_Child):
    """tests/sdk_driver. `app("track", "Clicked", {"n": 1})` makes a call of the C interface."""

    def __init__(self, env: Mapping[str, str] = {}, **options: str | int | Path) -> None:
        super().__init__([ROOT / "build/bin/sdk_driver", *(f"{name}={value}" for name, value in options.items())], env)

    def __call__(self, *words: object) -> Any:
        texts = (word if isinstance(word, str | bytes) else json.dumps(word) for word in words)
        return self.ask(b"\t".join(text.encode() if isinstance(text, str) else text for text in texts))

    def flush(self) -> None:
        assert self("flush", 60_000), "the queue did not empty"


class Browser(_Child):
    """tests/e2e/sdks/browser.js. `browser("await page.reload()")` runs Playwright code, and gives what it returns."""

    def __init__(self) -> None:
        super().__init__(["node", ROOT / "tests/e2e/sdks/browser.js"])

    def __call__(self, code: str) -> Any:
        answer = self.ask(json.dumps(code).encode())
        assert "error" not in answer, answer["error"]
        return answer.get("value")

    def js(self, expression: str, tab: str = "page") -> Any:
        """Evaluates `expression` in a tab."""
        return self(f"return {tab}.evaluate({json.dumps(expression)})")
