"""Recorded request bodies give the right records."""

import gzip
import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from harness import ROOT
from harness.client import basic_auth, request

RECORDED = ROOT.parent / "shared/samples/tracking"
GO_FIXTURES = ROOT.parent / "shared/data/tracking-api"
RETRY = "04-segment-node-retry.json"


def post_file(install, file):
    """Posts a body with the headers that its SDK used. Returns the body, parsed."""
    body, zipped = file.read_bytes(), file.suffix == ".gz"
    labels = {"Content-Encoding": "gzip", "Content-Type": "application/x-www-form-urlencoded"}
    headers = labels if zipped else {"Content-Type": "application/json"}
    reply = request(install.access.http, "/v1/batch", body, basic_auth() | headers)
    assert (reply.status, reply.body) == (200, b'{"success":true}')
    return json.loads(gzip.decompress(body) if zipped else body)


def parse_time(text):
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def expected_time(event, sent_at, received_at):
    if "timestamp" in event and "originalTimestamp" in event:
        return parse_time(event["timestamp"])
    own, lag = parse_time(event.get("timestamp") or event["originalTimestamp"]), received_at - parse_time(sent_at)
    return own if -timedelta(minutes=1) <= lag <= timedelta(days=28) else own + lag


def identity(event):
    return event["messageId"], event.get("userId"), event["type"], event.get("event")


@pytest.mark.skipif(not RECORDED.is_dir(), reason="the recorded bodies are not beside the repository")
def test_recorded_node_bodies(on_each):
    install, started = on_each().start(), datetime.now(UTC) - timedelta(seconds=1)
    bodies = {file.name: post_file(install, file) for file in sorted(RECORDED.glob("*.json*"))}
    del bodies[RETRY]
    # Two SDKs sent the same order, under one caller-set id: the second is a repeat.
    candidates = {}
    for body in bodies.values():
        for event in body["batch"]:
            candidates.setdefault(identity(event), []).append((event, body["sentAt"]))

    records = install.delivered()
    assert sorted(map(identity, records), key=str) == sorted(candidates, key=str)
    assert len({record["fingerprint"] for record in records}) == len(records)
    for record in records:
        [(event, sent_at)] = [
            (event, sent_at)
            for event, sent_at in candidates[identity(record)]
            if event["context"]["library"] == record["context"]["library"]
        ]
        if "cut" in event.get("properties", {}):
            event["properties"]["cut"] = "\ufffd"
        received_at = parse_time(record.pop("receivedAt"))
        assert started <= received_at <= datetime.now(UTC)
        assert parse_time(record.pop("timestamp")) == expected_time(event, sent_at, received_at)
        assert re.fullmatch("[0-9a-f]{32}", record.pop("fingerprint"))
        own_time = event.pop("timestamp", None)
        assert record == {"source": "shop", "originalTimestamp": own_time} | event
    assert install.dead_letters() == []


@pytest.mark.skipif(not GO_FIXTURES.is_dir(), reason="the Go SDK's fixtures are not beside the repository")
def test_go_fixtures_that_share_one_message_id(on_embedded):
    install = on_embedded().start()
    bodies = [post_file(install, file) for file in sorted(GO_FIXTURES.glob("*.json"))]
    records = install.delivered()
    sent = {identity(event) for body in bodies for event in body["batch"]}
    assert sorted(map(identity, records), key=str) == sorted(sent, key=str)
    assert all(record["context"]["library"]["name"] == "analytics-go" for record in records)
