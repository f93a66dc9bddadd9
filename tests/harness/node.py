import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from prometheus_client.parser import text_string_to_metric_families

from harness import ONCELOG
from harness.client import Reply, request
from harness.ports import free_address
from harness.process import Process

type Settings = dict[str, Any]


def merged(base: Settings, changes: Settings) -> Settings:
    """`base` with `changes` laid over it. Maps are merged; anything else is replaced."""
    result = dict(base)
    for key, value in changes.items():
        both_maps = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both_maps else value
    return result


class Node(Process):
    """One oncelog process, with a configuration file, a data folder and ports of its own."""

    def __init__(self, folder: Path, arguments: Sequence[str], overrides: Settings) -> None:
        self.service = arguments[0]
        self.config_file = folder / "oncelog.yaml"
        self.data_dir = folder / "data"
        own = {
            "data_dir": str(self.data_dir),
            "access": {"http": free_address(), "grpc": free_address()},
            "admin": {"http": free_address(), "grpc": free_address()},
            "strategy": {"grpc": free_address()},
        }
        self._own = merged(own, overrides)
        self.http: str = self._own["access"]["http"]
        self.grpc: str = self._own["access"]["grpc"]
        self.feed: str = self._own["strategy"]["grpc"]
        self.admin: str = self._own["admin"]["http"]
        super().__init__([ONCELOG, *arguments, "--config", self.config_file], folder / "oncelog.log")

    def configure(self, shared: Settings) -> None:
        """Writes the file, less the sections that `shared` sets to None.

        If the process runs, waits until it has taken or refused the change.
        """
        readings = self._readings()
        self.config_file.parent.mkdir(parents=True, exist_ok=True)
        draft = self.config_file.with_suffix(".draft")
        settings = {key: value for key, value in merged(shared, self._own).items() if shared.get(key, {}) is not None}
        draft.write_text(yaml.safe_dump(settings, allow_unicode=True))
        draft.replace(self.config_file)
        if self.running:
            self.wait_until(lambda: self._readings() > readings, f"{self.service} to read its file")

    def override(self, shared: Settings, **changes: Any) -> None:
        """Like `configure`, after changing what goes into this file alone."""
        self._own = merged(self._own, changes)
        self.configure(shared)

    def _readings(self) -> int:
        return len(re.findall('"configuration (reloaded|refused)', self.log()))

    def start(self) -> None:
        self.launch()
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        self.wait_until(self._is_ready, f"{self.service} to be ready")

    def _is_ready(self) -> bool:
        try:
            return request(self.admin, "/readyz").status == 200
        except ConnectionError:
            return False

    def health(self) -> Reply:
        return request(self.admin, "/healthz")

    def samples(self, name: str, **labels: str) -> list[float]:
        """The values of a metric's series that have these labels."""
        families = text_string_to_metric_families(request(self.admin, "/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return [sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items()]

    def metric(self, name: str, **labels: str) -> float:
        values = self.samples(name, **labels)
        assert values, f"{self.service} has no metric {name} with {labels}"
        return sum(values)
