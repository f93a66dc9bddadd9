"""Topics, stock consumers, lost disks and gaps."""

import shutil
import subprocess
import time

import pytest

from harness.events import assert_once, track, tracks
from harness.install import ALL
from harness.kafka import SCRIPTS
from harness.node import merged
from harness.ports import free_address
from harness.waiting import wait_until


def partition_by_key(kafka, topic):
    lines = subprocess.check_output(kafka.kcat(topic, "-f", "%k\t%p\n"), text=True).splitlines()
    return {tuple(line.split("\t")) for line in lines}


def test_a_queue_is_keyed_by_user_and_partitioned_as_java_does(on_kafka, kafka):
    install = on_kafka(flows=[ALL | {"partitions": 8}]).start()
    users = [f"{stem}{number}" for stem in ("", "u", "user-", "用户") for number in range(50)]
    install.send([track(userId=user) for user in users * 2] + [track(userId=None, anonymousId="visitor")])
    install.settle()

    reference = install.topic("by-java")
    kafka.create_topic(reference, 8)
    classpath = subprocess.check_output([SCRIPTS / "classpath.sh"], text=True).strip()
    java = ["java", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp", classpath]
    options = ["--bootstrap-server", kafka.address, "--topic", reference, "--reader-property", "parse.key=true"]
    lines = "".join(f"{user}\t-\n" for user in [*users, "visitor"]).encode()
    subprocess.run([*java, "org.apache.kafka.tools.ConsoleProducer", *options], input=lines, check=True, timeout=60)
    by_java = partition_by_key(kafka, reference)
    assert len(by_java) == len(users) + 1
    assert partition_by_key(kafka, install.topic("queue.all")) == by_java


def test_topics_are_made_safe_for_a_single_broker(on_kafka, kafka):
    install = on_kafka(retention="3d").start()
    install.settle()
    settings = {topic.partition(".")[2]: kafka.settings(topic) for topic in kafka.topics(install.prefix)}
    assert {topic["flush.messages"] for topic in settings.values()} == {"1"}
    assert settings["queue.all"]["retention.ms"] == settings["ingest"]["retention.ms"] == str(3 * 86_400_000)
    assert settings["dedup.all"]["retention.ms"] == "-1"
    assert settings["checkpoints"]["cleanup.policy"] == settings["routes"]["cleanup.policy"] == "compact"


def test_where_creating_is_forbidden_check_lists_the_topics_to_ask_for(on_kafka, kafka):
    install = on_kafka(kafka={"create_topics": False, "replicas": 1})
    fanout = install.node("fanout")
    fanout.launch()
    assert fanout.wait() == 1
    assert install.topic("ingest") in fanout.log()
    assert kafka.topics(install.prefix) == {}

    for line in install.run("check").stdout.splitlines():
        if line.lstrip().startswith(install.prefix):
            name, partitions, _, settings = line.split()
            kafka.create_topic(name, int(partitions), dict(pair.split("=") for pair in settings.split(",")))
    sent = install.start().send(tracks(10))
    assert_once(install.delivered(), sent)


def test_a_shared_topic_in_the_wrong_shape_stops_the_service(on_kafka, kafka):
    install = on_kafka()
    kafka.create_topic(install.topic("checkpoints"), 4, {"cleanup.policy": "delete"})
    fanout = install.node("fanout")
    fanout.launch()
    assert fanout.wait() == 1
    assert f"{install.topic('checkpoints')} has cleanup.policy=delete" in fanout.log()


def test_a_flow_whose_topic_is_in_the_wrong_shape_halts_alone(on_kafka, kafka):
    install = on_kafka(flows=[ALL, ALL | {"name": "split"}, ALL | {"name": "leaky"}])
    safe = {"flush.messages": "1", "max.message.bytes": "100000000"}
    kafka.create_topic(install.topic("staged.split"), 3, safe)
    kafka.create_topic(install.topic("dedup.leaky"), 2, safe | {"retention.ms": "60000"})
    sent = install.start().send(tracks(10))
    assert_once(install.delivered("all"), sent)

    health = install.node("filter").health()
    assert health.status == 503
    assert f"{install.topic('staged.split')} has 3 partitions" in health.text
    assert f"{install.topic('dedup.leaky')} has retention.ms=60000" in health.text


def test_a_filter_whose_disk_is_wiped_still_knows_every_event(on_kafka):
    install = on_kafka().start()
    before = install.send(tracks(2000))
    install.settle()
    install.stop("filter")
    shutil.rmtree(install.node("filter").data_dir)

    after = install.start().send(tracks(100) + before)
    assert_once(install.delivered(), after)


def test_access_whose_disk_is_wiped_ships_new_events(on_kafka):
    install = on_kafka().start()
    before = install.send(tracks(100))
    install.stop("access")
    shutil.rmtree(install.access.data_dir)

    after = install.start().send(tracks(100) + before)
    assert_once(install.delivered(), after)


def test_with_ack_kafka_an_answered_event_survives_the_loss_of_its_access_disk(on_kafka):
    install = on_kafka(access={"ack": "kafka"}, commit_interval="1s").start()
    [node] = wait_until(lambda: install.status()["nodes"], "access to register")
    sent = install.send(tracks(100))
    install.access.kill()
    shutil.rmtree(install.access.data_dir)

    install.start().run("admin", "retire", node["name"])
    assert_once(install.delivered(), sent)


def test_a_reader_overtaken_by_retention_halts_alone_until_told_to_skip(on_kafka, kafka):
    install = on_kafka(flows=[ALL, ALL | {"name": "slow"}]).start()
    before = install.send(tracks(100))
    install.settle()
    install.stop("filter")
    lost = install.send(tracks(100))
    install.settle("slow", stage="flow")
    kafka.delete_records(install.topic("staged.slow"))

    after = install.start().send(tracks(100))
    filter_process = install.node("filter")
    wait_until(lambda: all(f"filter.slow.{n}" in filter_process.health().text for n in (0, 1)), "both to halt")
    assert filter_process.health().status == 503
    assert_once(install.delivered("all"), before + lost + after)
    assert_once(install.queue("slow"), before)
    assert "filter.all" not in filter_process.health().text
    install.run("admin", "skip", "all", status=1)

    install.run("admin", "skip", "slow")
    assert_once(install.delivered("slow"), before + after)
    wait_until(lambda: filter_process.health().status == 200, "health to return")
    assert sum(task["skippedEvents"] for task in install.status()["tasks"]) == len(lost)


def test_a_batch_damaged_on_the_broker_halts_its_reader_and_can_be_skipped(on_kafka, tmp_path_factory):
    install = on_kafka(flows=[ALL | {"partitions": 1}]).start()
    segments = list(tmp_path_factory.getbasetemp().glob(f"kafka*/log/{install.topic('staged.all')}-0/*.log"))
    if not segments:
        pytest.skip("the broker's files are not here")
    install.stop("filter")
    install.send([track("Doomed")])
    install.settle("all", stage="flow")
    with segments[0].open("r+b") as segment:
        segment.seek(segment.read().index(b"Doomed"))
        segment.write(b"d")

    after = install.start().send(tracks(10))
    wait_until(lambda: "admin skip" in install.node("filter").health().text, "the filter to halt")
    install.run("admin", "skip", "all")
    assert_once(install.delivered("all"), after)
    assert sum(task["skippedEvents"] for task in install.status()["tasks"]) == 1


def test_event_times_far_from_now_stay_out_of_the_record_timestamps(on_kafka, kafka):
    install = on_kafka().start()
    began = time.time()
    install.send([track(timestamp=f"{year}-01-02T00:00:00.000Z") for year in (1970, 2100)])
    assert {record["timestamp"][:4] for record in install.delivered()} == {"1970", "2100"}
    stamps = subprocess.check_output(kafka.kcat(install.topic("queue.all"), "-f", "%T\n"), text=True).split()
    assert [began - 1 < int(stamp) / 1000 < time.time() + 1 for stamp in stamps] == [True, True]


def test_only_runs_the_named_flow(on_kafka):
    install = on_kafka(flows=[ALL, ALL | {"name": "apart"}])
    install.nodes.remove(install.node("filter"))
    install.add("filter", "--only", "all")
    sent = install.start().send(tracks(20))
    assert_once(install.delivered("all"), sent)
    assert install.queue("apart") == []

    install.add("filter", "--only", "apart")
    assert_once(install.start().delivered("apart"), sent)


def test_only_a_disk_whose_events_are_all_in_kafka_is_marked_as_shipped(on_kafka):
    install = on_kafka(drain_timeout="20s").start()
    mark = install.access.data_dir / "access/shipped"
    sent = install.send(tracks(3))
    install.stop("access")
    assert mark.exists()

    install.access.configure(
        merged(install.settings, {"drain_timeout": "300ms", "kafka": {"client": {"bootstrap.servers": free_address()}}})
    )
    sent += install.start().send(tracks(2))
    install.stop("access")
    assert not mark.exists()

    install.access.configure(install.settings)
    install.start().stop("access")
    assert mark.exists()
    assert_once(install.start().delivered(), sent)


@pytest.mark.parametrize(
    ("client", "cause"),
    [
        ({"security.protocol": "ssl", "ssl.ca.location": "absent.pem"}, "ssl.ca.location"),
        ({"security.protocol": "sasl_ssl", "sasl.mechanism": "SCRAM-SHA512"}, "SCRAM-SHA512"),
        ({"security.protocol": "sasl_ssl", "sasl.mechanism": "SCRAM-SHA-512"}, "sasl.password"),
    ],
)
def test_check_refuses_client_settings_that_cannot_work(on_kafka, client, cause):
    assert cause in on_kafka(kafka={"client": client}).run("check", status=1).stderr
