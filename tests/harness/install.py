import subprocess
import uuid
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import orjson

from harness import ONCELOG, WRITE_KEY
from harness.client import Reply, basic_auth, batch_body, request
from harness.events import Event
from harness.kafka import Cluster
from harness.node import Node, Settings, merged
from harness.process import Command
from harness.waiting import wait_until

SERVICES = ("access", "fanout", "flow", "filter")
ALL = {"name": "all", "events": ["*"]}


def json_lines(command: Command) -> Iterator[Event]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=1 << 20) as reader:
        assert reader.stdout
        try:
            yield from map(orjson.loads, reader.stdout)
            assert reader.wait() == 0, f"{command} failed"
        finally:
            reader.kill()


class Install:
    """One pipeline: a standalone process on the embedded log or, given a cluster, a process per service.

    `settings` are the configuration's keys. As a context manager, it kills its processes at the end of the block.
    """

    def __init__(self, folder: Path, kafka: Cluster | None, settings: Settings) -> None:
        self.folder = folder
        self.kafka = kafka
        self.prefix = f"t{uuid.uuid4().hex[:10]}"
        self.nodes: list[Node] = []
        base: Settings = {"sources": [{"name": "shop", "write_keys": [WRITE_KEY]}], "flows": [ALL]}
        if kafka:
            base["kafka"] = {"topic_prefix": self.prefix, "client": {"bootstrap.servers": kafka.address}}
        self.settings = merged(base, settings)
        for service in SERVICES if kafka else ["standalone"]:
            self.add(service)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for node in self.nodes:
            node.kill()

    def add(self, *arguments: str, **overrides: Any) -> Node:
        """One more process, not yet started. `overrides` go into its file alone."""
        node = Node(self.folder / f"{len(self.nodes)}-{arguments[0]}", arguments, overrides)
        node.configure(self.settings)
        self.nodes.append(node)
        return node

    def node(self, service: str) -> Node:
        """The first process that runs `service`."""
        return next(node for node in self.nodes if node.service in (service, "standalone"))

    @property
    def access(self) -> Node:
        return self.node("access")

    def start(self) -> Self:
        """Starts each process that is not running."""
        for node in self.nodes:
            if not node.running:
                node.launch()
        for node in self.nodes:
            node.wait_until_ready()
        return self

    def stop(self, *services: str) -> None:
        """Drains every process that runs one of `services`."""
        for node in self.nodes:
            if node.service in (*services, "standalone"):
                assert node.stop() == 0, node.log()[-3000:]

    def configure(self, **changes: Any) -> None:
        """Rewrites every process's file, and waits until those that run have read it."""
        self.settings = merged(self.settings, changes)
        for node in self.nodes:
            node.configure(self.settings)

    def command(self, *arguments: str) -> Command:
        return [ONCELOG, *arguments, "--config", self.access.config_file]

    def run(self, *arguments: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        """Runs a subcommand that must end with `status`."""
        done = subprocess.run(self.command(*arguments), capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode == status, f"{arguments} ended with {done.returncode}:\n{done.stdout}\n{done.stderr}"
        return done

    def post(self, events: Iterable[Event], write_key: str = WRITE_KEY, headers: Mapping[str, str] = {}) -> Reply:
        body = batch_body(map(orjson.dumps, events))
        return request(self.access.http, "/v1/batch", body, {**basic_auth(write_key), **headers})

    def send(self, events: list[Event], write_key: str = WRITE_KEY) -> list[Event]:
        """Posts one batch, which must be accepted. Returns `events`."""
        reply = self.post(events, write_key)
        assert reply.status == 200, reply.text
        return events

    def topic(self, stream: str) -> str:
        return f"{self.prefix}.{stream}"

    def status(self) -> Any:
        return orjson.loads(self.run("admin", "status", "--json").stdout)

    def complete_audit(self, *options: str) -> Any:
        """A node that stalls for a moment makes an audit incomplete, so this asks again."""

        def report() -> Any:
            found = orjson.loads(self.run("audit", "--json", *options).stdout)
            return None if found["status"] == "incomplete" else found

        return wait_until(report, "a complete audit")

    def balance(self, flow: str) -> dict[str, int]:
        """The terms that are not zero in a flow's audit, which must find no mismatch."""
        [found] = (one for one in orjson.loads(self.run("audit", "--json").stdout)["flows"] if one["flow"] == flow)
        return {term: int(count) for term, count in found.items() if term != "flow" and int(count)}

    def watermarks(self) -> dict[str, datetime]:
        """By task: it has handled every event received before this time."""
        tasks = self.status()["tasks"]
        return {task["name"]: datetime.fromisoformat(task["watermark"]) for task in tasks if "watermark" in task}

    def settle(self, *flows: str, stage: str = "filter", timeout: float = 120) -> None:
        """Waits until all that was accepted, repeats included, has passed `stage` in these flows, or in all."""
        now = datetime.now(UTC)
        partitions = {flow["name"]: flow.get("partitions", 2) for flow in self.settings["flows"]} | {"_system": 1}
        behind = {f"{stage}.{flow}.{index}" for flow in flows or partitions for index in range(partitions[flow])}

        def caught_up() -> bool:
            behind.difference_update(task for task, watermark in self.watermarks().items() if watermark >= now)
            return not behind

        try:
            wait_until(caught_up, "the watermarks", timeout)
        except TimeoutError as error:
            error.add_note(f"Behind {now}: {sorted(behind)}\n{self.run('admin', 'status').stdout}")
            raise

    def queue_reader(self, flow: str, *, to_end: bool) -> Command:
        """The command that prints a queue from its start: kcat on Kafka, and otherwise `oncelog tail`."""
        if self.kafka:
            return self.kafka.kcat(self.topic(f"queue.{flow}"), to_end=to_end)
        return self.command("tail", flow, "--from-start", *(["--exit-at-end"] if to_end else []))

    def queue(self, flow: str = "all") -> list[Event]:
        """What the queue holds now."""
        return list(json_lines(self.queue_reader(flow, to_end=True)))

    def delivered(self, flow: str = "all") -> list[Event]:
        """What the queue holds once nothing more is on its way."""
        self.settle(flow)
        return self.queue(flow)

    def dead_letters(self) -> list[Event]:
        self.settle()
        return list(json_lines(self.command("tail", "--dead", "--from-start", "--exit-at-end")))
