"""The one question that a route answers: the predictions for these rows with this feature replaced."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sensiflow.engine.arrays import Column, Floats, Positions
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model, Response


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


class Route:
    """A model bound to a table. The engine owns the parallelism, so `predict` itself keeps to one core."""

    name: str
    response: Response
    baseline: Floats
    """Shaped (outputs, rows of the table)."""
    workers: int
    """How many may call `predict` at once, within the budget."""
    batch_rows: int
    """How many rows it best predicts at once."""
    call_cells: int
    """How many (change, draw, row) predictions are best asked for in one call."""
    reason: str = ""
    """Why the model's own prediction function runs, if it does."""
    in_processes: bool = False
    """Its workers must be processes, as the model may not be safe to share between threads."""
    whole_tables: bool = False
    """It must be asked about all the table's rows at once."""
    varies: bool = False
    """Its predictions differ from call to call."""
    has_float32: bool = False
    """A part of the model rounds to float32, whatever type its predictions have."""

    def predict(self, rows: Positions, changes: Sequence[Change]) -> Answer:
        """`rows` ascend without repeats, and all the changes have the same number of draws."""
        raise NotImplementedError

    def with_smaller_batches(self) -> "Route":
        return self

    def unmoved(self, rows: Positions, changes: Sequence[Change]) -> Floats:
        """Fresh outputs for these changes, with every cell at the baseline."""
        outputs = np.empty((len(changes), len(self.baseline), *changes[0].picks.shape))
        outputs[:] = self.baseline.take(rows, axis=1)[:, np.newaxis]
        return outputs


Opener = Callable[[Model, Table, Budget], Route]
"""Gives a model's best fast route, or raises `Unsupported`."""


class Unsupported(Exception):
    """A fast route does not fit. The message is the reason that the plan gives."""


def undo_rounding(outputs: Floats, before: Floats, rounding: Floats | float) -> None:
    """In (outputs, cells), put back each cell that only its place in a batch has moved."""
    np.copyto(outputs, before, where=(np.abs(outputs - before) <= rounding).all(axis=0))
