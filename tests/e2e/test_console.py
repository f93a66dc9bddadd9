"""The console: its page in Chromium, and the API under it."""

import json
import random
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

import orjson

from harness import WRITE_KEY
from harness.client import request
from harness.events import track, tracks
from harness.monitor import start_monitored
from harness.waiting import wait_until

TOKEN, READ_TOKEN = "edit-token-0123456789", "read-token-0123456789"
TOKENS = {"token": TOKEN, "read_token": READ_TOKEN}
MARKUP = "<img id=planted src=x onerror=alert(1)>"
SHOP = {"name": "shop", "write_keys": [WRITE_KEY]}


def in_chromium(script, install, **options):
    options |= {"chromium": shutil.which("chromium"), "access": f"http://{install.access.http}"}
    job = {"url": f"http://{install.node('console').admin}", "writeKey": WRITE_KEY, "options": options}
    subprocess.run(["node", Path(__file__).parent / "sdks/console" / script, json.dumps(job)], check=True, timeout=300)


def call(install, path, method="GET", body=None, token=TOKEN, **query):
    target = f"/v1/console/{path}?{urlencode(query)}"
    headers = {"Authorization": f"Bearer {token}"}
    return request(install.node("console").admin, target, body and orjson.dumps(body), headers, method=method)


def ask(install, path, **query):
    reply = call(install, path, **query)
    assert reply.status == 200, reply.text
    return reply.json()


def trace(install, event, **query):
    def ended():
        answer = ask(install, "trace", messageId=event["messageId"], **query)
        return not answer["running"] and answer

    answer = wait_until(ended, "the trace", 120)
    return answer["whole"], {found["stream"].split(".")[0] for found in answer["streams"]}


def test_from_the_first_event_to_a_replay_and_a_balanced_audit(on_embedded):
    install = on_embedded(sources=[SHOP | {"violations": "dead_letter"}]).start()
    in_chromium("walk_through.js", install)

    delivered = [record["properties"]["total"] for record in install.delivered()]
    assert sorted(set(delivered), key=str) == [42.5, MARKUP]
    install.run("audit")


def test_a_console_of_its_own_learns_everything_from_kafka(on_kafka):
    install = on_kafka()
    install.add("console", admin=TOKENS)
    paid, _ = install.start().send([track("Paid"), {"type": "page", "messageId": "nobody's"}])
    assert call(install, "definition", "PUT", {"name": "Paid", "owner": "checkout"}).status == 200
    install.settle()
    wait_until(lambda: not ask(install, "names")["lookingBack"], "the look back")

    assert [event["messageId"] for event in ask(install, "events", name="Paid")["events"]] == [paid["messageId"]]
    assert [(row["owner"], row["events"]) for row in ask(install, "names")["names"]] == [("checkout", 1)]
    wait_until(lambda: [source["accepted"] for source in ask(install, "pipeline")["sources"]] == [2], "the pipeline")
    assert [group["reason"] for group in ask(install, "letters")["groups"]] == ["missing_user"]
    wait_until(lambda: {flow["unexplained"] for flow in ask(install, "audit")["flows"]} == {0}, "the audit")
    assert "queue" in trace(install, paid)[1]


def test_every_view_shows_event_text_as_text_and_a_read_token_only_looks(on_embedded):
    install = on_embedded(
        admin=TOKENS,
        monitor={"grey": [{"name": "next", "users": [MARKUP]}]},
        aggregates=[{"name": "visits", "flow": "all", "by": ["event"], "window": "hour", "values": {"pv": "count"}}],
    )
    start_monitored(install)
    now = datetime.now(UTC)
    install.send([track("Plain", timestamp=(now - timedelta(hours=hours)).isoformat()) for hours in range(3)])
    properties = {MARKUP: MARKUP, "id": 2**53 + 1}
    install.send([track(MARKUP, userId=MARKUP, messageId=MARKUP, timestamp=now.isoformat(), properties=properties)])
    install.settle()

    in_chromium("views.js", install, token=TOKEN, readToken=READ_TOKEN)

    def told_to_sdks():
        return request(install.access.http, f"/v1/policy?writeKey={WRITE_KEY}").json()["events"].get(MARKUP, {})

    wait_until(lambda: told_to_sdks().get("sampleRate") == 0.07, "the policy to reach access")
    assert ask(install, "policy")["low"]["delayMs"] == 90_000
    for method, path in [
        ("GET", "keys"),
        ("PUT", "definition"),
        ("DELETE", "definition"),
        ("PUT", "policy"),
        ("POST", "replay"),
    ]:
        assert call(install, path, method, token=READ_TOKEN).status == 403
    for path in ["install", "pipeline", "audit", "events", "names", "definition", "letters", "trace", "grey"]:
        assert call(install, path, token="wrong").status == 401
        assert WRITE_KEY not in call(install, path, token=READ_TOKEN).text


