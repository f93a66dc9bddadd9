from collections.abc import Sequence
from dataclasses import dataclass


@dataclass
class Row:
    """One target, with both figures from the same run."""

    what: str
    found: str
    beside: str
    target: str
    met: bool


def markdown(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the heading. All columns but the first are aligned right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    padded = ([title.ljust(widths[0]), *map(str.rjust, cells, widths[1:])] for title, *cells in lines)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)


def percentile(values: Sequence[float], fraction: float) -> float:
    return sorted(values)[min(len(values) - 1, int(len(values) * fraction))]
