"""What a look at one column can find."""

from dataclasses import dataclass, fields

from sensiflow.drift.fault import Details, Fault, FaultKind

SURE = 2
"""The score of a symptom that is there or not, with no degrees."""


@dataclass(frozen=True)
class Symptom(Details):
    kind: FaultKind
    score: float
    """1 is the bar."""
    words: str
    """They follow the column's name."""
    rows: float = 1.0
    natural: bool = False
    """The world does this too, so it takes more evidence in a minor feature or on a first weekend."""

    def as_fault(self, feature: str, column: str, subject: str) -> Fault:
        details = {each.name: getattr(self, each.name) for each in fields(Details)}
        return Fault(feature, self.kind, f"{subject} {self.words}.", float(self.rows), column, **details)
