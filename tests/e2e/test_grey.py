"""Cohorts, grey flows and the report."""

import json
import subprocess

import pytest
import yaml

from harness.events import assert_once, track
from harness.install import ALL
from harness.monitor import monitors, start_monitored, wait_for_monitors
from harness.waiting import wait_until


def on_version(version, name="Clicked", **members):
    return track(name, context={"app": {"version": version}}, **members)


def with_rules(*rules):
    """The settings for these rules, with a grey flow of the same name on each."""
    flows = [{"name": rule["name"], "grey": rule["name"]} for rule in rules]
    return {"monitor": {"grey": list(rules), "report_window": "3m"}, "flows": [ALL, *flows]}


def report(install, rule):
    return json.loads(install.run("grey", rule, "--json").stdout)


def report_on(install, rule, events):
    def complete():
        found = report(install, rule)
        return found["cohort"]["events"] + found["baseline"]["events"] == events and found

    return wait_until(complete, f"a report on {events} events", 20)


def test_each_kind_of_rule_picks_its_cohort(on_embedded):
    settings = with_rules(
        {"name": "release", "versions": ["7.10.*"]},
        {"name": "newer", "where": 'version(context.app.version) > "7.9.1"'},
        {"name": "staff", "users": ["ann"], "versions": ["7.*"]},
    )
    install = start_monitored(on_embedded(**settings))
    old, new, newest = on_version("7.9.1", userId="ann"), on_version("7.10.2"), on_version("8.0", userId="ann")
    install.send([old, new, newest, track()])
    install.send([new])
    assert_once(install.delivered("release"), [new])
    assert_once(install.delivered("newer"), [new, newest])
    assert_once(install.delivered("staff"), [old])
    assert {"cohorts", "grey.release", "grey.newer", "grey.staff"} <= set(install.run("check").stdout.split())
    assert "release, newer, staff" in install.run("grey", "unknown", status=1).stderr


def test_raising_a_percentage_keeps_its_users_and_a_bad_file_keeps_the_rule(on_embedded):
    install = start_monitored(on_embedded(**with_rules({"name": "ramp", "percent": 5})))

    def send(name):
        install.send([track(name, userId=f"u{number}") for number in range(2000)])

    def users(name):
        return {record["userId"] for record in install.delivered("ramp") if record["event"] == name}

    send("Five")
    five = users("Five")
    install.configure(**with_rules({"name": "ramp", "percent": 20}))
    send("Twenty")
    install.configure(**with_rules({"name": "ramp", "percent": 200}))
    assert install.access.metric("oncelog_config_valid") == 0
    send("Refused")
    wait_until(lambda: install.access.metric("oncelog_monitor_read_events_total") == 6000, "the monitor")
    install.configure(**with_rules({"name": "ramp", "percent": 20}))
    assert 70 < len(five) < 130
    assert 340 < len(users("Twenty")) < 460
    assert five < users("Twenty") == users("Refused")
    assert {row["name"] for row in report_on(install, "ramp", 4000)["names"]} == {"Twenty", "Refused"}


def test_a_broken_release_stands_out_and_its_flow_outlives_any_monitor(on_each):
    install = start_monitored(on_each(**with_rules({"name": "beta", "versions": "2.0"})), copies=2)
    cohort = []

    def visit():
        """200 users on the new release and 800 on the old, which alone completes orders."""
        for start in range(0, 1000, 250):
            users = [(f"u{number}", "1.0" if number % 5 else "2.0") for number in range(start, start + 250)]
            events = [on_version(version, "Viewed", userId=user) for user, version in users]
            cohort.extend(events[::5])
            orders = [on_version("1.0", "Order Completed", userId=user) for user, _ in users[1::5]]
            install.send(events + orders)

    visit()
    report_on(install, "beta", 1200)
    assert_once(install.delivered("beta"), cohort)
    first, *others = monitors(install)
    if others:
        assert first.stop() == 0
    else:
        first.kill()
        first.start()
    wait_for_monitors(install)
    visit()
    assert_once(install.delivered("beta"), cohort)

    found = report_on(install, "beta", 2400)
    assert found["cohort"]["activeUsers"] == pytest.approx(200, rel=0.04)
    assert found["baseline"]["activeUsers"] == pytest.approx(800, rel=0.04)
    orders, views = found["names"]
    assert (orders["name"], orders["verdict"], orders["baselineEvents"]) == ("Order Completed", "STOPPED", 400)
    assert (views["verdict"], views["cohortPerUser"]) == ("UNREMARKABLE", pytest.approx(2, rel=0.04))
    assert install.run("grey", "beta").stdout.splitlines()[7].split()[:2] == ["stopped", "-100%"]
    if not install.kafka:
        address = yaml.safe_load(first.config_file.read_text())["admin"]["grpc"]
        call = ["grpcurl", "-plaintext", "-d", '{"rule": "beta"}', address, "oncelog.v1.Admin/Grey"]
        assert json.loads(subprocess.check_output(call, timeout=30))["names"][0]["verdict"] == "STOPPED"


def test_taking_grey_from_a_flow_gives_it_everybody_from_then_on(on_embedded):
    install = start_monitored(on_embedded(**with_rules({"name": "beta", "users": "ann"}), fanout={"pinned": "Clicked"}))
    before = install.send([track(userId="ann"), track(userId="bob")])
    install.settle()
    install.configure(flows=[ALL, {"name": "beta"}])
    after = install.send([track(userId="ann"), track(userId="bob")])
    assert_once(install.delivered("beta"), before[:1] + after)
    install.run("audit")
