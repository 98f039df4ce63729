"""What the engine needs of a metric."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions

Reads = Literal["value", "probability", "score", "label"]
Output = Literal["finest", "decisions", "classes"]
"""What the model is asked for: the most that it tells (probabilities, if it has any), its decision values, or
its own classes, which need not be the likeliest."""


@dataclass(frozen=True, eq=False)
class Loss:
    value: Floats
    """Shaped (changes, draws); NaN where the metric is undefined."""
    influence: Floats | None
    """Shaped (changes, draws, rows): the loss's derivative in each row's weight, up to a constant.
    Intervals come from it. None where it is unknown, and a jackknife must stand in."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Metric:
    name: str
    reads: Reads
    """Labels come as class positions (changes, draws, rows); the rest as (changes, outputs, draws, rows)."""
    best: float = 1.0
    rises_with_loss: bool = False
    soft: bool = False
    """Whether the truth is a probability for each class, (outputs, rows), and not a class position."""
    has_influence: bool = True
    takes_weights: bool = True
    prefers_decisions: bool = False
    """It reads a model's decision values where the model has both those and probabilities."""
    also: tuple[Output, ...] = ()
    """Further outputs that it reads. They follow the first along the axis of outputs."""
    positive: int = 1
    """The position of the positive class among two."""
    moves: "Metric | None" = None
    """What measures sensitivity instead, where this metric cannot hold predictions to predictions."""
    of_order: bool = False
    """It reads only the order of one score, so every constant guess is as good as any other."""
    within_units: bool = False
    """It compares a unit's rows, so it needs each unit whole."""
    by_rows: bool = False
    """A row's influence is a loss of its own, which can be averaged over a segment."""

    @property
    def outputs(self) -> tuple[Output, ...]:
        if self.reads == "label":
            return ("classes",)
        return ("decisions" if self.prefers_decisions else "finest", *self.also)

    def truth_from(self, labels: NDArray[Any], unit: Positions) -> NDArray[Any]:
        return labels

    def fits(self, targets: int, outputs: int) -> bool:
        """Whether it can hold so many numbers that were predicted for a row to so many labels."""
        return outputs == (1 if self.of_order else targets)

    def completed(self, outputs: NDArray[Any]) -> NDArray[Any]:
        """Made-up values of its first output, followed by those of `also` that would go with them."""
        return outputs

    def loss(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> Loss:
        """The distance from the best score. The weights sum to 1."""
        raise NotImplementedError

    def score(self, loss: float) -> float:
        return self.best + loss if self.rises_with_loss else self.best - loss


def divide(top: Any, bottom: Any, otherwise: float = 0.0) -> Floats:
    shape = np.broadcast_shapes(np.shape(top), np.shape(bottom))
    return np.divide(top, bottom, out=np.full(shape, otherwise), where=np.asarray(bottom) != 0)
