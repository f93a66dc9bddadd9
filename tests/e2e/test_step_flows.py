"""Steps in the configuration, in `oncelog check` and in a running pipeline."""

import json
import re
import subprocess

import pytest

from harness import ROOT
from harness.events import track
from harness.steps import SECRET, check, preview, preview_flows

MISTAKES = {
    "{remove: [source]}": "no step changes fingerprint, source",
    "{rename: {a: timestamp}}": "no step changes",
    "{default: {fingerprint.x: 1}}": "no step changes",
    "{url: {into: receivedAt}}": "no step changes",
    "{join: {into: source}}": "no step changes",
    "{rename: {'a[*].x': y}}": "only within its element",
    "{cast: {a: float}}": "`float` is not one of string, number",
    "{normalize: {a: trim}}": "did you mean normalise?",
    "{keep: a == 1, remove: a}": "already a `keep`",
    "{if: a == 1}": "names no step",
    "{sample: {percent: 101}}": "a number from 0 to 100",
    "{bots: {rate: 10}}": "needs a flow with `from:`",
    "{lookup: {key: a, column: b, into: c}}": "either `file` or `postgres`",
    "{hash: {fields: [a], secret: hunter2}}": "at least 16 bytes",
}


def test_every_mistake_is_reported_with_its_line_and_no_secret(tmp_path):
    text = "- name: f\n  steps:\n" + "".join(f"  - {step}\n" for step in MISTAKES)
    complaint = check(tmp_path, text, status=1).stderr
    for line, message in enumerate(MISTAKES.values(), start=5):
        assert re.search(rf"oncelog.yaml:{line}: .*{re.escape(message)}", complaint), message
    assert "hunter2" not in complaint


@pytest.mark.parametrize(
    "step",
    [{"hash": {"fields": ["properties.id"], "secret": SECRET}}, {"remove": ["properties"]}, {"pick": ["properties.a"]}],
)
def test_a_joins_key_cannot_be_lost_before_it(tmp_path, step):
    join = {"join": {"key": "properties.id", "into": "viewer"}}
    refusal = check(tmp_path, [{"name": "f", "steps": [step, {"truncate_ip": {}}, join]}], status=1).stderr
    assert "the join needs properties.id as it came" in refusal
    check(tmp_path, [{"name": "f", "steps": [join, step]}])
    check(tmp_path, [{"name": "f", "steps": [step, {"rename": {"event": "properties.id"}}, join]}])


def test_a_join_finds_a_whole_number_however_it_is_written(tmp_path):
    join = {"events": ["Row"], "table_key": "properties.id", "key": "properties.id", "value": "event", "into": "row"}
    events = [track(name, properties={"id": key}) for name, key in [("Row", 7.0), ("E", 7), ("E", "7"), ("E", "7.0")]]
    flow = {"name": "f", "events": ["E"], "steps": [{"pick": ["properties.id"]}, {"join": join}]}
    assert [record.get("row") for record in preview_flows(tmp_path, [flow], events).records] == ["Row", "Row", None]


def test_a_preview_goes_through_parents_selection_and_join(tmp_path):
    def profile(title, day):
        return {"type": "identify", "userId": "u", "traits": {"title": title}, "timestamp": f"2026-12-0{day}T00:00:00Z"}

    def view(day, **more):
        return track("Viewed", userId="u", timestamp=f"2026-12-0{day}T12:00:00Z", **more)

    steps = [{"join": {"into": "viewer"}}, {"default": {"viewer.title": "none"}}]
    flows = [
        {"name": "clean", "steps": [{"normalise": {"traits.title": "lower"}}]},
        {"name": "views", "from": "clean", "events": ["Viewed"], "where": "not exists(spam)", "steps": steps},
    ]
    first = view(1)
    events = [first, first, view(3), view(5), view(5, spam=1), profile("CHEF", 4), profile("Cook", 2), {"event": "E"}]
    result = preview_flows(tmp_path, flows, events)
    assert [record["viewer"]["title"] for record in result.records] == ["none", "cook", "chef"]
    assert result.summary == "delivered: 3, not selected: 2, dropped: 1, repeats: 1, dead letters: 1"
    assert result.reasons == ["missing_user"]


def test_sample_events_in_every_usual_form(tmp_path):
    events = [track("A"), track("B")]
    records = preview(tmp_path, [], events).lines
    forms = [
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, events)),
        "\n".join(json.dumps(event, indent=2) for event in events),
        json.dumps(events, indent=2),
        "[" + "\n,".join(map(json.dumps, events)) + "\n]",
        json.dumps({"batch": events}),
        "\n".join(records),
    ]
    for form in forms:
        (tmp_path / "sample.json").write_text(form)
        done = check(tmp_path, [{"name": "f"}], "--flow", "f", "--events", "sample.json", "--source", "app")
        source = "shop" if form is forms[-1] else "app"
        got = [(record["event"], record["source"]) for record in map(json.loads, done.stdout.splitlines())]
        assert got == [("A", source), ("B", source)]
    (tmp_path / "sample.json").write_text(json.dumps(events[0]) + '\n{"event": \n')
    assert "line 2" in check(tmp_path, [{"name": "f"}], "--flow", "f", "--events", "sample.json", status=1).stderr


def test_the_manuals_example_passes_its_tests_and_each_wrong_expectation_fails(tmp_path):
    manual = (ROOT / "docs/steps.md").read_text()
    text = next(block for block in re.findall(r"```yaml\nflows:\n(.*?)```", manual, re.DOTALL) if "tests:" in block)
    assert "Flow tests passed: 2." in check(tmp_path, text).stdout
    for right, wrong, message in [
        ("== 12.5", "== 13", "record 1 does not meet `properties.total == 13"),
        ("dead: [cast_failed]", "dead: []", "expected the dead letters [], but got [cast_failed]"),
        ("expect: []", "expect: [exists(a)]", "expected 1 records, but got 0"),
    ]:
        complaint = check(tmp_path, text.replace(right, wrong), "--flow", "orders", status=1).stderr
        assert message in complaint
        assert "1 of 2 flow tests failed" in complaint


@pytest.mark.parametrize("conceal", [{"hash": {"fields": ["userId"], "secret": SECRET}}, {"remove": "userId"}], ids=min)
def test_on_kafka_no_key_has_the_raw_user_and_drops_and_failures_are_booked(on_kafka, conceal):
    steps = [conceal, {"cast": {"properties.n": "integer"}}, {"keep": "properties.n > 0"}]
    install = on_kafka(flows=[{"name": "all", "steps": steps}]).start()
    sent = install.send([track(userId="ada", anonymousId="anon", properties={"n": n}) for n in ["1", "2", "0", "x"]])
    install.send(sent)
    records = install.delivered()
    assert sorted(record["properties"]["n"] for record in records) == [1, 2]
    command = ["kcat", "-C", "-b", install.kafka.address, "-t", install.topic("queue.all"), "-e", "-q", "-f", "%k\n"]
    keys = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout.split()
    assert set(keys) == {records[0].get("userId", "anon")} != {"ada"}
    assert [(letter["reason"], letter["stage"]) for letter in install.dead_letters()] == [("cast_failed", "flow")]
    (balance,) = (flow for flow in json.loads(install.run("audit", "--json").stdout)["flows"] if flow["flow"] == "all")
    assert (balance["delivered"], balance["dropped"]) == (2, 2)
