"""Three Apache Kafka brokers on loopback, each a controller too."""

from functools import partial
from pathlib import Path
from typing import Self

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient, PartitionMetadata

from harness.kafka import SCRIPTS, Cluster
from harness.ports import free_port, is_listening
from harness.process import Process

COUNT = 3
TRANSACTION_LOG = "__transaction_state"

# What differs from Kafka's defaults and bears on how soon the cluster recovers.
TUNING = {
    "broker.heartbeat.interval.ms": 1000,
    "broker.session.timeout.ms": 4000,
    "replica.lag.time.max.ms": 6000,
    "leader.imbalance.check.interval.seconds": 20,
    "min.insync.replicas": 2,
}
_JAVA_OPTIONS = "-Xms384m -Xmx384m -XX:+UseSerialGC -XX:TieredStopAtLevel=1"
_SETTINGS = {
    "listener.security.protocol.map": "DIRECT:PLAINTEXT,CONTROLLER:PLAINTEXT,PROXIED:PLAINTEXT",
    "inter.broker.listener.name": "DIRECT",
    "offsets.topic.replication.factor": COUNT,
    "transaction.state.log.replication.factor": COUNT,
    "transaction.state.log.min.isr": 2,
    "log.cleaner.dedupe.buffer.size": 8 << 20,
    "num.network.threads": 1,
    "num.io.threads": 2,
}


class Member(Process):
    """oncelog is told to reach it at `proxy_port`. The other brokers and the checker go straight to `direct_port`."""

    def __init__(self, folder: Path, node_id: int, first_ports: list[int]) -> None:
        self.node_id = node_id
        self.direct_port, controller_port, self.proxied_port, self.proxy_port = range(
            first_ports[node_id], first_ports[node_id] + 4
        )
        direct = f"DIRECT://127.0.0.1:{self.direct_port}"
        own = {
            "node.id": node_id,
            "controller.quorum.voters": ",".join(f"{i}@127.0.0.1:{port + 1}" for i, port in enumerate(first_ports)),
            "listeners": f"{direct},CONTROLLER://127.0.0.1:{controller_port},PROXIED://127.0.0.1:{self.proxied_port}",
            "advertised.listeners": f"{direct},PROXIED://127.0.0.1:{self.proxy_port}",
        }
        settings = [f"{name}={value}" for name, value in (_SETTINGS | TUNING | own).items()]
        script: list[str | Path] = [SCRIPTS / "kafka.sh", folder, str(self.direct_port), *settings]
        super().__init__(["env", f"KAFKA_JAVA_OPTIONS={_JAVA_OPTIONS}", *script], folder / "broker.log")


class Brokers:
    """As a context manager, the cluster runs for the length of the block."""

    def __init__(self, folder: Path) -> None:
        first_ports = [free_port(run=4) for _ in range(COUNT)]
        self.members = [Member(folder / f"broker-{i}", i, first_ports) for i in range(COUNT)]
        self.direct = Cluster(",".join(f"127.0.0.1:{member.direct_port}" for member in self.members))
        self.proxied = Cluster(",".join(f"127.0.0.1:{member.proxy_port}" for member in self.members))

    def __enter__(self) -> Self:
        for member in self.members:
            member.launch()
        return self

    def __exit__(self, *_: object) -> None:
        for member in self.members:
            member.kill()

    def wait_until_listening(self) -> None:
        for member in self.members:
            member.wait_until(partial(is_listening, f"127.0.0.1:{member.direct_port}"), "Kafka to listen", timeout=120)

    def partitions(self) -> dict[tuple[str, int], PartitionMetadata]:
        """By topic and index. Empty if no broker answers."""
        try:
            topics = AdminClient({"bootstrap.servers": self.direct.address, "log_level": 0}).list_topics(timeout=5)
        except KafkaException:
            return {}
        return {(name, index): one for name, topic in topics.topics.items() for index, one in topic.partitions.items()}

    def leaders_once_in_sync(self) -> dict[tuple[str, int], int]:
        """The leader of each partition, or nothing while any replica is behind."""
        partitions = self.partitions()
        if any(len(partition.isrs) < COUNT for partition in partitions.values()):
            return {}
        return {name: partition.leader for name, partition in partitions.items()}
