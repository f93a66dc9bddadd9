"""Follows the queues while faults happen, to tell when delivery has resumed. The checker reads them again later."""

from collections import Counter
from contextlib import suppress

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from chaos.events import BATCH, SELECTED, Answer, number_of
from chaos.load import Load
from harness.background import Background
from harness.kafka import Cluster

_RECORDS_PER_BATCH = sum(map(sum, SELECTED.values()))


class Arrivals(Background):
    def __init__(self, cluster: Cluster, queues: dict[str, int], load: Load) -> None:
        """`queues` has the number of partitions of each topic."""
        super().__init__()
        self._load = load
        self._records: Counter[int] = Counter()  # By batch, over all queues.
        self._oldest_awaited = 0
        self._consumer = Consumer(
            {
                "bootstrap.servers": cluster.address,
                "group.id": "chaos",
                "enable.auto.commit": False,
                "isolation.level": "read_committed",
                "reconnect.backoff.max.ms": 1000,
                "log_level": 0,
            }
        )
        self._consumer.assign(
            [TopicPartition(topic, index, OFFSET_BEGINNING) for topic in queues for index in range(queues[topic])]
        )

    def complete_before(self, end: int) -> bool:
        """Whether each batch below `end` has been answered and, if acknowledged, is in every queue."""
        while self._oldest_awaited < end:
            if self._oldest_awaited in self._load.open or self._is_in_flight(self._oldest_awaited):
                return False
            self._oldest_awaited += 1
        return True

    def in_flight(self) -> int:
        """The events of acknowledged batches that are not yet wholly in the queues."""
        return BATCH * sum(map(self._is_in_flight, range(self._oldest_awaited, len(self._load.answers))))

    def _is_in_flight(self, batch: int) -> bool:
        return self._load.answers[batch] == Answer.ACKNOWLEDGED and self._records[batch] < _RECORDS_PER_BATCH

    def work(self) -> None:
        while not self.stopping.is_set():
            messages = self._consumer.consume(2000, timeout=0.1)
            with suppress(ValueError):  # A foreign record is for the checker to report.
                self._records.update(number_of(m.value() or b"") // BATCH for m in messages if not m.error())
        self._consumer.close()
