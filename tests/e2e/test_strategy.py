"""Subscribing to the strategy feed, with real gRPC clients."""

import json
import subprocess
import sys
from datetime import datetime

import grpc
import pytest
import yaml
from grpc import StatusCode

from harness import ONCELOG, ROOT, WRITE_KEY
from harness.certificate import self_signed
from harness.client import basic_auth, request
from harness.events import track, tracks
from harness.ports import free_port
from harness.process import Process
from harness.strategy import Strategy, Subscriber, ids, messages
from harness.waiting import wait_until

SOURCES = [{"name": "shop", "write_keys": [WRITE_KEY]}, {"name": "blog", "write_keys": ["wk_blog"]}]
TOKENS = [
    {"name": "all", "token": "t-all"},
    {"name": "orders", "token": "t-orders", "sources": ["shop"], "events": ["Order *"]},
]


@pytest.fixture
def start(on_embedded):
    """Starts `standalone` with a `strategy` section."""

    def start_with(**section):
        install = on_embedded(sources=SOURCES, strategy=section).start()
        strategy = Strategy(install.access)
        strategy.wait_for_nodes(1)
        return install, strategy

    return start_with


def refusal(strategy, **request):
    with pytest.raises(grpc.RpcError) as raised:
        strategy.subscribe(**request)
    return raised.value.code()


def grpcurl(*arguments):
    return subprocess.run(["grpcurl", "-plaintext", *arguments], capture_output=True, text=True, timeout=30)


def test_an_empty_request_takes_all_from_now_on_as_typed_events(start):
    install, strategy = start()
    install.send(tracks(3))
    wait_until(lambda: sum(strategy.node.samples("oncelog_strategy_events_read_total")) == 3, "the feed")
    subscriber = strategy.subscribe()
    properties = {"id": 2**63 - 1, "big": 2**64 - 1, "price": 9.5, "tags": ["é", None], "new": True}
    sent = install.send([track("Order Completed", anonymousId="a", properties=properties, context={"app": {"v": "7"}})])
    subscriber.expect(sent)

    [event], record = subscriber.events, next(r for r in install.delivered() if r["event"] == "Order Completed")
    assert (event.fingerprint, event.source, event.name) == (record["fingerprint"], "shop", "Order Completed")
    assert (event.type, event.user, event.user_id, event.anonymous_id) == ("track", *[record["userId"]] * 2, "a")
    for time, member in (event.timestamp, "timestamp"), (event.received_at, "receivedAt"):
        assert datetime.fromisoformat(time.ToJsonString()) == datetime.fromisoformat(record[member])
    value = messages.Value
    assert dict(event.properties) == {
        "id": value(int_value=2**63 - 1),
        "big": value(uint_value=2**64 - 1),
        "price": value(double_value=9.5),
        "tags": value(list_value={"values": [{"string_value": "é"}, {}]}),
        "new": value(bool_value=True),
    }
    assert event.context["app"].object_value.fields["v"].string_value == "7"


def test_selection_by_name_source_and_condition(start):
    install, strategy = start()
    by_name, by_source = strategy.subscribe(events=["Order *"]), strategy.subscribe(sources=["blog"])
    by_all = strategy.subscribe(events=["Order *"], sources=["shop"], where="properties.total >= 100")
    small, large = (track("Order Paid", properties={"total": total}) for total in (99, 100))
    from_blog = install.send([track("Order Paid", properties={"total": 500}), track()], "wk_blog")
    install.send([track(properties={"total": 500}), small, large])
    by_name.expect([from_blog[0], small, large])
    by_source.expect(from_blog)
    by_all.expect([large])


def test_history_dead_letters_and_verification_stay_out(start):
    install, strategy = start()
    subscriber = strategy.subscribe(sources=["shop", "_verify"])
    history = install.send([track(context={"historical": True})])
    batch = {"batch": tracks(2), "context": {"historical": True}}
    assert request(install.access.http, "/v1/batch", json.dumps(batch).encode(), basic_auth()).status == 200
    install.send([track(userId=None)])
    install.send(tracks(1), f"oncelog-verify-{WRITE_KEY}")
    live = install.send([track(context={"historical": False})])
    subscriber.expect(live)
    assert sorted(ids(install.delivered())) == sorted(ids(history + batch["batch"] + live))


