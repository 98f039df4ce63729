"""The one question that a route answers: the predictions for these rows with this feature replaced."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from sensiflow.engine.arrays import Column, Floats, Positions
from sensiflow.engine.model import Response


@dataclass(frozen=True, eq=False)
class Change:
    """New values for one feature: in draw `d`, the `i`th row asked about gets value number `picks[d, i]`."""

    columns: tuple[int, ...]
    """The feature's columns in the table; several for a group."""
    picks: Positions
    """Shaped (draws, rows). Changes often share one such array."""
    values: tuple[Column, ...] | None = None
    """For each column, the values to pick from. None: the table's own, so a pick is a donor row."""


@dataclass(frozen=True, eq=False)
class Answer:
    outputs: Floats
    """Shaped (changes, outputs, draws, rows). What a change does not move equals the baseline exactly."""
    predicted_rows: int


@dataclass(frozen=True)
class Budget:
    """What a route may spend, and on how large a job."""

    cells: int
    """About how many (feature, draw, row) predictions will be asked for."""
    room: int
    """Bytes for the route, with all its workers at work."""
    workers: int
    always: bool = False
    """Take a fast route even where opening it costs more than it saves."""
    labels: bool = False
    """The metric reads classes only."""


class Route(Protocol):
    """A model bound to a table. The engine owns the parallelism, so `predict` itself keeps to one core."""

    @property
    def name(self) -> str: ...

    @property
    def reason(self) -> str:
        """Why the model's own prediction function runs, if it does."""

    @property
    def response(self) -> Response: ...

    @property
    def baseline(self) -> Floats:
        """Shaped (outputs, rows of the table)."""

    @property
    def workers(self) -> int:
        """How many threads may call `predict` at once, within the budget."""

    @property
    def batch_rows(self) -> int:
        """How many rows it best predicts at once."""

    @property
    def call_cells(self) -> int:
        """How many (change, draw, row) predictions are best asked for in one call."""

    def predict(self, rows: Positions, changes: Sequence[Change]) -> Answer:
        """`rows` ascend without repeats, and all the changes have the same number of draws."""


class Unsupported(Exception):
    """A fast route does not fit. The message is the reason that the plan gives."""
