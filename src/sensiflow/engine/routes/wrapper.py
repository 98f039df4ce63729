"""The route for wrappers: each member answers by its own route, and the wrapper's own code combines them."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine import parts
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model, last_digit
from sensiflow.engine.routes.calibration import measure_cost
from sensiflow.engine.routes.members import Member, Question, open_members
from sensiflow.engine.routes.pairs import edits_of, pairs_of
from sensiflow.engine.routes.route import Answer, Budget, Change, Opener, Route, Unsupported, undo_rounding
from sensiflow.engine.routes.stand_ins import Wrapper, wrapper_of
from sensiflow.engine.routes.ties import Ties
from sensiflow.errors import InputError

Read = dict[Question, Floats]
"""The members' answers for some cells, each shaped (outputs, cells)."""

_CALL_CELLS = 125_000
_CALL_BYTES = 100_000_000
# The wrapper's arithmetic makes many passes, which should find their arrays in the cache.
_BATCH_ROWS = 32_768
# With fewer, the fixed cost of the wrapper's calls would outweigh what its members' routes save.
_LEAST_BATCH_ROWS = 128
# For each column that the last step gets: copies on the way to it, and what it makes of them.
_LAST_STEP_FLOATS = 8


def open_wrapper(model: Model, table: Table, budget: Budget, best_route: Opener) -> Route | None:
    wrapper = wrapper_of(model.estimator)
    if wrapper is None or model.method is None:
        return None
    if budget.labels and not (wrapper.likeliest and model.method == "predict_proba"):
        model = model.for_labels()
    members = open_members(wrapper, model, table, replace(budget, room=budget.room // 2), best_route)
    return WrapperRoute(wrapper, members, model, table, replace(budget, room=budget.room // 2))


class WrapperRoute(Route):
    def __init__(
        self, wrapper: Wrapper, members: dict[Question, Member], model: Model, table: Table, budget: Budget
    ) -> None:
        self._wrapper, self._members, self._model, self._table = wrapper, members, model, table
        routes = [each.route for each in members.values()]
        names = list(dict.fromkeys(each.name for each in members.values()))
        self.name = f"{wrapper.name} + " + (f"({', '.join(names)})" if len(names) > 1 else names[0])
        self.response, self.reason = model.response, next((each.reason for each in routes if each.reason), "")
        self.has_float32 = any(
            each.route.has_float32 or each.example.dtype == np.float32 for each in members.values()
        )
        # A fast route may have no use for more workers, but only a black box can be harmed by them.
        self.workers = min((each.workers for each in routes if each.reason), default=budget.workers)
        shared = wrapper.last_step is None or parts.sharing(wrapper.last_step) == "threads"
        self._combining = nullcontext() if shared else threading.Lock()
        self._before = {question: each.baseline for question, each in members.items()}
        self._fit_into(budget.room // 2 // self.workers)
        if hasattr(wrapper.last_step, "predict"):
            self.batch_rows = min(self.batch_rows, self._rows_that_fit(budget.room))
        self._ties = Ties(model, table, replace(budget, room=budget.room // 2))
        self.baseline, tied = self._combine(self._before, np.arange(len(table)))
        self._ties.settle_table(self.baseline, tied)
        self._rounding = 8 * last_digit(self.baseline)

    def _fit_into(self, room: int) -> None:
        """Half a worker's room holds the members' answers, and half the wrapper's work on them."""
        width = sum(len(each.route.baseline) for each in self._members.values())
        self._most_cells = room // 2 // (8 * (3 * width + 8))
        passed = width + len(self._table.names) * self._wrapper.reads_table
        self.batch_rows = min(_BATCH_ROWS, min(room // 2, _CALL_BYTES) // (8 * _LAST_STEP_FLOATS * passed))
        if self._most_cells < len(self._table) or not self.batch_rows:
            raise Unsupported("the members' predictions do not fit in the memory budget")
        self.call_cells = min(self._most_cells, _CALL_CELLS, _CALL_BYTES // (16 * width))

    def _rows_that_fit(self, room: int) -> int:
        """A final model may take any memory for a row, so it is watched as the black box would be."""

        def combined(numbers: Positions) -> Floats:
            rows = numbers[:, 0]
            return self._combine({question: each[:, rows] for question, each in self._before.items()}, rows)[
                0
            ].T

        numbers = Table(np.arange(len(self._table))[:, np.newaxis], ["row"])
        rows = 0
        with suppress(InputError):
            # No worker runs yet, so the probes may take all the room. Later the batches share a quarter.
            rows = int(room / 4 / self.workers / measure_cost(Model(combined, None), numbers, room).row_bytes)
        if rows < _LEAST_BATCH_ROWS:
            raise Unsupported("the final model's work does not fit in the memory budget")
        return rows

    def predict(self, rows: Positions, changes: Sequence[Change]) -> Answer:
        outputs, predicted = self.unmoved(rows, changes), 0
        for some, draws in _pieces(len(changes), len(changes[0].picks), self._most_cells // len(rows)):
            piece, moved = changes[some], outputs[some, :, draws]
            if moved.shape[2] < outputs.shape[2]:
                piece = [replace(change, picks=change.picks[draws]) for change in piece]
            after, most = {}, 0
            for question, member in self._members.items():
                answer = member.route.predict(rows, piece)
                after[question], most = member.read(answer.outputs), max(most, answer.predicted_rows)
            predicted += most
            if self._wrapper.reads_table:
                self._write_changed(rows, piece, after, moved)
            else:
                self._write_moved(rows, piece, after, moved)
        return Answer(outputs, predicted)

    def _write_moved(self, rows: Positions, changes: Sequence[Change], after: Read, outputs: Floats) -> None:
        """Only a cell in which some member has moved can differ from the baseline."""
        moved = np.zeros(outputs[:, 0].shape, bool)
        for question, each in after.items():
            moved |= (each != self._before[question].take(rows, axis=1)[:, np.newaxis]).any(axis=1)
        if not moved.any():
            return
        cells, size = np.flatnonzero(moved), moved[0].size
        skipped = cells // size * size
        read = {}
        for question, each in after.items():
            width = each.shape[1]
            read[question] = each.take(cells + skipped * (width - 1) + size * np.arange(width)[:, np.newaxis])
        cell_rows = rows[cells % len(rows)]
        combined, tied = self._combine(read, cell_rows)
        undo_rounding(combined, self.baseline.take(cell_rows, axis=1), self._rounding)
        for position, values in enumerate(combined):
            outputs[:, position][moved] = values
        moved.ravel()[cells] = tied
        self._ties.settle(rows, changes, outputs, moved)

    def _write_changed(
        self, rows: Positions, changes: Sequence[Change], after: Read, outputs: Floats
    ) -> None:
        for at, change in enumerate(changes):
            pairs = pairs_of(self._table, rows, change)
            if len(pairs.rows):
                read = {q: each[at].reshape(each.shape[1], -1)[:, pairs.chosen] for q, each in after.items()}
                values = replace(change, picks=pairs.picks, values=pairs.values)
                combined, _ = self._combine(read, pairs.rows, values)
                undo_rounding(combined, self.baseline.take(pairs.rows, axis=1), self._rounding)
                pairs.write(combined, outputs[at])

    def _combine(
        self, read: Read, rows: Positions, change: Change | None = None
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """The outputs for these cells, and which of them lie on a threshold. `change` has a pick for each."""
        outputs, tied = [], np.zeros(len(rows), bool)
        for start in range(0, len(rows), self.batch_rows):
            batch = slice(start, start + self.batch_rows)
            some, count = {question: each[:, batch] for question, each in read.items()}, len(rows[batch])
            X = np.zeros((count, 1))
            if self._wrapper.reads_table:
                edits = change and edits_of(
                    change.columns, change.values or (), change.picks[batch], slice(0, count)
                )
                X = self._table.build(rows[batch], edits or ())
            if self._wrapper.cuts and self.response == "label":
                margin = 1e-5 if self.has_float32 else 1e-9
                low, high = (self._run(_nudged(some, by), X) for by in (-margin, margin))
                outputs.append(low)
                tied[batch] = low[0] != high[0]
            else:
                outputs.append(self._run(some, X))
        return np.concatenate(outputs, axis=1, dtype=np.float64), tied

    def _run(self, read: Read, X: Any) -> Floats:
        wrapper = self._wrapper.answering(lambda *question: self._members[question].as_given(read[question]))
        with self._combining:
            return replace(self._model, estimator=wrapper).predict(X)


def _nudged(read: Read, by: float) -> Read:
    return {question: each + by * (1 + np.abs(each)) for question, each in read.items()}


def _pieces(changes: int, draws: int, most: int) -> Iterator[tuple[slice, slice]]:
    """Some changes and some of their draws, with at most so many draws in all."""
    together = max(1, most // draws)
    for first in range(0, changes, together):
        for draw in range(0, draws, most):
            yield slice(first, first + together), slice(draw, draw + most)
