"""Prints made-up events for the examples beside it, as JSON Lines. Their times end at the present."""

import argparse
import json
import random
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

TITLES = ["Designer", "Engineer", "Nurse", "Recruiter", "Teacher"]
NOW = datetime.now(UTC)


def call(kind: str, users: int, days: int, **members: object) -> dict[str, object]:
    """By one of that many users, at some time in the last `days`."""
    time = NOW - timedelta(days=days) * random.random()
    user = f"u{random.randrange(users)}"
    return {"type": kind, "messageId": str(uuid.uuid4()), "userId": user, "timestamp": time.isoformat(), **members}


def orders() -> Iterator[dict[str, object]]:
    for _ in range(3000):
        # Shop 9 is not in the table.
        properties = {"shopId": random.randint(1, 9), "total": random.randint(99, 19_999) / 100}
        yield call("track", users=400, days=2, event="Order Completed", properties=properties)


def profiles() -> Iterator[dict[str, object]]:
    for _ in range(3000):
        if random.random() < 0.15:
            yield call("identify", users=100, days=150, traits={"title": random.choice(TITLES)})
        else:
            properties = {"profileId": f"u{random.randrange(10)}"}
            yield call("track", users=100, days=120, event="Profile Viewed", properties=properties)


def main() -> None:
    kinds = {"orders": orders, "profiles": profiles}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=kinds)
    random.seed(1)
    for event in kinds[parser.parse_args().kind]():
        print(json.dumps(event))


if __name__ == "__main__":
    main()
