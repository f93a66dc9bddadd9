"""Events are numbered, and their content follows from the number, so that nothing sent has to be kept."""

import re
from enum import IntEnum
from typing import Any

from harness.client import batch_body

BATCH = 100

# By an event's place in its batch. The first two names are busy enough to get streams of their own.
_NAMES = [b"Viewed"] * 50 + [b"Clicked"] * 25 + [b"Rare %d" % i for i in range(20)] + [b"Order Paid"] * 5
FLOWS: list[dict[str, Any]] = [
    {"name": "all", "events": ["*"], "partitions": 4},
    {"name": "orders", "events": ["Order *"], "partitions": 2},
]
SELECTED = {"all": [True] * BATCH, "orders": [name.startswith(b"Order ") for name in _NAMES]}

_OWN_MEMBERS = b'{"messageId":"%010d","event":"%s","userId":"u%d","properties":{"token":"%x"},"type":"track",'
_NUMBER = slice(len(b'{"messageId":"'), len(b'{"messageId":"') + 10)
_STAMPS = re.compile(
    rb'"originalTimestamp":("[^"]+"),"fingerprint":"[0-9a-f]{32}","source":"shop","receivedAt":"[^"]+","timestamp":\1}\n'
)


class Answer(IntEnum):
    """What the sender of a batch knows."""

    UNKNOWN = 0
    ACKNOWLEDGED = 1
    REFUSED = 2


def _own_members(number: int) -> bytes:
    return _OWN_MEMBERS % (number, _NAMES[number % BATCH], number % 9973, number * 2654435761 & 0xFFFFFFFF)


def _time(number: int) -> bytes:
    """In one of three hours, so that each flush of the archive has several files."""
    return b'"2026-12-01T%02d:00:00.%03dZ"' % (11 + number % 3, number % 1000)


def event(number: int) -> bytes:
    return _own_members(number) + b'"timestamp":' + _time(number) + b"}"


def body_of(batch: int) -> bytes:
    return batch_body(map(event, range(batch * BATCH, (batch + 1) * BATCH)))


def number_of(record: bytes) -> int:
    """Raises ValueError if the record does not begin as these events do."""
    return int(record[_NUMBER])


def is_unchanged(line: bytes, number: int) -> bool:
    """Whether a queue's line is that event, byte for byte, with only what oncelog says that it adds."""
    members = _own_members(number)
    stamps = _STAMPS.fullmatch(line, len(members))
    return stamps is not None and line.startswith(members) and stamps[1] == _time(number)
