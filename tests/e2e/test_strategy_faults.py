"""The strategy feed as processes die, freeze, come and go."""

import signal

import orjson
import pytest

from harness.client import send_lines
from harness.events import assert_once, track, tracks
from harness.kafka import Cluster
from harness.ports import free_address
from harness.strategy import Strategy, messages
from harness.waiting import wait_until


def bulky(count):
    return [track(properties={"padding": "x" * 4000}) for _ in range(count)]


def post_to(node, events):
    send_lines(node.http, map(orjson.dumps, events), 1)
    return events


def unknown_gap(subscriber):
    [gap] = wait_until(lambda: subscriber.gaps, "a gap", 20)
    assert not gap.HasField("missed")
    return gap.reason


@pytest.fixture
def without_kafka(on_cluster):
    """An install whose broker is down, not yet started."""
    return on_cluster(Cluster(free_address()), drain_timeout="300ms")


def test_a_cursor_outlasts_restarts_of_strategy_and_access(on_embedded):
    install = on_embedded()
    strategy = Strategy.beside(install, buffer="2MiB")
    install.start()
    before = strategy.subscribe()
    before.expect(install.send(tracks(10)))
    strategy.node.kill()
    before.ending()

    sent = install.send(bulky(2000))  # A replay waits for its subscriber, so it may be larger than the buffer.
    assert install.access.stop() == 0
    install.access.start()
    sent += install.send(tracks(10))
    wait_until(lambda: install.access.metric("oncelog_disk_log_kept_bytes") > 8e6, "the old segment to be shipped")
    assert install.access.metric("oncelog_disk_log_unshipped_bytes") < 1e6
    strategy.node.start()
    after = strategy.subscribe(cursor=before.cursor)
    for _ in range(20):
        sent += install.send(tracks(5))
    after.expect(sent)


def test_an_expired_cursor_is_told(on_embedded):
    install = on_embedded(access={"feed": {"keep": 0}})
    strategy = Strategy.beside(install)
    install.start()
    first = strategy.subscribe()
    first.expect(install.send(tracks(1)))
    strategy.node.kill()
    install.send(tracks(5))
    assert install.access.stop() == 0
    [old_segment] = list(install.access.data_dir.rglob("*.wal1"))
    install.access.start()
    later = install.send(tracks(5))
    wait_until(lambda: not old_segment.exists(), "the old segment to go")

    strategy.node.start()
    second = strategy.subscribe(cursor=first.cursor)
    assert unknown_gap(second) == messages.FeedGap.REASON_EXPIRED
    wait_until(lambda: second.ids == [event["messageId"] for event in later], "what is still there", 20)


def test_nodes_come_and_go_while_kafka_is_down(without_kafka):
    install = without_kafka
    first, second, third = install.access, install.add("access"), install.add("access")
    by_name = first.grpc.replace("127.0.0.1", "localhost")
    strategy = Strategy.beside(install, follow={"nodes": [by_name, first.grpc, second.grpc], "patience": "1s"})
    strategy.node.start()
    subscriber = strategy.subscribe()
    sent = []
    for node in first, second, third:
        node.start()
        sent += post_to(node, tracks(20))
    subscriber.expect(sent[:40])
    strategy.change(install, follow={"nodes": [by_name, second.grpc, third.grpc]})
    subscriber.expect(sent)
    strategy.wait_for_nodes(3)

    cursor = subscriber.close()
    sent = [event for node in (first, second, third) for event in post_to(node, tracks(20))]
    subscriber = strategy.subscribe(cursor=cursor)
    subscriber.expect(sent)

    sent += post_to(second, tracks(20))
    second.stop()
    wait_until(lambda: len(subscriber.cursor) < len(cursor), "the stopped node to leave the cursor", 20)
    subscriber.expect(sent)
    third.kill()
    assert unknown_gap(subscriber) == messages.FeedGap.REASON_NODE_LOST


def test_the_exact_queues_need_nothing_of_strategy(on_each):
    install = on_each(drain_timeout="10m")  # Longer than the harness waits for a process to stop.
    strategy = Strategy.beside(install, buffer="64MiB")
    install.start()
    strategy.wait_for_nodes(1)
    subscriber = strategy.subscribe()

    strategy.node.child.send_signal(signal.SIGSTOP)
    sent = post_to(install.access, bulky(5000))  # Far more than the connection's buffers take.
    assert_once(install.delivered(), sent)
    assert subscriber.events == []
    strategy.node.child.send_signal(signal.SIGCONT)
    subscriber.expect(sent)

    strategy.node.child.send_signal(signal.SIGSTOP)
    sent += post_to(install.access, bulky(2000))
    assert install.access.stop() == 0
    strategy.node.kill()
    install.access.start()
    sent += install.send(tracks(100))
    assert_once(install.delivered(), sent)
