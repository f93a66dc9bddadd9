import shutil
from datetime import datetime
from pathlib import Path
from typing import Any

from harness import ONCELOG
from harness.install import Install
from harness.kafka import Cluster
from harness.node import Node, Settings
from harness.process import Command, Process


def name_of(process: Process) -> str:
    return process.log_file.parent.name


class NamedInstall(Install):
    """Each process gives Kafka its name as `client.id`, so that the proxy can tell them apart."""

    def __init__(self, folder: Path, kafka: Cluster, settings: Settings) -> None:
        # Processes start all through a run, and a build in the meantime must not change what is tested.
        shutil.copytree(ONCELOG.parent / "../lib", folder / "lib")
        (folder / "bin").mkdir()
        self._binary = shutil.copy(ONCELOG, folder / "bin/oncelog")
        super().__init__(folder, kafka, settings)

    def add(self, *arguments: str, **overrides: Any) -> Node:
        node = super().add(*arguments, **overrides)
        node.override(self.settings, kafka={"client": {"client.id": name_of(node)}})
        node.command = [self._binary, *node.command[1:]]
        return node

    def command(self, *arguments: str) -> Command:
        return [self._binary, *super().command(*arguments)[1:]]

    def watermarks(self) -> dict[str, datetime]:
        """None while a broker that has just come back keeps `admin status` from an answer."""
        try:
            return super().watermarks()
        except AssertionError as error:
            if "cannot reach Kafka" not in str(error):
                raise
            return {}

    def named(self, name: str) -> Node:
        return next(node for node in self.nodes if name_of(node) == name)
