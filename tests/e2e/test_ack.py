"""With `access.ack: kafka`, success means that Kafka has the events."""

import shutil

from harness.events import assert_once, tracks
from harness.ports import free_address
from harness.steady import SteadySenders
from harness.waiting import wait_until

ACK_KAFKA = {"access": {"ack": "kafka"}, "commit_interval": "200ms"}


def test_destroying_the_access_disk_under_load_loses_nothing_acknowledged(on_kafka):
    install = on_kafka(**ACK_KAFKA).start()
    with SteadySenders(install, senders=16) as senders:
        for _ in range(3):
            senders.await_more(1000)
            name = (install.access.data_dir / "access/node").read_text()
            install.access.kill()
            shutil.rmtree(install.access.data_dir)
            install.access.start()
            install.run("admin", "retire", name)
        senders.await_more(1000)

    records = install.delivered()
    arrived = {record["messageId"] for record in records}
    assert senders.unanswered
    assert_once(records, senders.acknowledged + [one for one in senders.unanswered if one["messageId"] in arrived])


def test_while_kafka_is_away_the_answer_is_retryable_and_the_retry_arrives_once(on_kafka):
    install = on_kafka(**ACK_KAFKA)
    install.access.configure(install.settings | {"kafka": {"client": {"bootstrap.servers": free_address()}}})
    install.access.launch()
    install.access.wait_until(lambda: "access started" in install.access.log(), "access to listen")

    reply = install.post(batch := tracks(50))
    assert (reply.status, reply.json()["code"]) == (503, "unavailable")
    assert int(reply.headers["Retry-After"]) > 0

    install.access.kill()
    install.configure()
    install.start()
    wait_until(lambda: install.post(batch).status == 200, "the retry to be accepted")
    assert_once(install.delivered(), batch)
