"""What a review has found. It holds no cell of any row."""

from dataclasses import dataclass

from sensiflow.drawing.figures import Figure
from sensiflow.drift.scores import Comparison
from sensiflow.engine.outages import Outages
from sensiflow.engine.pruning.pruned import Pruned
from sensiflow.result import Result


@dataclass(frozen=True)
class Example:
    """One row's reasons, with its values told only roughly."""

    title: str
    prediction: float
    leading: tuple[tuple[str, float], ...]
    """A feature with its value in words, and what it adds."""
    figure: Figure


@dataclass(frozen=True)
class Examples:
    quantity: str
    """What is explained, such as `probability of 'Yes'`."""
    base: float
    base_rows: int
    """How many rows it is the mean of."""
    is_sampled: bool
    rows: tuple[Example, ...]


@dataclass(frozen=True, eq=False)
class Challenger:
    result: Result
    comparison: Comparison


@dataclass(frozen=True)
class Unanswered:
    why: str

    def __bool__(self) -> bool:
        return False


@dataclass(frozen=True, eq=False, repr=False)
class Contents:
    result: Result
    """With segments and interactions."""
    target: str | None
    examples: Examples | Unanswered
    pruned: Pruned | Unanswered
    outages: Outages | Unanswered
    challenger: Challenger | Unanswered