def test_other_sites_are_kept_out_with_no_token_set(on_embedded):
    in_chromium("other_site.js", on_embedded().start())


def test_ten_thousand_names_sent_before_it_was_opened_are_listed(on_embedded):
    install = on_embedded()
    install.start().send([track("Rare", properties={"sku": "a", "gift": True}), track("Rare", properties={"sku": "b"})])
    for start in range(0, 10_000, 100):
        install.send([track(f"Name {number}") for number in range(start, start + 100)])
    install.settle()

    wait_until(lambda: not ask(install, "names")["lookingBack"], "the look back")
    listed = ask(install, "names", show="unregistered")
    assert listed["counts"]["unregistered"] == 10_001
    assert (listed["names"][0]["name"], listed["names"][0]["events"], len(listed["names"])) == ("Rare", 2, 50)
    assert len(ask(install, "names", offset=10_000)["names"]) == 1
    assert ask(install, "names", search="name 999")["counts"]["all"] == 11
    schema = json.loads(ask(install, "inferred", name="Rare")["schema"])
    assert (schema["required"], set(schema["properties"])) == (["sku"], {"sku", "gift"})

    assert call(install, "definition", "PUT", {"name": "Rare", "schema": schema}).status == 200
    assert call(install, "definition", "PUT", {"name": "Rare", "owner": "a second editor"}).status == 409
    assert [row["name"] for row in ask(install, "names", show="registered")["names"]] == ["Rare"]
    assert call(install, "definition", "DELETE", name="Rare", revision=1, force="true").status == 200
    assert ask(install, "names")["counts"]["registered"] == 0


def test_the_debugger_filters_and_goes_on_from_its_cursor(on_embedded):
    install = on_embedded(sources=[SHOP, {"name": "app", "write_keys": ["wk_app"]}]).start()
    install.send([track("Order Paid", userId="ada", messageId="1"), track("Viewed", userId="ada", messageId="2")])
    install.send([track("Order Sent", userId="bob", messageId="3")], "wk_app")
    install.settle()

    def shown(**query):
        return "".join(sorted(event["messageId"] for event in ask(install, "events", **query)["events"]))

    assert [shown(), shown(source="app"), shown(name="order"), shown(name="*Paid"), shown(user="ada")] == [
        "123",
        "3",
        "13",
        "1",
        "12",
    ]
    cursor = ask(install, "events")["cursor"]
    install.send([track(messageId="4")])
    install.settle()
    page = ask(install, "events", cursor=cursor)
    assert (shown(cursor=cursor), page["more"], shown(cursor=page["cursor"])) == ("4", False, "")

    install.send(tracks(150))
    install.settle()
    flood = ask(install, "events", cursor=page["cursor"])
    assert (len(flood["events"]), flood["more"]) == (100, True)

    for path, query in [
        ("events", {"cursor": "1"}),
        ("names", {"offset": "-1"}),
        ("names", {"show": "x"}),
        ("trace", {}),
    ]:
        assert call(install, path, **query).status == 400
    assert call(install, "replay", "POST", raeson="too_late").status == 400
    assert call(install, "definition", "PUT", {"name": "A", "schema": {"type": 7}}).status == 400
    install.stop()


def test_a_big_log_is_counted_exactly_and_traced_from_its_recent_end(on_embedded):
    install = on_embedded()
    [old] = install.start().send([track("Old", userId="ada")])
    noise = random.Random(1)
    for _ in range(50):  # Even compressed, more than the debugger holds, or than one step back may read.
        install.send(
            [track("Big", userId="ada", properties={"noise": noise.randbytes(450_000).hex()}) for _ in range(3)]
        )
    install.send([track("Small", userId="ada") for _ in range(300)])
    install.settle()
    since = datetime.now(UTC).isoformat()
    [new] = install.send([track("New", userId="ada")])
    install.settle()

    wait_until(lambda: not ask(install, "names")["lookingBack"], "the look back")
    counts = {row["name"]: row["events"] for row in ask(install, "names")["names"]}
    assert counts == {"Old": 1, "Big": 150, "Small": 300, "New": 1}
    forgotten = ask(install, "events", name="Old")
    assert (forgotten["events"], forgotten["more"]) == ([], True)

    assert trace(install, new, since=since) == (False, {"ingest", "pool", "staged", "queue"})
    assert "queue" not in trace(install, old, since=since)[1]
    assert trace(install, old) == (True, {"ingest", "pool", "staged", "queue"})
