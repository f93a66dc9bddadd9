"""Makes events, and holds what a queue got against what was sent."""

import uuid
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import orjson

type Event = dict[str, Any]

_STAMPS = ("fingerprint", "source", "receivedAt", "originalTimestamp")


def track(name: str = "Clicked", **members: Any) -> Event:
    """A new track call. `members` add to its members, or replace them."""
    message_id = str(uuid.uuid4())
    event = {"type": "track", "event": name, "messageId": message_id, "userId": f"user-{message_id[:2]}"}
    return event | {"timestamp": "2026-12-01T11:00:00.123Z", "properties": {"token": message_id[-6:]}} | members


def tracks(count: int, name: str = "Clicked") -> list[Event]:
    return [track(name) for _ in range(count)]


def as_sent(record: Event) -> Event:
    """A queue record without what oncelog adds to an event that has a `timestamp`."""
    return {name: value for name, value in record.items() if name not in _STAMPS}


def digest(event: Event) -> int:
    """Stands for an event's content, within this process."""
    return hash(orjson.dumps(event, option=orjson.OPT_SORT_KEYS))


def assert_digests_once(records: Iterable[Event], sent: Mapping[str, int]) -> None:
    """Each event arrived once and unchanged, and nothing else did. `sent` has the digest of each `messageId`."""
    copies: Counter[str] = Counter()
    changed = []
    for record in records:
        message_id = record["messageId"]
        copies[message_id] += 1
        if message_id in sent and sent[message_id] != digest(as_sent(record)):
            changed.append(record)
    faults: dict[str, list[Any]] = {
        "lost": [message_id for message_id in sent if message_id not in copies],
        "doubled": [message_id for message_id, count in copies.items() if count > 1],
        "unexpected": [message_id for message_id in copies if message_id not in sent],
        "changed": changed,
    }
    report = [f"{len(found)} {fault}, such as {str(found[0])[:1000]}" for fault, found in faults.items() if found]
    assert not report, f"of {len(sent)} events: " + "; ".join(report)


def assert_once(records: Iterable[Event], sent: Iterable[Event]) -> None:
    assert_digests_once(records, {event["messageId"]: digest(event) for event in sent})
