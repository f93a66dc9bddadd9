"""Names get streams of their own when pinned or busy, and never add topics."""

import subprocess

import orjson

from harness.client import send_lines
from harness.events import assert_digests_once, assert_once, digest, track, tracks
from harness.install import json_lines
from harness.waiting import wait_until

ODD_NAMES = ["../x", "订单 完成", "a.b/c\\d", "*", " ", "line\nbreak", "nul\0", "x" * 1000, "_system", "ingest"]


def names_in_own_streams(install, names):
    """Which of `names` each `event.<n>` topic has carried. A frame's plain header lists its names."""
    topics = sorted(install.kafka.topics(install.topic("event.")))
    contents = [subprocess.check_output(install.kafka.kcat(topic)) for topic in topics]
    return [[name for name in names if name.encode() in content] for content in contents]


def test_pinned_and_busy_names_get_streams_of_their_own_and_lose_nothing(on_kafka):
    names = ["Pinned Name", "Busy Name", "Quiet Name"]
    flows = [{"name": "all", "events": ["*"]}, {"name": "busy", "events": ["Busy Name"]}]
    fanout = {"own_streams": 3, "pinned": ["Pinned Name"], "promote_rate": 50, "promote_window": "1s"}
    install = on_kafka(flows=flows, fanout=fanout).start()
    others, busy = install.send([track("Pinned Name"), track("Quiet Name")]), []

    def send_more_until_promoted():
        for _ in range(20):
            busy.extend(install.send(tracks(50, "Busy Name")))
        others.extend(install.send([track("Pinned Name"), track("Quiet Name")]))
        return ["Busy Name"] in names_in_own_streams(install, names)

    wait_until(send_more_until_promoted, "the busy name's promotion")
    install.send(busy[:500])  # These went through a pool the first time.
    assert_once(install.delivered("busy"), busy)
    assert_once(install.delivered("all"), busy + others)
    assert sorted(names_in_own_streams(install, names)) == [[], ["Busy Name"], ["Pinned Name"]]


def test_odd_names_are_only_text(on_each):
    flows = [{"name": "all", "events": ["*"]}, {"name": "odd", "events": ["../x", "订单 *"]}]
    install = on_each(flows=flows, fanout={"pinned": ODD_NAMES[:2]}).start()
    sent = install.send([track(name) for name in ODD_NAMES])
    assert_once(install.delivered("all"), sent)
    assert_once(install.delivered("odd"), sent[:2])


def test_a_million_names_add_no_topic_and_lose_nothing(on_kafka):
    install = on_kafka(fanout={"promote_rate": 1, "promote_window": "1s"}, commit_interval="250ms").start()
    install.settle()
    topics, expected = install.kafka.topics(install.prefix), {}

    def lines():
        for number in range(1_000_000):
            event = {"type": "track", "event": f"Name {number}", "messageId": str(number), "userId": "ada"}
            event["timestamp"] = "2026-12-01T11:00:00.123Z"
            expected[event["messageId"]] = digest(event)
            yield orjson.dumps(event)

    send_lines(install.access.http, lines(), connections=8)
    install.settle(timeout=120)
    assert_digests_once(json_lines(install.queue_reader("all", to_end=True)), expected)
    assert install.kafka.topics(install.prefix) == topics
