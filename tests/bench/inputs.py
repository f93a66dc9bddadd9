"""Kinds of traffic that nothing was tuned to, each made from the usual events."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import orjson

from harness.events import Event

CHINESE = "这件商品的质量很好发货速度也快客服态度热情包装完整下次还会再来购买推荐给大家"


@dataclass
class Input:
    name: str
    change: Callable[[int, Event], Event] = lambda _, event: event
    volume: float = 1
    copies: int = 1

    def distinct(self, events: list[Event]) -> int:
        return int(len(events) * self.volume)

    def lines(self, events: list[Event]) -> Iterator[bytes]:
        """Past the end of `events`, they come round again under new ids."""
        count = self.distinct(events)
        lines = [orjson.dumps(self.change(number, event)) for number, event in enumerate(events[:count])]
        for turn, _ in itertools.product(range(count // len(lines)), range(self.copies)):
            yield from (line.replace(b'"messageId":"', b'"messageId":"%d' % turn) for line in lines)


def tiny(number: int, _: Event) -> Event:
    return {"type": "track", "event": "e", "userId": "u", "messageId": str(number)}


def large(number: int, event: Event) -> Event:
    items = [
        {"sku": f"{number * 7919 + place * 104729:x}", "rank": place, "seen": place % 3 == 0} for place in range(680)
    ]
    return event | {"properties": {"items": items}}


def chinese(number: int, event: Event) -> Event:
    review = "".join(CHINESE[hash((number, place)) % len(CHINESE)] for place in range(40))
    return event | {"event": f"浏览商品{number % 200}", "properties": {"评价": review}}


INPUTS = [
    Input("usual"),
    Input("tiny", tiny),
    Input("30 KB", large, volume=0.02),
    Input("Chinese text", chinese),
    Input("one hot user", lambda _, event: event | {"userId": "hot"}),
    Input("half are duplicates", volume=0.5, copies=2),
    Input("ten times the volume", volume=10),
]
