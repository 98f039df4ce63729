"""What a look at one column can find."""

from dataclasses import dataclass

from sensiflow.drift.fault import Fault, FaultKind, Segment

SURE = 2
"""The score of a symptom that is there or not, with no degrees."""


@dataclass(frozen=True)
class Symptom:
    kind: FaultKind
    score: float
    """1 is the bar."""
    words: str
    """They follow the column's name."""
    rows: float = 1.0
    segment: Segment | None = None
    value: float | str | None = None
    factor: float | None = None
    bounds: tuple[float, float] | None = None
    partner: str | None = None
    distance: float = 0.0
    natural: bool = False
    """The world does this too, so it takes more evidence in a minor feature or on a first weekend."""

    def as_fault(self, feature: str, column: str, subject: str) -> Fault:
        details = self.segment, self.value, self.factor, self.bounds, self.partner, self.distance
        return Fault(feature, self.kind, f"{subject} {self.words}.", float(self.rows), column, *details)


def percent(part: float) -> str:
    return f"{part:.0%}" if part >= 0.0095 or part < 0.0005 else f"{part:.1%}"


def times(factor: float) -> str:
    return f"{rounded(factor)} times" if factor > 0.1 else f"1/{rounded(1 / factor)}"


def rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.12g}"
