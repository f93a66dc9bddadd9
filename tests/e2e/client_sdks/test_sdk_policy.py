"""Both SDKs follow the policy that the catalog holds and access serves."""

import json

import pytest
import yaml

from harness import WRITE_KEY
from harness.client import request
from harness.gate import come_back_later
from harness.sdk import Result, named, numbers
from harness.waiting import wait_until

EVENTS = [{"name": name, "priority": "low"} for name in ("Sampled", "Never", "Delayed")]
NAMES = {"Sampled": {"sample_rate": 0.5}, "Never": {"sample_rate": 0}, "Delayed": {"delay": "1h"}}


@pytest.fixture(autouse=True)
def policy(install, tmp_path):
    file = tmp_path / "catalog.yaml"
    file.write_text(
        yaml.safe_dump({"policy": {"names": NAMES}, "events": [*EVENTS, {"name": "Paid", "priority": "core"}]})
    )
    install.run("catalog", "apply", str(file))
    wait_until(lambda: "delayMs" in request(install.access.http, f"/v1/policy?writeKey={WRITE_KEY}").text, "the policy")


def is_sampled(user):
    fnv = 0x811C9DC5
    for byte in user.encode():
        fnv = (fnv ^ byte) * 0x01000193 % 2**32
    return fnv < 2**31


def check_delay_and_deferral(gate, track):
    """Leaves a delayed event in the queue, and a deferred one."""
    track("Delayed")
    track("Plain")
    wait_until(lambda: "Plain" in gate.stored_names(), "the event behind the delayed one")
    gate.on_upload = lambda upload: upload.forward() if "Paid" in upload.names else come_back_later("deferred", 3600)
    track("Deferred")
    wait_until(lambda: "Deferred" in gate.uploads[-1].names, "the try that is deferred")
    track("Paid")
    wait_until(lambda: "Paid" in gate.stored_names(), "the core event")
    tried = [name for upload in gate.uploads for name in upload.names]
    assert (tried.count("Delayed"), tried.count("Deferred")) == (0, 1)
    gate.on_upload = lambda upload: upload.forward()


def check_arrivals(events, users):
    assert numbers(events, "Sampled") == [n for n, user in enumerate(users) if is_sampled(user)]
    assert {event["context"]["sampleRate"] for event in named(events, "Sampled")} == {0.5}
    assert [len(named(events, name)) for name in ("Never", "Delayed", "Deferred", "Paid")] == [0, 1, 1, 1]
    assert "sampleRate" not in named(events, "Plain")[0]["context"]


USERS = [f"{n} é user" for n in range(40)]


def test_cpp(install, gate, start):
    app = start()
    app.flush()
    results = [app("track_for", user, "Sampled", {"n": n}) for n, user in enumerate(USERS)]
    assert app("stats")["sampled_out"] == results.count(Result.SAMPLED_OUT)
    app.flush()
    check_delay_and_deferral(gate, lambda name: app("track", name))
    app.close()
    app = start(url="http://127.0.0.1:0")
    assert app("track", "Never") == Result.SAMPLED_OUT, "the policy did not outlive the restart"
    app.close()
    start().flush()
    check_arrivals(install.delivered(), USERS)


def test_browser(gate, site, browser):
    site.open()
    site.delivered()
    browser.js(f"""{json.dumps(USERS)}.forEach((device, n) => {{
      localStorage.setItem("oncelog1:device", JSON.stringify(device));
      for (const name of ["Sampled", "Never"]) oncelog.track(name, {{n}});
    }})""")
    site.delivered()
    check_delay_and_deferral(gate, lambda name: browser.js(f"oncelog.track('{name}')"))
    site.open()
    check_arrivals(site.delivered(), USERS)
