"""Lifelike traffic: events of about 565 bytes each, with 200 names that are Zipf-distributed."""

import itertools
import random
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field

import orjson

from harness.events import Event, digest

_SOME = "event_2"
FLOWS = [{"name": "all", "events": ["*"]}, {"name": "some", "events": [f"{_SOME}*"]}]


def shop_events(seed: int = 1) -> Iterator[Event]:
    """Distinct events without end, the same for the same seed."""
    rng = random.Random(seed)

    def new_id() -> str:
        return str(uuid.UUID(int=rng.getrandbits(128)))

    names = [f"event_{i}" for i in range(200)]
    weights = list(itertools.accumulate(1 / (i + 1) for i in range(200)))
    users = [(new_id(), f"u{rng.randrange(10**8)}") for _ in range(50_000)]
    agents = [
        f"Mozilla/5.0 (Linux; Android {android}; SM-G{rng.randrange(900, 999)}B) AppleWebKit/537.36 "
        f"(KHTML, like Gecko) Chrome/{chrome}.0.{rng.randrange(9999)}.0 Mobile Safari/537.36"
        for android in range(9, 15)
        for chrome in range(110, 130)
    ]
    while True:
        anonymous_id, user_id = rng.choice(users)
        item = rng.randrange(10**6)
        yield {
            "type": "track",
            "event": rng.choices(names, cum_weights=weights)[0],
            "messageId": new_id(),
            "anonymousId": anonymous_id,
            "userId": user_id,
            "timestamp": f"2026-12-01T11:{rng.randrange(60):02}:{rng.randrange(60):02}.{rng.randrange(1000):03}Z",
            "properties": {
                "item_id": item,
                "shop_id": rng.randrange(10**4),
                "price": rng.randrange(10**5) / 100,
                "position": rng.randrange(50),
            },
            "context": {
                "userAgent": rng.choice(agents),
                "locale": "zh-CN",
                "app": {"name": "shop", "version": f"7.{rng.randrange(9)}.0"},
                "page": {"path": f"/item/{item}"},
                "library": {"name": "analytics-node", "version": "3.1.0"},
            },
        }


@dataclass
class Traffic:
    """What to send, and the digest by `messageId` of what each flow of FLOWS must then hold."""

    lines: list[bytes] = field(default_factory=list)
    expected: dict[str, dict[str, int]] = field(default_factory=lambda: {"all": {}, "some": {}})


def make_traffic(events: int, resend_every: int) -> Traffic:
    """That many distinct events, with a random earlier one sent again after every `resend_every`."""
    rng, traffic = random.Random(2), Traffic()
    for number, event in enumerate(itertools.islice(shop_events(), events), start=1):
        # orjson's own buffer is twice the size of the line.
        traffic.lines.append(bytes(memoryview(orjson.dumps(event))))
        traffic.expected["all"][event["messageId"]] = content = digest(event)
        if event["event"].startswith(_SOME):
            traffic.expected["some"][event["messageId"]] = content
        if number % resend_every == 0:
            traffic.lines.append(rng.choice(traffic.lines))
    return traffic
