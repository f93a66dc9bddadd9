"""Strategy calls a downstream gRPC service."""

import time

import pytest
from grpc import StatusCode

from harness.events import track, tracks
from harness.strategy import Sink, Strategy, ids, messages
from harness.waiting import wait_until


@pytest.fixture
def sink():
    with Sink() as server:
        yield server


@pytest.fixture
def start(on_embedded, sink):
    def start_with(**push):
        install = on_embedded()
        strategy = Strategy.beside(install, push=[{"name": "ranker", "address": sink.address, "timeout": "1m", **push}])
        return install.start(), strategy

    return start_with


def fail(context):
    context.abort(StatusCode.UNAVAILABLE, "down")


def test_selected_events_come_in_batches_and_a_reload_loses_none(start, sink):
    install, strategy = start(events=["Order *"], where="properties.total > 9", batch=7, token="t-sink")
    sent = [track(name, properties={"total": total}) for name in ("Clicked", "Order Paid") for total in range(40)]
    sink.expect(install.send(sent)[50:])
    assert [len(call.events) for call in sink.calls] == [7, 7, 7, 7, 2]
    assert {call.push for call in sink.calls} == {"ranker"}
    assert sink.metadata["authorization"] == "Bearer t-sink"

    wait_until(lambda: strategy.node.metric("oncelog_strategy_push_events_total") == 30, "the last answer")
    strategy.change(install, push=[])
    meanwhile = install.send(tracks(3))
    strategy.change(install, push=[{"name": "ranker", "address": sink.address}])
    sink.expect(sent[50:] + meanwhile)


def test_a_push_goes_on_after_a_crash(start, sink):
    install, strategy = start()
    sent = install.send(tracks(10))
    sink.expect(sent)
    strategy.node.kill()
    sent += install.send(tracks(10))
    strategy.node.start()
    wait_until(lambda: set(sink.ids) == set(ids(sent)), "the events of the outage", 20)
    assert sink.gaps == []


def test_a_call_past_its_deadline_is_made_again(start, sink):
    install, strategy = start(timeout="300ms")
    sink.fault = lambda _: time.sleep(1 if len(sink.calls) == 1 else 0)
    sink.expect(install.send(tracks(5)))
    assert sink.calls[0] == sink.calls[1]
    assert strategy.node.metric("oncelog_strategy_push_calls_total", code="DEADLINE_EXCEEDED") >= 1


def test_a_push_that_is_given_up_is_logged_with_its_cause(start, sink):
    install, strategy = start(attempts=1)
    sink.fault = fail
    install.send(tracks(1))
    wait_until(lambda: '"a push is given up","push":"ranker","error":"down"' in strategy.node.log(), "the line", 20)


def test_retries_are_bounded_and_the_breaker_holds_calls_back(start, sink):
    install, strategy = start(attempts=3, breaker={"failures": 3, "pause": "8s"})

    def breaker_open():
        return strategy.node.metric("oncelog_strategy_push_breaker_open", push="ranker")

    sink.fault = fail
    install.send(tracks(5))
    wait_until(breaker_open, "the breaker to open", 20)
    sink.fault = lambda _: None
    held = install.send(tracks(4))
    time.sleep(0.5)
    assert [len(call.events) for call in sink.calls] == [5, 5, 5]

    wait_until(lambda: not breaker_open(), "the breaker to close")
    assert sink.ids == ids(held)
    assert sink.gaps == [messages.FeedGap(reason=messages.FeedGap.REASON_UNDELIVERED, missed=5)]
