"""A million events, a tenth of them resent, arrive exactly once while each service is killed."""

import pytest

from harness.client import send_lines
from harness.events import assert_digests_once
from harness.install import json_lines
from harness.traffic import FLOWS, make_traffic

STAGES = ("filter", "flow", "fanout")  # Last first, so that each is killed while those before it still feed it.
# From four flows up, those in a process share their fetches.
IDLE_FLOWS = [{"name": name, "events": [f"{name}*"], "partitions": 1} for name in ("third", "fourth")]
FANOUT = {"pools": 8, "own_streams": 16, "promote_rate": 500, "promote_window": "2s"}
FULL_SIZE = {"flows": FLOWS + IDLE_FLOWS, "fanout": FANOUT}


@pytest.fixture(scope="module")
def traffic():
    return make_traffic(1_000_000, resend_every=10)


def send_with_faults(install, lines, faults):
    """Calls the faults at even intervals, each while other batches are under way."""

    def interleaved():
        interval = len(lines) // (len(faults) + 1)
        for number, fault in enumerate(faults):
            yield from lines[number * interval : (number + 1) * interval]
            fault()
        yield from lines[len(faults) * interval :]

    send_lines(install.access.http, interleaved(), connections=8)


def kill(node, *, restart):
    def fault():
        node.wait_until(lambda: sum(node.samples("oncelog_stage_events_in_total")), f"{node.service} to work")
        node.kill()
        if restart:
            node.start()

    return fault


def assert_queues_match(install, traffic):
    install.settle(timeout=120)
    for flow, expected in traffic.expected.items():
        assert_digests_once(json_lines(install.queue_reader(flow, to_end=True)), expected)
    assert install.dead_letters() == []


def test_on_the_embedded_log(on_embedded, traffic):
    install = on_embedded(**FULL_SIZE).start()
    send_with_faults(install, traffic.lines, [kill(install.access, restart=True)] * 6)
    assert_queues_match(install, traffic)


def test_on_kafka_with_two_copies_of_each_stage(on_kafka, traffic):
    install = on_kafka(**FULL_SIZE, commit_interval="250ms")
    firsts, seconds = [install.node(stage) for stage in STAGES], [install.add(stage) for stage in STAGES]
    install.start().settle()

    def hand_over_and_restart():
        install.settle(timeout=120)
        install.start()

    faults = [kill(node, restart=False) for node in firsts]
    faults += [kill(install.access, restart=True), hand_over_and_restart]
    faults += [kill(node, restart=True) for node in [*seconds, install.access]]
    send_with_faults(install, traffic.lines, faults)
    assert_queues_match(install, traffic)
