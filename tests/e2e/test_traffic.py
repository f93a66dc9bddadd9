"""Rate limits, priorities, and what access serves to SDKs."""

import gzip
import json
import subprocess
from email.utils import parsedate_to_datetime
from pathlib import Path

from harness import WRITE_KEY
from harness.client import request
from harness.events import assert_once, track, tracks
from harness.ports import free_address
from harness.waiting import wait_until

POLICY_PATH = f"/v1/policy?writeKey={WRITE_KEY}"
CATALOG = """
policy: {delay: 1m, names: {Scrolled: {sample_rate: 0.1}}}
events:
  - {name: Scrolled, priority: low}
  - {name: Hovered, priority: low}
  - {name: Paid, priority: core}
  - {name: Clicked}
"""
ADVICE = {
    "Scrolled": {"priority": "low", "delayMs": 60_000, "sampleRate": 0.1},
    "Hovered": {"priority": "low", "delayMs": 60_000},
    "Paid": {"priority": "core"},
}


def sources(**limit):
    return [{"name": "shop", "write_keys": [WRITE_KEY], **limit}, {"name": "blog", "write_keys": ["wk_blog"]}]


def apply_catalog(install):
    (install.folder / "catalog.yaml").write_text(CATALOG)
    install.run("catalog", "apply", str(install.folder / "catalog.yaml"))
    wait_until(lambda: request(install.access.http, POLICY_PATH).json().get("events") == ADVICE, "the policy")


def refusal(reply):
    assert reply.status == 429
    assert reply.headers["Retry-After"] == reply.headers["X-RateLimit-Reset"]
    return reply.json()["code"]


def test_a_rate_limit_defers_low_priority_first_and_spares_other_sources(on_embedded):
    install = on_embedded(sources=sources(rate_limit=1, burst=1000)).start()
    apply_catalog(install)
    accepted = install.send(tracks(450, "Scrolled"))
    waiting = tracks(400, "Scrolled")
    assert refusal(reply := install.post(waiting)) == "deferred"
    assert 100 < int(reply.headers["Retry-After"]) <= 350
    accepted += install.send([*tracks(499, "Scrolled"), track("Paid")])
    assert refusal(install.post(tracks(400, "Paid"))) == "rate_limited"
    assert refusal(install.post(tracks(400, "Paid"), f"oncelog-verify-{WRITE_KEY}")) == "rate_limited"
    accepted += install.send(tracks(400, "Scrolled"), "wk_blog")
    assert install.access.metric("oncelog_access_refused_events_total", source="shop", code="deferred") == 400

    install.configure(sources=[*install.settings["sources"], {"name": "new", "write_keys": ["wk_new"]}])
    assert refusal(install.post(waiting)) == "deferred", "a reload does not empty the bucket"
    install.configure(sources=sources())
    accepted += install.send(waiting)
    assert_once(install.delivered(), accepted)


def test_a_stock_sdk_that_is_deferred_loses_nothing(on_embedded):
    install = on_embedded(sources=sources(rate_limit=10, burst=30)).start()
    apply_catalog(install)
    calls = [{"userId": "ada", "event": "Scrolled", "properties": {"number": number}} for number in range(45)]
    job = {"url": f"http://{install.access.http}", "writeKey": WRITE_KEY, "calls": calls, "options": {}}
    subprocess.run(["node", Path(__file__).parent / "sdks/segment_node.js", json.dumps(job)], check=True, timeout=90)
    assert sorted(record["properties"]["number"] for record in install.delivered()) == list(range(45))
    assert install.access.metric("oncelog_access_refused_events_total", code="deferred") > 0


def test_the_policy_and_the_script_can_be_cached_by_any_site(on_embedded):
    install = on_embedded().start()
    address = install.access.http
    assert request(address, "/v1/policy?writeKey=wrong").status == 401
    empty = request(address, POLICY_PATH)
    assert empty.json() == {"version": 1, "refreshSeconds": 30, "events": {}}
    apply_catalog(install)
    assert request(address, POLICY_PATH, headers={"If-None-Match": empty.headers["ETag"]}).status == 200

    for path, caching in ((POLICY_PATH, "no-cache"), ("/oncelog.js", "public, max-age=3600")):
        plain = request(address, path, headers={"Origin": "https://shop.example", "Accept-Encoding": "gzip;q=0"})
        assert plain.headers.get_all("Cache-Control") == [caching]
        assert plain.headers["Access-Control-Allow-Origin"] == "https://shop.example"
        assert "Date" in plain.headers["Access-Control-Expose-Headers"]
        assert parsedate_to_datetime(plain.headers["Date"]).tzinfo
        assert gzip.decompress(request(address, path, headers={"Accept-Encoding": "br, gzip"}).body) == plain.body
        assert request(address, path, headers={"If-None-Match": plain.headers["ETag"]}).status == 304
    assert plain.headers["Content-Type"].startswith("text/javascript")
    assert "/v1/policy" in plain.text


def test_priorities_and_shares_hold_on_a_node_that_starts_without_kafka(on_kafka):
    install = on_kafka(sources=sources(), access={"disk_cap": "1MiB"})
    install.access.start()
    apply_catalog(install)
    install.access.kill()
    reachable = install.settings["kafka"]
    install.configure(kafka={"client": {"bootstrap.servers": free_address()}})
    install.access.start()
    assert request(install.access.http, POLICY_PATH).json()["events"] == ADVICE

    accepted = []
    for name, code in (("Scrolled", "deferred"), ("Clicked", "deferred"), ("Paid", "overloaded")):
        before = len(accepted)
        while (reply := install.post(batch := tracks(50, name))).status == 200:
            accepted += batch
            assert len(accepted) < 10_000
        assert refusal(reply) == code
        assert len(accepted) > before
    accepted += install.send(tracks(100, "Clicked"), "wk_blog")

    install.access.kill()
    install.configure(kafka=reachable)
    assert_once(install.start().delivered(), accepted)
