"""Cells whose prediction hangs on a tie or on a last digit go to the black box."""

import threading
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model
from sensiflow.engine.routes.blackbox import BlackBox, black_box
from sensiflow.engine.routes.route import Budget, Change, Unsupported


class Ties:
    """The black box is opened at the first tie, which most models never have."""

    def __init__(self, model: Model, table: Table, budget: Budget) -> None:
        self._model, self._table, self._budget = model, table, replace(budget, cells=0)
        self._box: BlackBox | None = None
        self._opening = threading.Lock()

    def settle_table(self, baseline: Floats, tied: NDArray[np.bool_]) -> None:
        if tied.any():
            np.copyto(baseline, self._opened().baseline, where=tied)

    def settle(
        self, rows: Positions, changes: Sequence[Change], outputs: Floats, tied: NDArray[np.bool_]
    ) -> None:
        """`tied` is shaped (changes, draws, rows)."""
        some = np.flatnonzero(tied.any(axis=(1, 2))).tolist()
        if some:
            box = self._opened()
            with self._callers:
                answer = box.predict(rows, [changes[at] for at in some], tied[some])
            for at, settled in zip(some, answer.outputs, strict=True):
                np.copyto(outputs[at], settled, where=tied[at])

    def _opened(self) -> BlackBox:
        with self._opening:
            if self._box is None:
                self._box = black_box(self._model, self._table, self._budget)
                self._callers = threading.Semaphore(self._box.workers)
        if self._box.whole_tables:
            raise Unsupported("how the model breaks a tie depends on the other rows")
        return self._box