def test_bad_requests_are_refused(start):
    _, strategy = start(subscribers=1)
    assert refusal(strategy, where="properties.total >=") == StatusCode.INVALID_ARGUMENT
    assert refusal(strategy, cursor="c2.AAAA") == StatusCode.INVALID_ARGUMENT
    assert refusal(strategy, events=[f"name {i}" for i in range(257)]) == StatusCode.INVALID_ARGUMENT
    assert refusal(strategy, where=" or ".join(["a == 1"] * 33)) == StatusCode.INVALID_ARGUMENT
    first = strategy.subscribe(where=" or ".join(["a == 1"] * 32))
    assert refusal(strategy) == StatusCode.RESOURCE_EXHAUSTED
    first.close()
    wait_until(lambda: strategy.node.metric("oncelog_strategy_subscribers") == 0, "the call to end")
    strategy.subscribe()


def test_a_group_shares_by_user_and_a_member_resumes_its_own_share(start):
    install, strategy = start()
    members = [strategy.subscribe(group="ranking") for _ in range(3)]
    alone = strategy.subscribe(group="other")
    assert refusal(strategy, group="ranking", events=["Order *"]) == StatusCode.FAILED_PRECONDITION

    def send_round():
        return install.send([track(userId=f"user-{i % 100}") for i in range(300)])

    def users_of_each(sent):
        wait_until(lambda: sum(len(member.events) for member in members) >= len(sent), "the group's events")
        assert sorted(id for member in members for id in member.ids) == sorted(ids(sent))
        return [{event.user for event in member.events} for member in members]

    sent = send_round()
    shares = users_of_each(sent)
    assert all(shares)
    assert sum(map(len, shares)) == 100
    alone.expect(sent)

    cursors = [member.cursor for member in members]  # Later ones would hold the shares of those who have left.
    for member in members:
        member.close()
    sent = send_round()
    alone.close()
    install.stop()
    install.start()
    members = [strategy.subscribe(group="ranking", cursor=cursor) for cursor in cursors]
    assert users_of_each(sent) == shares

    twin = strategy.subscribe(group="ranking", cursor=members[0].cursor)
    assert members[0].ending() == StatusCode.ABORTED
    members[1].close()
    members[2].close()
    wait_until(lambda: strategy.node.metric("oncelog_strategy_subscribers") == 1, "the others to leave")
    twin.expect(send_round())


def test_a_slow_subscriber_is_told_how_many_it_missed_and_delays_nobody(start):
    install, strategy = start(buffer="1MiB")
    slow, quick, sent = strategy.subscribe(frozen=True), strategy.subscribe(), []
    for _ in range(60):
        sent += install.send([track(properties={"padding": "x" * 4000}) for _ in range(50)])
        quick.expect(sent)
    slow.thawed.set()
    wait_until(lambda: slow.ids[-1:] == ids(sent[-1:]), "the newest event")
    assert {gap.reason for gap in slow.gaps} == {messages.FeedGap.REASON_SLOW}
    assert slow.missed == len(sent) - len(set(slow.ids)) > 0
    assert strategy.node.metric("oncelog_strategy_missed_events_total", reason="slow") == slow.missed


def test_tokens_are_scoped_and_can_be_revoked(start):
    install, strategy = start(tokens=TOKENS)
    assert refusal(strategy) == refusal(strategy, token="t-al") == StatusCode.UNAUTHENTICATED
    assert refusal(strategy, token="t-orders", sources=["blog"]) == StatusCode.PERMISSION_DENIED
    assert refusal(strategy, token="t-orders", events=["Clicked"]) == StatusCode.PERMISSION_DENIED
    everything, orders = strategy.subscribe(token="t-all"), strategy.subscribe(token="t-orders", events=["*"])
    sent = install.send([track("Order Paid")], "wk_blog") + install.send([track(), track("Order Paid")])
    orders.expect(sent[2:])

    install.configure(strategy={"tokens": TOKENS[:1]})
    assert orders.ending() == refusal(strategy, token="t-orders") == StatusCode.UNAUTHENTICATED
    everything.expect(sent + install.send(tracks(1)))


def test_revoking_a_token_ends_a_call_that_is_not_being_read(start):
    install, strategy = start(tokens=TOKENS)
    frozen = strategy.subscribe(token="t-all", frozen=True)
    for _ in range(20):
        install.send([track(properties={"padding": "x" * 4000}) for _ in range(50)])
    install.configure(strategy={"tokens": TOKENS[1:]})
    wait_until(lambda: strategy.node.metric("oncelog_strategy_subscribers") == 0, "the call to end")
    frozen.close()


def test_tokens_close_the_disk_log_to_others(start):
    install, strategy = start()
    follow = ["-d", '{"once": true}', install.access.grpc, "oncelog.v1.DiskLog/Follow"]
    assert grpcurl(*follow).returncode == 0
    install.configure(strategy={"tokens": TOKENS})
    assert "Unauthenticated" in grpcurl(*follow).stderr
    strategy.subscribe(token="t-all").expect(install.send(tracks(1)))


