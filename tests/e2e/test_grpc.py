"""The gRPC ingest service, through grpcurl, which learns the schema by reflection."""

import base64
import json
import subprocess

import pytest

from harness import WRITE_KEY
from harness.events import assert_once, track, tracks


@pytest.fixture
def install(on_embedded):
    return on_embedded().start()


def grpcurl(address, method, *requests):
    data = ["-d", "@"] if requests else []
    command = ["grpcurl", "-plaintext", "-emit-defaults", *data, address, method]
    return subprocess.run(command, input="".join(map(json.dumps, requests)), capture_output=True, text=True, timeout=30)


def responses(call):
    assert call.returncode == 0, call.stderr
    return json.loads("[" + call.stdout.replace("}\n{", "},{") + "]")


def send_request(events, write_key=WRITE_KEY):
    return {"writeKey": write_key, "events": [base64.b64encode(json.dumps(e).encode()).decode() for e in events]}


def test_send_has_a_result_for_each_event(install):
    first, bad, last = track(), track(userId=None), track()
    [response] = responses(grpcurl(install.access.grpc, "oncelog.v1.Ingest/Send", send_request([first, bad, last])))
    install.send([first])  # A retry may come by the other protocol.

    records, [letter] = install.delivered(), install.dead_letters()
    assert_once(records, [first, last])
    fingerprints = {record["messageId"]: record["fingerprint"] for record in records}
    assert response["results"] == [
        {"fingerprint": fingerprints[first["messageId"]], "dead_letter_reason": ""},
        {"fingerprint": letter["fingerprint"], "dead_letter_reason": "missing_user"},
        {"fingerprint": fingerprints[last["messageId"]], "dead_letter_reason": ""},
    ]


def test_a_stream_is_answered_in_order(install):
    batches = [tracks(size) for size in range(1, 41)]
    call = grpcurl(install.access.grpc, "oncelog.v1.Ingest/SendStream", *map(send_request, batches + batches[:5]))
    assert [len(response["results"]) for response in responses(call)] == [*range(1, 41), *range(1, 6)]
    assert_once(install.delivered(), [event for batch in batches for event in batch])


def test_an_unknown_key_is_refused(install):
    call = grpcurl(install.access.grpc, "oncelog.v1.Ingest/Send", send_request(tracks(1), "unknown"))
    assert "Unauthenticated" in call.stderr
    assert install.delivered() == []


def test_health_and_reflection(install):
    assert "oncelog.v1.Ingest" in grpcurl(install.access.grpc, "list").stdout.split()
    assert responses(grpcurl(install.access.grpc, "grpc.health.v1.Health/Check")) == [{"status": "SERVING"}]
