"""Holds the lines of a queue against the answers that the senders got. It uses nothing of oncelog."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from chaos.events import BATCH, Answer, is_unchanged, number_of

_EXAMPLES = 3


@dataclass
class Verdict:
    records: int = 0
    lost: int = 0
    doubled: int = 0
    changed: int = 0
    unexpected: int = 0  # Refused, never sent, or not selected by the flow.
    examples: dict[str, list[str]] = field(default_factory=dict)

    def note(self, problem: str, example: object) -> None:
        setattr(self, problem, getattr(self, problem) + 1)
        if len(examples := self.examples.setdefault(problem, [])) < _EXAMPLES:
            examples.append(str(example))


def check(lines: Iterable[bytes], answers: Sequence[int], selected: Sequence[bool]) -> Verdict:
    """`answers` has an Answer for each batch; `selected` says which places of a batch the flow takes."""
    verdict = Verdict()
    copies = _count_copies(lines, len(answers) * BATCH, verdict)
    whole, nothing = bytes(selected), bytes(BATCH)
    for batch, answer in enumerate(answers):
        least = whole if answer == Answer.ACKNOWLEDGED else nothing
        most = nothing if answer == Answer.REFUSED else whole
        found = copies[batch * BATCH : (batch + 1) * BATCH]
        if found in (least, most):
            continue
        for place, count in enumerate(found):
            if count < least[place]:
                verdict.note("lost", batch * BATCH + place)
            elif count > most[place]:
                verdict.note("doubled" if most[place] else "unexpected", batch * BATCH + place)
    return verdict


def _count_copies(lines: Iterable[bytes], events: int, verdict: Verdict) -> bytearray:
    copies = bytearray(events)
    for line in lines:
        verdict.records += 1
        try:
            number = number_of(line)
        except ValueError:
            number = -1
        if not 0 <= number < events:
            verdict.note("unexpected", line)
            continue
        copies[number] = 2 if copies[number] else 1
        if not is_unchanged(line, number):
            verdict.note("changed", line)
    return copies
