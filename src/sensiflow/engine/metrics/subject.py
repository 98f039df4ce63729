"""What the metrics are to score."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from sensiflow.engine.metrics.form import PLAIN, Form
from sensiflow.engine.model import Model


@dataclass(frozen=True, eq=False)
class Subject:
    model: Model
    labels: NDArray[Any] | None
    """The model's classes, and then any others."""
    outputs: int
    """How many classes the model has, or how many numbers it predicts for a row."""
    columns: int
    targets: int = 1
    """How many numbers a row's label holds."""
    events: tuple[int, ...] = ()
    """Which of these are only ever 0 or 1."""
    form: Form = PLAIN
