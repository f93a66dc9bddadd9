"""A bad event is listed once, with its reason, and its neighbours go on."""

import json
import secrets

import orjson
import pytest

from harness.client import basic_auth, batch_body, request
from harness.events import assert_once, track, tracks


def post_raw(install, events):
    assert request(install.access.http, "/v1/batch", batch_body(events), basic_auth()).status == 200


def without(event, member):
    return {name: value for name, value in event.items() if name != member}


def of_size(size):
    """An event of exactly that many bytes, which do not compress well."""
    event = track(properties={"padding": ""})
    event["properties"]["padding"] = secrets.token_hex(size)[: size - len(orjson.dumps(event))]
    return event


def test_bad_events_that_are_retried_are_listed_once(on_each):
    install = on_each().start()
    bad = {
        "missing_user": without(track(), "userId"),
        "missing_name": without(track(), "event"),
        "unknown_type": track(type="teleport"),
        "too_deep": track(properties=json.loads('{"a":' * 100 + "1" + "}" * 100)),
    }
    good = tracks(len(bad))
    batch = [event for pair in zip(bad.values(), good, strict=True) for event in pair]
    for _ in range(3):
        install.send(batch)

    assert_once(install.delivered(), good)
    letters = install.dead_letters()
    assert len(letters) == len(bad)
    listed = {letter["reason"]: letter["event"] for letter in letters}
    listed["too_deep"]["properties"] = json.loads(listed["too_deep"]["properties"])  # It is kept as its text.
    assert listed == bad
    for letter in letters:
        assert (letter["stage"], letter["flow"], letter["source"]) == ("access", None, "shop")
        assert letter.keys() >= {"fingerprint", "receivedAt"}


def test_a_lone_surrogate_and_bare_nan_are_mended_and_delivered(on_embedded):
    install = on_embedded().start()
    event = track(properties={"cut": "a\ud83d", "ratio": float("nan"), "top": float("inf"), "text": "NaN"})
    post_raw(install, [json.dumps(event).encode()])
    mended = {"cut": "a\ufffd", "ratio": None, "top": None, "text": "NaN"}
    assert_once(install.delivered(), [event | {"properties": mended}])


@pytest.mark.parametrize("limit", [1 << 20, 3 << 20], ids=["default", "largest"])
def test_the_event_size_limit_is_exact(on_each, limit):
    install = on_each(access={"limits": {"event_bytes": limit}}).start()
    under, at, over, neighbour = of_size(limit - 1), of_size(limit), of_size(limit + 1), track()
    install.send([under, over, at, neighbour])
    assert_once(install.delivered(), [under, at, neighbour])
    [letter] = install.dead_letters()
    assert letter["reason"] == "too_large"
    assert letter["event"] == over


def test_a_dead_letter_too_big_for_a_record_is_cut_and_marked(on_each):
    install = on_each().start()
    huge, neighbour = of_size(6 << 20), track()
    install.send([huge, neighbour])
    assert_once(install.delivered(), [neighbour])
    [letter] = install.dead_letters()
    assert letter["cut"] is True
    assert huge["messageId"] in letter["event"]
