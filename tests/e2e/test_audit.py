"""`oncelog audit` accounts for every event, and says so when it cannot."""

import json
from datetime import datetime

import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from harness.events import assert_once, track, tracks
from harness.install import ALL
from harness.ports import free_address
from harness.waiting import wait_until

ORDERS = {"name": "orders", "events": ["Order *"]}


def audit(install, *options, status=0):
    return json.loads(install.run("audit", "--json", *options, status=status).stdout)


def terms(report, flow):
    """Those that are not zero."""
    [balance] = [one for one in report["flows"] if one["flow"] == flow]
    return {term: int(count) for term, count in balance.items() if term != "flow" and int(count)}


def restarted_fanout(install):
    """Once it has audited. A running one may be resting, for ten times as long as its last audit took."""
    install.stop("fanout")
    fanout = install.node("fanout")
    fanout.override(install.settings, audit_interval="100ms")
    fanout.start()
    fanout.wait_until(lambda: fanout.samples("oncelog_audit_timestamp_seconds"), "its first audit")
    return fanout


def minute_of(time):
    return datetime.fromisoformat(time).replace(second=0, microsecond=0)


def test_the_balance_as_text_json_and_metrics(on_each):
    install = on_each(flows=[ALL, ORDERS]).start()
    clicks, orders = install.send(tracks(70)), install.send(tracks(30, "Order Paid"))
    install.send(clicks[:7] + orders[:4])
    install.send([track(userId=None), track(type="nonsense")])
    install.settle()

    report = install.complete_audit()
    assert report["status"] == "balanced"
    assert terms(report, "all") == {"accepted": 113, "delivered": 100, "duplicates": 11, "deadLetters": 2}
    narrow = {"accepted": 113, "delivered": 30, "duplicates": 4, "notSelected": 77, "deadLetters": 2}
    assert terms(report, "orders") == narrow

    text = wait_until(lambda: "incomplete" not in (one := install.run("audit").stdout) and one, "a complete audit")
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert "orders 113 0 30 4 77 0 0 2 0 0" in lines
    assert lines[-1] == "balanced"

    fanout = restarted_fanout(install)
    expected = {"accepted": 113, "delivered": 30, "duplicates": 4, "not_selected": 77, "dead_letters": 2}
    assert {term: fanout.metric("oncelog_audit_events", flow="orders", term=term) for term in expected} == expected
    assert fanout.metric("oncelog_audit_unexplained_events", flow="orders") == 0
    assert fanout.metric("oncelog_audit_mismatches") == 0


def test_the_metrics_follow_the_traffic(on_embedded):
    install = on_embedded(audit_interval="100ms").start()
    for total in (10, 20):
        install.send(tracks(10))
        wait_until(
            lambda total=total: install.access.samples("oncelog_audit_events", flow="all", term="delivered") == [total],
            "the next audit",
        )


def test_an_event_is_traced_through_every_stage(on_each):
    install = on_each(flows=[ALL, ORDERS]).start()
    [order, *_] = install.send(tracks(5, "Order Paid"))
    [_, bad] = install.send([order, track(userId=None)])
    install.settle()
    [record] = [one for one in install.queue() if one["messageId"] == order["messageId"]]

    sightings = audit(install, "--trace", order["messageId"])["sightings"]
    streams = [one["stream"].rstrip(".0123456789") for one in sightings]
    twice = ["ingest", "pool", "staged.all", "staged.orders"]
    assert streams == [stream for stream in twice for _ in range(2)] + ["queue.all", "queue.orders"]
    assert {one["fingerprint"] for one in sightings} == {record["fingerprint"]}

    last_line = install.run("audit", "--trace", bad["messageId"]).stdout.splitlines()[-1]
    assert last_line.startswith("dead/")
    assert "missing_user" in last_line
    assert "no retained stream" in install.run("audit", "--trace", "never-sent", status=1).stderr


def test_events_before_a_stopped_filter_are_in_flight(on_kafka):
    install = on_kafka().start()
    install.send(tracks(10))
    install.settle()
    install.stop("filter")
    install.send(tracks(25))
    install.settle("all", stage="flow")
    report = install.complete_audit("--deep")
    assert report["status"] == "balanced"
    assert terms(report, "all") == {"accepted": 35, "delivered": 10, "inFlight": 25}

    install.start().settle()
    assert terms(audit(install), "all") == {"accepted": 35, "delivered": 35}


