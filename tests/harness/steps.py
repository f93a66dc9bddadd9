"""For the tests and the benchmark of flow steps: `oncelog check` on sample events, and the things that steps read."""

import gzip
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from mmdb_writer import MMDBWriter
from netaddr import IPSet  # type: ignore[import-untyped]

from harness import ONCELOG, ROOT, WRITE_KEY
from harness.events import Event

USER_AGENTS = ROOT.parent / "shared/data/user-agents"
SECRET = "a secret of some length"


@dataclass
class Preview:
    lines: list[str]
    dead: list[Event]
    summary: str

    @property
    def records(self) -> list[Event]:
        return [json.loads(line) for line in self.lines]

    @property
    def reasons(self) -> list[str]:
        return [letter["reason"] for letter in self.dead]


def check(folder: Path, flows: list[Any] | str, *arguments: str, status: int = 0) -> subprocess.CompletedProcess[str]:
    """Runs `oncelog check` in `folder`. `flows` may be YAML text."""
    text = flows if isinstance(flows, str) else yaml.safe_dump(flows, allow_unicode=True)
    sources = f"[{{name: shop, write_keys: [{WRITE_KEY}]}}, {{name: app, write_keys: [wk_app]}}]"
    (folder / "oncelog.yaml").write_text(f"sources: {sources}\nflows:\n{text}")
    done = subprocess.run(
        [ONCELOG, "check", *arguments], cwd=folder, capture_output=True, text=True, timeout=200, check=False
    )
    assert done.returncode == status, done.stderr
    return done


def preview_flows(folder: Path, flows: list[Any], events: list[Any]) -> Preview:
    """What the last of `flows` makes of `events`, each of which is an event or its JSON text."""
    lines = (event if isinstance(event, str) else json.dumps(event) for event in events)
    (folder / "events.jsonl").write_text("\n".join(lines))
    done = check(folder, flows, "--flow", flows[-1]["name"], "--events", "events.jsonl")
    *letters, summary = done.stderr.split("\n")[:-1]
    dead = [json.loads(line.removeprefix("oncelog: dead letter: ")) for line in letters]
    return Preview(done.stdout.split("\n")[:-1], dead, summary.removeprefix("oncelog: "))


def preview(folder: Path, steps: list[Any], events: list[Any]) -> Preview:
    return preview_flows(folder, [{"name": "f", "steps": steps}], events)


def shared_cases(name: str) -> list[dict[str, str]]:
    """The cases in one of uap-core's test files. A part that a case lacks is empty."""
    data = (USER_AGENTS / name).read_bytes()
    parsed = yaml.load(gzip.decompress(data) if name.endswith(".gz") else data, yaml.CBaseLoader)
    return list(parsed["test_cases"])


def write_maxmind(path: Path, networks: dict[str, dict[str, Any]]) -> None:
    writer = MMDBWriter(ip_version=6, ipv4_compatible=True, database_type="GeoLite2-City")
    for network, values in networks.items():
        writer.insert_network(IPSet([network]), values)
    writer.to_db_file(str(path))
