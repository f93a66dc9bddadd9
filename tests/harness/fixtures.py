"""The pytest plug-in that every suite shares."""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from harness.install import Install
from harness.kafka import ADDRESS_VARIABLE, Broker, Cluster
from harness.node import Settings, merged

type MakeInstall = Callable[..., Install]

# Few topics and short waits. They change how soon things happen, not what happens.
QUICK: Settings = {"commit_interval": "20ms", "watermark_interval": "200ms", "fanout": {"pools": 2, "own_streams": 2}}
_LOG_LINES = 40


@pytest.fixture(scope="session")
def kafka(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    """The broker that tests share: the one in ONCELOG_TEST_KAFKA, or else a new one."""
    if address := os.environ.get(ADDRESS_VARIABLE):
        yield Cluster(address)
    else:
        with Broker(tmp_path_factory.mktemp("kafka")) as broker:
            yield broker.cluster


@pytest.fixture
def on_cluster(tmp_path: Path) -> Iterator[MakeInstall]:
    """Makes an install, not yet started, from a cluster (None: the embedded log) and configuration keys."""
    with ExitStack() as installs:
        yield lambda cluster, **settings: installs.enter_context(Install(tmp_path, cluster, merged(QUICK, settings)))


@pytest.fixture
def on_embedded(on_cluster: MakeInstall) -> MakeInstall:
    return lambda **settings: on_cluster(None, **settings)


@pytest.fixture
def on_kafka(on_cluster: MakeInstall, kafka: Cluster) -> MakeInstall:
    return lambda **settings: on_cluster(kafka, **settings)


@pytest.fixture(params=["embedded", "kafka"])
def on_each(request: pytest.FixtureRequest) -> Any:
    """Runs the test once on each back end."""
    return request.getfixturevalue(f"on_{request.param}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Function) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Adds the end of each process's log to the report of a failure."""
    report = yield
    folder = item.funcargs.get("tmp_path")
    if report.failed and isinstance(folder, Path):
        for log in sorted(folder.glob("*/oncelog.log")):
            lines = log.read_text(errors="replace").splitlines()
            report.sections.append((f"log of {log.parent.name}", "\n".join(lines[-_LOG_LINES:])))
    return report
