"""A real Apache Kafka broker, and stock clients for it."""

from functools import cached_property
from pathlib import Path

from confluent_kafka import OFFSET_END, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource, ResourceType
from confluent_kafka.cimpl import NewTopic

from harness import ROOT
from harness.ports import free_port, is_listening
from harness.process import Server

ADDRESS_VARIABLE = "ONCELOG_TEST_KAFKA"
SCRIPTS = ROOT / "tests/kafka"


class Cluster:
    """What an operator or a consumer can do to the Kafka at `address`."""

    def __init__(self, address: str) -> None:
        self.address = address

    @cached_property
    def _admin(self) -> AdminClient:
        return AdminClient({"bootstrap.servers": self.address, "log_level": 0})

    def topics(self, prefix: str) -> dict[str, int]:
        """The topics that begin with `prefix`, each with its number of partitions."""
        topics = self._admin.list_topics(timeout=30).topics
        return {name: len(topic.partitions) for name, topic in topics.items() if name.startswith(prefix)}

    def create_topic(self, name: str, partitions: int, settings: dict[str, str] | None = None) -> None:
        self._admin.create_topics([NewTopic(name, partitions, 1, config=settings or {})])[name].result()

    def settings(self, topic: str) -> dict[str, str]:
        [reply] = self._admin.describe_configs([ConfigResource(ResourceType.TOPIC, topic)]).values()
        return {name: entry.value for name, entry in reply.result().items()}

    def delete_records(self, topic: str) -> None:
        """Does at once to all of a topic what retention does in time."""
        partitions = [TopicPartition(topic, index, OFFSET_END) for index in range(self.topics(topic)[topic])]
        for reply in self._admin.delete_records(partitions).values():
            reply.result()

    def kcat(self, topic: str, *options: str, to_end: bool = True) -> list[str]:
        """The command that prints a topic's committed records from its start."""
        reading = ["-o", "beginning", "-X", "isolation.level=read_committed"]
        if to_end:  # kcat sees the end when a fetch comes back empty, which a long one may never do.
            reading += ["-e", "-X", "fetch.wait.max.ms=10"]
        return ["kcat", "-q", "-C", "-b", self.address, "-t", topic, *reading, *options]


class Broker(Server):
    """One broker on loopback. As a context manager, it runs for the length of the block."""

    def __init__(self, folder: Path) -> None:
        port = free_port(run=2)
        super().__init__([SCRIPTS / "kafka.sh", folder, str(port), *self.settings(port)], folder / "broker.log")
        self.cluster = Cluster(f"127.0.0.1:{port}")

    def settings(self, port: int) -> list[str]:
        """What a subclass changes, as NAME=VALUE."""
        return []

    def start(self) -> None:
        self.launch()
        self.wait_until(lambda: is_listening(self.cluster.address), "Kafka to listen", timeout=120)
        self.cluster.topics("")