def test_standalone_stays_healthy_with_no_node_to_follow(on_embedded):
    install = on_embedded(strategy={"follow": {"nodes": [f"127.0.0.1:{free_port()}"]}}).start()
    install.settle()
    assert install.access.metric("oncelog_strategy_nodes") == 0
    assert install.access.health().status == 200


def test_a_public_address_needs_tokens(on_embedded):
    install = on_embedded()
    install.access.override(install.settings, strategy={"grpc": f"0.0.0.0:{free_port()}"})
    assert "strategy.tokens must be set" in install.run("standalone", status=1).stderr


def test_standalone_without_the_section_runs_no_strategy(on_embedded):
    install = on_embedded()
    settings = yaml.safe_load(install.access.config_file.read_text())
    del settings["strategy"]
    install.access.config_file.write_text(yaml.safe_dump(settings))
    assert install.start().access.samples("oncelog_strategy_nodes") == []
    assert install.access.samples("oncelog_disk_log_followers") == []


def test_tls_and_tokens_on_both_hops(on_embedded, tmp_path):
    tls = self_signed(tmp_path)
    certificate = tmp_path / "certificate.pem"
    install = on_embedded(access={"tls": tls, "feed": {"token": "t-feed"}})
    follow = {"tls": {"ca": str(certificate)}, "token": "wrong"}
    strategy = Strategy.beside(install, tls=tls, tokens=TOKENS[:1], follow=follow)
    install.start()
    assert refusal(strategy, token="t-all") == StatusCode.UNAVAILABLE
    subscriber = Subscriber(strategy.address, token="t-all", ca=certificate.read_bytes())
    sent = install.send(tracks(5))
    wait_until(lambda: install.access.metric("oncelog_disk_log_followers_refused_total"), "the token to be refused")
    assert strategy.node.health().status == 503
    assert subscriber.events == []

    strategy.change(install, follow={"token": "t-feed"})
    subscriber.expect(sent)
    inside = Strategy(install.access).subscribe()  # `standalone` reaches its own access with no further setting.
    inside.expect(install.send(tracks(1)))


def test_access_bounds_its_followers(on_embedded):
    install = on_embedded(access={"feed": {"followers": 2}}).start()
    follow = ["-max-time", "20", "-d", "{}", install.access.grpc, "oncelog.v1.DiskLog/Follow"]
    followers = [Process(["grpcurl", "-plaintext", *follow], install.folder / f"follower-{i}.log") for i in range(2)]
    try:
        for follower in followers:
            follower.launch()
        wait_until(lambda: install.access.metric("oncelog_disk_log_followers") == 2, "two followers")
        assert "ResourceExhausted" in grpcurl(*follow).stderr
    finally:
        for follower in followers:
            follower.kill()


def test_grpcurl_works(start, tmp_path):
    install, strategy = start()
    assert "SERVING" in grpcurl(strategy.address, "grpc.health.v1.Health/Check").stdout
    cursor = strategy.subscribe().close()
    [event] = install.send(tracks(1))
    data = json.dumps({"cursor": cursor})
    call = ["grpcurl", "-plaintext", "-d", data, strategy.address, "oncelog.v1.Strategy/Subscribe"]
    client = Process(call, tmp_path / "grpcurl.log")
    client.launch()
    try:
        client.wait_until(lambda: event["messageId"] in client.log(), "the event")
    finally:
        client.kill()


@pytest.mark.parametrize(
    "example",
    [[ONCELOG.with_name("strategy_subscribe")], [sys.executable, ROOT / "examples/strategy/subscribe.py"]],
    ids=["c++", "python"],
)
def test_the_example_clients_resume(start, example, tmp_path, monkeypatch):
    install, strategy = start(tokens=TOKENS)
    monkeypatch.setenv("ONCELOG_TOKEN", "t-all")
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    client = Process([*example, strategy.address, "Order *"], tmp_path / "client.log")

    def printed():
        return [json.loads(line)["messageId"] for line in client.log().split("\n")[:-1] if line.startswith("{")]

    client.launch()
    try:
        client.wait_until(lambda: "subscribed" in client.log(), "it subscribed")
        sent = install.send([track(), track("Order Paid")])[1:]
        client.wait_until(printed, "the first event")
        install.access.kill()
        sent += install.start().send([track("Order Refunded")])
        client.wait_until(lambda: printed() == ids(sent), "the second event", 20)
    finally:
        client.kill()
