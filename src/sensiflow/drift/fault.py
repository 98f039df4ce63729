"""A fault in a run: what is wrong, where, and what it does to the predictions."""

from dataclasses import dataclass
from typing import Literal

from sensiflow.drift.wording import rounded

FaultKind = Literal[
    "type",
    "gap",
    "unknown",
    "stuck",
    "woke",
    "pile",
    "amounts",
    "mix",
    "relation",
    "rows",
    "model",
]
_VALUES_NAMED = 6


@dataclass(frozen=True)
class Segment:
    """The rows in which a column holds one of these values."""

    column: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        more = len(self.values) - _VALUES_NAMED
        return f"{self.column} = {', '.join(self.values[:_VALUES_NAMED])}" + (
            f" and {more} more" if more > 0 else ""
        )


@dataclass(frozen=True)
class Impact:
    """What a fault does to the predictions, as estimated by mending it."""

    prediction_shift: float
    """The change of the mean prediction."""
    flipped: float | None
    """The part of all the rows whose predicted class changes. None for a model without classes."""
    output: str = "prediction"
    """What shifts, such as the probability of a class."""

    def __str__(self) -> str:
        way = "raises" if self.prediction_shift > 0 else "lowers"
        size = rounded(abs(self.prediction_shift))
        shift = (
            f"{way} the mean {self.output} by about {size}"
            if self.prediction_shift
            else f"leaves the mean {self.output} alone"
        )
        return shift if self.flipped is None else f"{shift}, and flips {self.flipped:.1%} of the decisions"


@dataclass(frozen=True, kw_only=True)
class Details:
    """What is known of a symptom besides its words."""

    segment: Segment | None = None
    value: float | str | None = None
    """Of a pile: the value that the rows pile up on."""
    factor: float | None = None
    """What the values were multiplied by, where that is known exactly."""
    bounds: tuple[float, float] | None = None
    """Of rows that lie far outside: what they lie outside of."""
    partner: str | None = None
    """The column that it has changed places with."""
    distance: float = 0.0
    """How far the column's numbers have moved: in usual deviations, or as a factor of their spread."""


@dataclass(frozen=True)
class Fault(Details):
    feature: str | None
    """None for a fault of the run as a whole."""
    kind: FaultKind
    sentence: str
    rows: float = 1.0
    """The part of the rows that it affects."""
    column: str | None = None
    news: bool = True
    """False where its episode has already shown this symptom, and about as badly."""
    impact: Impact | None = None

    @property
    def spares_values(self) -> bool:
        """Some rows lack a value, and the others are as they should be."""
        return self.kind == "gap" and self.rows < 0.5
