"""Rates, alerts, VIP tracing, skipping, and the exact path without the two other tiers."""

import base64
import json
import signal
import subprocess
import time

import yaml

from harness.events import assert_once, track, tracks
from harness.install import ALL, json_lines
from harness.monitor import frozen, start_monitored, total, wait_for_monitors
from harness.strategy import Strategy
from harness.waiting import wait_until


def admin_address(node):
    return yaml.safe_load(node.config_file.read_text())["admin"]["grpc"]


def vip_events(install, *user):
    return list(json_lines(install.command("tail", "--vip", *user, "--from-start", "--exit-at-end")))


def test_rates_and_vip_tracing(on_each):
    settings = {"max_names": 10, "max_versions": 10, "names": ["Listed"], "vip": ["ann", "bob"]}
    install = start_monitored(on_each(monitor=settings))
    versioned = [track('Said "hi"\n', context={"app": {"version": f"7.{number % 2}"}}) for number in range(30)]
    install.send([*versioned, track(userId=None)])
    wait_until(lambda: total(install, "events_total") == 30, "the first events")
    install.send([track(f"Invented {n}", context={"app": {"version": f"x{n}"}}) for n in range(500)])
    ann, bob = [track("Listed", userId="ann") for _ in range(3)], [track("Listed", userId=None, anonymousId="bob")]
    install.send([*ann, *bob, track("Listed", userId="anne")])

    wait_until(lambda: total(install, "version_events_total", source="shop") == 535, "all events")
    assert total(install, "events_total", source="shop", event='Said "hi"\n') == 30
    assert total(install, "events_total", event="Listed") == 5
    assert total(install, "events_total", event="other") == 496
    assert total(install, "version_events_total", version="7.1") == 15
    for metric in ("events_total", "version_events_total"):
        assert len(install.node("monitor").samples(f"oncelog_monitor_{metric}")) <= 10

    wait_until(lambda: len(vip_events(install)) == 4, "the VIP events")
    assert_once(vip_events(install), ann + bob)
    assert vip_events(install, "bob") == [
        record for record in install.delivered() if record.get("anonymousId") == "bob"
    ]
    assert "not in monitor.vip" in install.run("tail", "--vip", "anne", status=1).stderr


def test_a_vip_added_by_a_reload_is_watched_live_by_command_and_by_grpc(on_embedded):
    install = start_monitored(on_embedded(monitor={"vip": ["ann"]}))
    node = install.access
    install.send([track(userId="ann"), track(userId="bob")])
    wait_until(lambda: vip_events(install), "the first VIP event")
    install.configure(monitor={"vip": ["ann", "bob"]})
    node.child.send_signal(signal.SIGHUP)
    node.wait_until(lambda: node.log().count("configuration reloaded") == 2, "the signal to reload")

    grpcurl = ["grpcurl", "-plaintext", "-max-time", "30", "-d", '{"vip": true, "user": "bob"}', admin_address(node)]
    with (
        subprocess.Popen([*grpcurl, "oncelog.v1.Admin/Tail"], stdout=subprocess.PIPE, text=True) as call,
        subprocess.Popen(install.command("tail", "--vip", "bob", "--from-start"), stdout=subprocess.PIPE) as tail,
    ):
        try:
            assert call.stdout.readline() == "{\n"
            sent = install.send([track(userId="ann"), track(userId="bob")])[1:]
            assert_once([json.loads(tail.stdout.readline())], sent)
            lines = next(line for line in call.stdout if '"lines"' in line).split('"')[3]
            assert_once([json.loads(base64.b64decode(lines))], sent)
        finally:
            call.kill()
            tail.kill()


def test_an_alert_when_a_name_stops_drops_or_spikes(on_each):
    install = start_monitored(on_each(monitor={"alerts": {"window": "600ms", "min_events": 20}}))
    usual = {"Stops": 20, "Drops": 40, "Spikes": 2}

    def firing(**kinds):
        return all(total(install, "rate_alert", event=name, kind=kind) == 1 for name, kind in kinds.items())

    def keep_sending(counts, done):
        deadline = time.monotonic() + 30
        while not done():
            assert time.monotonic() < deadline
            install.send([event for name, count in counts.items() for event in tracks(count, name)])
            time.sleep(0.04)

    learnt = time.monotonic() + 8
    keep_sending(usual, lambda: total(install, "rate_alert") == 0 and time.monotonic() > learnt)
    keep_sending({"Drops": 2, "Spikes": 60}, lambda: firing(Stops="stop", Drops="drop", Spikes="spike"))
    logged = map(json.loads, install.node("monitor").log().splitlines())
    assert any(line.get("event") == "Stops" and line.get("kind") == "stop" for line in logged)
    keep_sending(usual, lambda: total(install, "rate_alert") == 0)


def test_the_exact_path_needs_neither_tier_and_the_monitor_counts_what_it_skipped(on_kafka):
    settings = {"max_lag": "3s", "vip": ["user-00"], "grey": [{"name": "half", "percent": 50}]}
    install = on_kafka(monitor=settings, flows=[ALL, {"name": "trial", "grey": "half"}])
    strategy = Strategy.beside(install)
    monitor = start_monitored(install).node("monitor")
    strategy.wait_for_nodes(1)
    sent = install.send(tracks(500))

    with frozen(monitor, strategy.node):
        thaw = time.monotonic() + 8  # Past the session timeout, so that the monitor also loses its partitions.
        while time.monotonic() < thaw:
            sent += install.send(tracks(300))
            time.sleep(0.2)
        assert_once(install.delivered(), sent)

    def accounted():
        return total(install, "read_events_total") + total(install, "skipped_events_total") == len(sent)

    wait_until(accounted, "every event to be read or counted as skipped", 20)
    assert total(install, "skipped_events_total") > 0
    wait_for_monitors(install)
    install.settle("trial")

    monitor.kill()
    strategy.node.kill()
    sent += install.send(tracks(500))
    assert_once(install.delivered(), sent)
    install.run("audit")


def test_a_monitor_that_cannot_write_leaves_standalone_well(on_kafka, kafka):
    install = on_kafka(monitor={"vip": ["ann"]})
    kafka.create_topic(install.topic("vip"), 1, {"cleanup.policy": "compact"})
    install.nodes.clear()
    node = install.add("standalone")
    wait_for_monitors(install.start())
    sent = install.send([track(userId="ann")])
    wait_until(lambda: total(install, "unwritten_events_total") == 1, "the failed write")
    assert_once(install.delivered(), sent)
    assert total(install, "events_total") == 1
    assert node.health().status == 200
    assert node.stop() == 0
    assert "cleanup.policy" in node.log()