def test_a_killed_node_makes_the_audit_incomplete_until_it_is_retired(on_kafka):
    install = on_kafka()
    second = install.add("access")
    install.start().send(tracks(10))
    wait_until(lambda: len(install.status()["nodes"]) == 2, "both nodes to register")
    install.settle()
    name = (second.data_dir / "access/node").read_text()
    second.kill()

    def misses_only_that_node():
        report = audit(install)
        return report["status"] == "incomplete" and [name in reason for reason in report["incomplete"]] == [True]

    wait_until(misses_only_that_node, "the node to be missed")
    assert f"incomplete: access node {name}" in install.run("audit").stdout
    fanout = restarted_fanout(install)
    wait_until(lambda: fanout.metric("oncelog_audit_incomplete") == 1, "the metric")

    install.run("admin", "retire", name)
    report = install.complete_audit()
    assert report["status"] == "balanced"
    assert terms(report, "all") == {"accepted": 10, "delivered": 10}


def test_deep_finds_a_record_deleted_from_a_queue_and_those_added(on_kafka, kafka):
    install = on_kafka(flows=[ALL | {"partitions": 1}]).start()
    install.send(tracks(20))
    deleted, doubled, model, *_ = install.delivered()
    topic, client = install.topic("queue.all"), {"bootstrap.servers": kafka.address}

    def add(record):
        producer = Producer(client)
        producer.produce(topic, json.dumps(record))
        assert producer.flush(30) == 0

    admin = AdminClient(client)
    [deletion] = admin.delete_records([TopicPartition(topic, 0, 1)]).values()
    deletion.result()
    assert len(install.queue()) == 19

    add(doubled)  # The count is right again, and only the sum of fingerprints is not.
    report = audit(install, "--deep", status=1)
    assert report["status"] == "mismatch"
    expected = {"missing": deleted["messageId"], "doubled": doubled["messageId"]}
    assert {event["problem"]: event["messageId"] for event in report["events"]} == expected
    [mismatch] = report["mismatches"]
    assert (mismatch["stage"], mismatch["flow"], mismatch["source"]) == ("queue", "all", "shop")
    assert minute_of(mismatch["minute"]) == minute_of(deleted["receivedAt"])

    add(model | {"messageId": "forged", "fingerprint": "ab" * 16})
    text = install.run("audit", "--deep", status=1).stdout
    [row] = [line for line in text.splitlines() if line.startswith("queue ")]
    assert deleted["receivedAt"][11:16] in row
    listed = {
        words[1]: words[3] for words in map(str.split, text.splitlines()) if len(words) == 4 and words[0] == "all"
    }
    assert listed == expected | {"foreign": "forged"}


@pytest.fixture(params=["embedded", "kafka"])
def install_that_ships_late(request, on_cluster):
    """Its first start has no log to ship to."""
    install = on_cluster(request.getfixturevalue("kafka") if request.param == "kafka" else None)
    install.access.configure(install.settings | {"kafka": {"client": {"bootstrap.servers": free_address()}}})
    command, install.access.command = install.access.command, install.command("access")
    install.access.start()
    install.access.command = command
    return install


def test_a_damaged_record_in_the_disk_log_is_kept_aside_and_reported(install_that_ships_late):
    install = install_that_ships_late
    before, [victim], after = install.send(tracks(10)), install.send(tracks(1)), install.send(tracks(10))
    install.access.kill()
    [segment] = install.access.data_dir.rglob("*.wal1")
    written, message_id = segment.read_bytes(), victim["messageId"].encode()
    segment.write_bytes(written.replace(message_id, b"#" + message_id[1:], 1))

    install.configure()
    later = install.start().send(tracks(10))
    assert_once(install.delivered(), before + after + later)

    [kept] = (install.access.data_dir / "access/damaged").iterdir()
    assert message_id in kept.read_bytes()
    assert install.access.metric("oncelog_disk_log_damaged_bytes_total") == kept.stat().st_size
    [mismatch] = audit(install, status=1)["mismatches"]
    assert mismatch["stage"] == "access"
    assert f"{kept.stat().st_size} bytes" in mismatch["detail"]
    assert restarted_fanout(install).metric("oncelog_audit_mismatches") == 1
