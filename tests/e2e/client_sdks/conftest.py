"""The fixtures that the tests of the two SDKs share."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import WRITE_KEY
from harness.fixtures import MakeInstall
from harness.gate import Gate
from harness.install import Install
from harness.sdk import App, Browser
from harness.site import Site


@pytest.fixture
def install(on_embedded: MakeInstall) -> Install:
    return on_embedded(access={"limits": {"body_bytes": "256KiB", "event_bytes": "128KiB"}}).start()


@pytest.fixture
def gate(install: Install) -> Iterator[Gate]:
    with Gate(install.access.http) as gate:
        yield gate


@pytest.fixture
def start(gate: Gate, tmp_path: Path) -> Iterator[Callable[..., App]]:
    """Starts the C++ app on the test's one folder."""
    usual = {"url": gate.url, "write_key": WRITE_KEY, "folder": tmp_path / "app"}
    quick = {"flush_interval_ms": 20, "max_backoff_ms": 50}
    with ExitStack() as apps:
        yield lambda **options: apps.enter_context(App(**usual | quick | options))


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    with Browser() as browser:
        yield browser


@pytest.fixture
def site(install: Install, gate: Gate, browser: Browser) -> Iterator[Site]:
    """With a `context` and a `page` of its own in the browser."""
    browser("context = await (await browser()).newContext(); page = await context.newPage()")
    with Gate(install.access.http) as host:
        yield Site(install, gate, host, browser)
        browser("await context.close()")
