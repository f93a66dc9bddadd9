"""User agents and bots."""

import gzip
import json
import random
from collections import Counter

import pytest

from harness.events import track
from harness.steps import USER_AGENTS, preview, preview_flows, shared_cases

IPHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_4_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    "Version/17.4 Mobile/15E148 Safari/604.1"
)
GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"

needs_shared = pytest.mark.skipif(not USER_AGENTS.exists(), reason="../shared/data/user-agents is absent")


def visits(agents):
    return [track(context={"userAgent": agent}) for agent in agents]


def test_an_agent_is_described_and_a_crawler_flagged_or_dropped(tmp_path):
    events = visits([IPHONE, GOOGLEBOT, IPHONE, "x" + "é" * 100_000, None])
    records = preview(tmp_path, [{"user_agent": {}}, {"bots": {}}], events).records
    iphone = {
        "browser": {"family": "Mobile Safari", "major": "17", "minor": "4"},
        "os": {"family": "iOS", "major": "17", "minor": "4", "patch": "1"},
        "device": {"family": "iPhone", "brand": "Apple", "model": "iPhone"},
    }
    unknown = {part: {"family": "Other"} for part in iphone}
    assert [record.get("agent") for record in records[2:]] == [iphone, unknown, None]
    assert [record["bot"] for record in records] == [False, True, False, False, False]
    assert (
        "delivered: 4, not selected: 0, dropped: 1" in preview(tmp_path, [{"bots": {"action": "drop"}}], events).summary
    )


@needs_shared
@pytest.mark.parametrize(
    ("file", "part", "members"),
    [
        ("test_ua.yaml.gz", "browser", ["family", "major", "minor", "patch"]),
        ("test_os.yaml", "os", ["family", "major", "minor", "patch", "patch_minor"]),
        ("test_device_subset.yaml.gz", "device", ["family", "brand", "model"]),
    ],
)
def test_uap_cores_own_cases(tmp_path, file, part, members):
    cases = [case for case in shared_cases(file) if case["user_agent_string"]]
    records = preview(tmp_path, [{"user_agent": {}}], visits(case["user_agent_string"] for case in cases)).records
    wrong = [
        (case, record["agent"][part])
        for case, record in zip(cases, records, strict=True)
        if record["agent"][part] != {name.replace("_m", "M"): case[name] for name in members if case[name]}
    ]
    assert wrong == []


@needs_shared
def test_the_crawler_lists_own_examples(tmp_path):
    crawlers = json.loads(gzip.decompress((USER_AGENTS / "crawler-user-agents.json.gz").read_bytes()))
    agents = [agent for crawler in crawlers for agent in crawler["instances"]]
    assert len(agents) > 2000
    assert preview(tmp_path, [{"bots": {"action": "drop"}}], visits(agents)).records == []


def test_the_rate_rule_follows_event_time_in_any_order_and_sees_no_retries(tmp_path):
    def at(user, minute, count):
        return [track(userId=user, timestamp=f"2026-12-01T11:{minute:02}:{n:02}Z") for n in range(count)]

    steady = [event for minute in range(10) for event in at("steady", minute, 5)]
    events = steady * 2 + at("fast", 0, 12) + at("fast", 1, 5)
    random.Random(1).shuffle(events)
    flows = [{"name": "raw"}, {"name": "f", "from": "raw", "steps": [{"bots": {"rate": 5, "per": "1m"}}]}]
    records = preview_flows(tmp_path, flows, events).records
    assert Counter((r["userId"], r["timestamp"][14:16]) for r in records if r["bot"]) == {("fast", "00"): 7}
    assert len(records) == 67
