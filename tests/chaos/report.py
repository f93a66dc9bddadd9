"""What a run found, as a table and as JSON."""

import statistics
from dataclasses import asdict, dataclass, field
from typing import Any

from chaos.checker import Verdict


@dataclass
class Outcome:
    kind: str
    began_at: str
    in_flight: int
    resume_seconds: float
    evidence: str


@dataclass
class Report:
    seed: int
    settings: dict[str, Any]
    seconds: int = 0
    faults: list[Outcome] = field(default_factory=list)
    events: dict[str, int] = field(default_factory=dict)
    queues: dict[str, Verdict] = field(default_factory=dict)
    archive: Verdict = field(default_factory=Verdict)
    audit: Any = None
    failures: list[str] = field(default_factory=list)

    def by_kind(self) -> dict[str, dict[str, float]]:
        kinds = sorted({fault.kind for fault in self.faults})
        groups = {kind: [fault for fault in self.faults if fault.kind == kind] for kind in kinds}
        return {kind: _summary(faults) for kind, faults in (groups | {"total": self.faults}).items() if faults}

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"kinds": self.by_kind()}

    def as_text(self) -> str:
        lines = [f"{'FAULT':<18} {'COUNT':>5} {'MEDIAN RESUME':>14} {'WORST RESUME':>13} {'LEAST IN FLIGHT':>16}"]
        row = "{:<18} {count:>5} {median_seconds:>12.1f} s {worst_seconds:>11.1f} s {least_in_flight:>16,}"
        lines += [row.format(kind, **summary) for kind, summary in self.by_kind().items()]
        lines += ["", "events: " + ", ".join(f"{count:,} {what}" for what, count in self.events.items())]
        found = "{}: {records:,} records, {lost} lost, {doubled} doubled, {changed} changed, {unexpected} unexpected"
        lines += [found.format(f"queue {flow}", **asdict(verdict)) for flow, verdict in self.queues.items()]
        lines += [found.format("archive", **asdict(self.archive))]
        lines += [f"audit: {self.audit['status']}"] if self.audit else []
        lines += [f"FAILED: {failure}" for failure in self.failures]
        lines += [f"{'failed' if self.failures else 'passed'} in {self.seconds} s with seed {self.seed}"]
        return "\n".join(lines)


def _summary(faults: list[Outcome]) -> dict[str, float]:
    seconds = [fault.resume_seconds for fault in faults]
    return {
        "count": len(faults),
        "median_seconds": round(statistics.median(seconds), 2),
        "worst_seconds": max(seconds),
        "least_in_flight": min(fault.in_flight for fault in faults),
    }
