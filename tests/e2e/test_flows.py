"""What a flow selects, and what adding, editing and removing one does."""

from datetime import UTC, datetime

from harness import WRITE_KEY
from harness.events import assert_once, track, tracks
from harness.install import ALL
from harness.waiting import wait_until


def test_many_narrow_flows_each_get_their_own_names(on_embedded):
    flows = [{"name": f"team{team}", "events": [f"team{team}.*"]} for team in range(8)]
    install = on_embedded(flows=flows).start()
    sent = install.send([track(f"team{number % 8}.{number % 50}") for number in range(800)])
    install.settle()
    for team in range(8):
        assert_once(install.queue(f"team{team}"), sent[team::8])


def test_flows_select_by_name_pattern_and_source(on_each):
    sources = [{"name": "shop", "write_keys": [WRITE_KEY]}, {"name": "app", "write_keys": ["app_key"]}]
    flows = [
        {"name": "orders", "events": ["Order *"]},
        {"name": "listed", "events": ["Order Paid", "$page"]},
        {"name": "app-orders", "events": ["*der*"], "sources": ["app"]},
    ]
    install = on_each(sources=sources, flows=flows).start()
    paid, sent, page = track("Order Paid"), track("Order Sent"), track(type="page")
    install.send([paid, sent, page, track("Order"), track("order paid"), track("My Order Paid")])
    [app_paid, _] = install.send([paid | {"properties": {"from": "app"}}, track("Opened")], "app_key")

    shop_orders = [record for record in install.delivered("orders") if record["source"] == "shop"]
    assert_once(shop_orders, [paid, sent])
    assert sorted((record["source"], record["type"]) for record in install.delivered("listed")) == [
        ("app", "track"),
        ("shop", "page"),
        ("shop", "track"),
    ]
    assert_once(install.delivered("app-orders"), [app_paid])


def test_a_flow_added_later_starts_where_it_says(on_each):
    install = on_each().start()
    first = install.send(tracks(50))
    install.settle()
    between = datetime.now(UTC).isoformat(timespec="milliseconds")
    second = install.send(tracks(50))
    install.settle()

    starts = {"earliest": "earliest", "latest": "latest", "timed": between}
    added = [ALL | {"name": name, "start": start} for name, start in starts.items()]
    install.configure(flows=[ALL, ALL | {"name": "default"}, *added])
    install.settle()
    third = install.send(tracks(50))

    for name in ("all", "default", "earliest"):
        assert_once(install.delivered(name), first + second + third)
    assert_once(install.delivered("timed"), second + third)
    assert_once(install.delivered("latest"), third)


def test_an_edit_applies_to_events_received_after_it_and_does_not_backfill(on_each):
    install = on_each(flows=[{"name": "picked", "events": ["Kept", "Dropped"]}], fanout={"pools": 8}).start()
    added_names = [f"Added {number}" for number in range(8)]
    before = install.send([track("Kept"), track("Dropped"), *map(track, added_names)])
    install.settle()

    install.configure(flows=[{"name": "picked", "events": ["Kept", *added_names]}])
    after = install.send([track("Kept"), track("Dropped"), *map(track, added_names)])
    install.send(before[:1])
    assert_once(install.delivered("picked"), [*before[:2], after[0], *after[2:]])


def test_a_flow_taken_out_of_the_file_stops_and_resumes_when_put_back(on_each):
    paused = ALL | {"name": "paused"}
    install = on_each(flows=[ALL, paused]).start()
    before = install.send(tracks(50))
    install.settle()

    install.configure(flows=[ALL])
    meanwhile = install.send(tracks(50))
    install.send(before)
    assert_once(install.delivered("all"), before + meanwhile)
    assert_once(install.queue("paused"), before)

    install.configure(flows=[ALL, paused])
    assert_once(install.delivered("paused"), before + meanwhile)


def test_remove_flow_deletes_the_queue_and_frees_the_name(on_each):
    install = on_each(flows=[ALL, ALL | {"name": "gone"}]).start()
    before = install.send(tracks(50))
    install.settle()
    assert "gone" in install.run("admin", "remove-flow", "gone", status=1).stderr
    assert_once(install.queue("gone"), before)

    install.configure(flows=[ALL])
    install.run("admin", "remove-flow", "gone")
    assert "gone" not in install.run("admin", "status").stdout
    if install.kafka:
        assert [topic for topic in install.kafka.topics(install.prefix) if "gone" in topic] == []

    install.configure(flows=[ALL, ALL | {"name": "gone", "start": "latest", "partitions": 4}])
    install.settle()
    after = install.send([*tracks(50), before[0]])
    assert_once(install.delivered("gone"), after)
    assert_once(install.delivered("all"), before + after)


def test_a_fingerprint_is_forgotten_after_the_dedup_window(on_each):
    install = on_each(flows=[ALL, ALL | {"name": "brief", "dedup_window": "2s"}]).start()
    sent = tracks(20)
    install.send(sent + sent)
    assert_once(install.delivered("brief"), sent)

    filter_process = install.node("filter")
    wait_until(lambda: filter_process.metric("oncelog_dedup_fingerprints", flow="brief") == 0, "expiry")
    install.send(sent)
    assert len(install.delivered("brief")) == 2 * len(sent)
    assert_once(install.delivered("all"), sent)
