"""Access keeps what it accepted, whatever happens to Kafka or to itself."""

import secrets

import pytest

from harness.events import assert_once, track, tracks
from harness.kafka import Broker
from harness.ports import free_address
from harness.waiting import wait_until


@pytest.fixture
def own_broker(tmp_path):
    """Not yet started."""
    broker = Broker(tmp_path / "kafka")
    yield broker
    broker.kill()


def bulky_batch():
    return [track(properties={"padding": secrets.token_hex(2000)}) for _ in range(50)]


def test_access_outlasts_kafka_up_to_its_disk_cap(on_cluster, own_broker):
    own_broker.start()
    install = on_cluster(own_broker.cluster, access={"disk_cap": "16MiB"}).start()
    accepted = install.send(tracks(100))
    install.settle()
    own_broker.kill()
    accepted += install.send(tracks(100))
    wait_until(lambda: install.access.health().status == 503, "/healthz to show the outage")
    # A stage soon loses its tasks, and must not then pass for a healthy spare.
    stage = install.node("filter")
    wait_until(lambda: "cannot reach Kafka" in stage.health().text, "the filter to show the outage")
    wait_until(lambda: stage.metric("oncelog_unhealthy_parts") > 0, "its metric to show the outage")

    install.access.kill()
    install.access.start()
    for _ in range(400):
        reply = install.post(batch := bulky_batch())
        if reply.status != 200:
            break
        accepted += batch
    assert reply.status in (429, 503)
    assert int(reply.headers["Retry-After"]) > 0
    assert len(accepted) > 3000, "it refused well below the cap"

    own_broker.start()
    last = bulky_batch()
    wait_until(lambda: install.post(last).status == 200, "the disk log to drain", timeout=120)
    assert_once(install.delivered(), accepted + last)
    wait_until(lambda: all(node.health().status == 200 for node in install.nodes), "health to return")


@pytest.mark.parametrize("tear", ["half_a_record", "zeros"])
def test_a_torn_tail_is_recovered_from(on_kafka, tear):
    install = on_kafka()
    reachable = install.settings["kafka"]
    install.configure(kafka={"client": {"bootstrap.servers": free_address()}})
    install.access.start()
    accepted = install.send(tracks(100))
    install.access.kill()

    [segment] = install.access.data_dir.rglob("*.wal1")
    written = segment.read_bytes()
    segment.write_bytes(written + (written[:600] if tear == "half_a_record" else bytes(4096)))

    install.configure(kafka=reachable)
    accepted += install.start().send(tracks(100))
    assert_once(install.delivered(), accepted)
