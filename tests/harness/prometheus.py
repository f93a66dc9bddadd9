"""The shipped dashboards and rules, and a Prometheus to put their queries to."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

import orjson
import yaml

from harness import ROOT
from harness.client import request

RULES = ROOT / "deploy/prometheus/rules.yaml"


def alerts() -> list[Any]:
    return [rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]]


def panel_queries() -> Iterator[tuple[str, set[str]]]:
    """Each query as Grafana would send it, with the labels that its legend shows."""
    for file in sorted((ROOT / "deploy/grafana/dashboards").iterdir()):
        for panel in orjson.loads(file.read_bytes())["panels"]:
            for target in panel.get("targets", []):
                query = target["expr"].replace("$job", "oncelog").replace("$__rate_interval", "5m")
                yield query, set(re.findall(r"{{(\w+)}}", target["legendFormat"]))


def metric_names(query: str) -> set[str]:
    return set(re.findall(r"\boncelog_\w+", query))


class Prometheus:
    def __init__(self, address: str) -> None:
        self._address = address

    def api(self, path: str, **parameters: str) -> Any:
        reply = request(self._address, f"/api/v1/{path}?{urlencode(parameters)}")
        assert reply.status == 200, f"{parameters}: {reply.text}"
        return reply.json()["data"]

    def labels(self, query: str) -> list[dict[str, str]]:
        """Of each series in the result."""
        return [series["metric"] for series in self.api("query", query=query)["result"]]
