"""Unmodified SDKs deliver each event once, though each is refused once and stored twice."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from segment.analytics import Client

from harness import WRITE_KEY
from harness.proxy import FlakyProxy
from harness.waiting import wait_until

CALLS = [
    {"userId": "ada", "event": f"Step {number % 3}", "properties": {"number": number, "note": "订单 ☕"}}
    for number in range(30)
]


@pytest.fixture
def install(on_each):
    return on_each().start()


@pytest.fixture
def proxy(install):
    with FlakyProxy(install.access.http) as proxy:
        yield proxy


def driver(script, proxy, **options):
    job = {"url": proxy.url, "writeKey": WRITE_KEY, "calls": CALLS, "options": options}
    return ["node", Path(__file__).parent / "sdks" / script, json.dumps(job)]


def assert_each_call_arrived_once(install, proxy):
    records = sorted(install.delivered(), key=lambda record: record["properties"]["number"])
    assert [{name: record[name] for name in CALLS[0]} for record in records] == CALLS
    assert {record["messageId"] for record in records} == proxy.confirmed
    assert all(proxy.stored[record["messageId"]] >= 2 for record in records)
    assert not any("writeKey" in record for record in records)
    assert install.dead_letters() == []


@pytest.mark.parametrize("script", ["segment_node.js", "rudder_node.js"])
def test_node_sdk(install, proxy, script):
    subprocess.run(driver(script, proxy), check=True, timeout=90)
    assert_each_call_arrived_once(install, proxy)


def test_segment_python_sdk(install, proxy):
    errors = []
    client = Client(WRITE_KEY, host=proxy.url, gzip=True, on_error=lambda error, _: errors.append(error))
    for call in CALLS:
        client.track(call["userId"], call["event"], call["properties"])
    client.shutdown()
    assert errors == []
    assert_each_call_arrived_once(install, proxy)


@pytest.mark.parametrize(
    "strategy",
    [{"strategy": "standard"}, {"strategy": "batching", "config": {"size": 10, "timeout": 300}}],
    ids=lambda strategy: strategy["strategy"],
)
def test_segment_browser_sdk_in_chromium(install, proxy, strategy):
    command = driver("segment_browser.js", proxy, chromium=shutil.which("chromium"), deliveryStrategy=strategy)
    with subprocess.Popen(command, stdin=subprocess.PIPE) as browser:
        wait_until(lambda: len(proxy.confirmed) == len(CALLS) or browser.poll(), "the browser's retries", timeout=90)
    assert browser.returncode == 0
    assert_each_call_arrived_once(install, proxy)
