"""The route for CatBoost's symmetric trees, with or without categories."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model
from sensiflow.engine.routes.coding import columns_of, require_finite
from sensiflow.engine.routes.links import Link, round_to_grid
from sensiflow.engine.routes.route import Answer, Budget, Change, Route, Unsupported
from sensiflow.engine.routes.trees import symmetric_kernels as kernels
from sensiflow.engine.routes.trees.catboost_coding import CatBoostCoding, exported
from sensiflow.engine.routes.trees.catboost_file import read_file
from sensiflow.engine.routes.trees.threads import each_in_threads

_LINKS = {
    "Logloss": "two_classes",
    "CrossEntropy": "two_classes",
    "MultiClass": "softmax",
    "MultiLogloss": "sigmoid",
    "MultiCrossEntropy": "sigmoid",
    "Poisson": "exponential",
    "Tweedie": "exponential",
}
_CALL_OUTPUTS = 250_000
_CODED_COLUMNS = 32
# The file, and the arrays that are made of it.
_FILE_COPIES = 4

Reach = tuple[Positions, Positions, Positions]
"""What a change needs: the columns that are read, the hash tables and the splits."""


class SymmetricRoute(Route):
    name = "trees"

    def __init__(self, model: Model, table: Table, budget: Budget) -> None:
        booster = model.estimator
        _require_served(booster, table)
        self.response, self.workers = model.response, budget.workers
        data = exported(booster, "cbm")
        if _FILE_COPIES * len(data) > budget.room:
            raise Unsupported("a copy of the trees does not fit in the memory budget")
        file = read_file(data, len(table.names))
        self.trees, self._lookups = file.trees, file.lookups
        values, ends = file.trees.values, file.lookups.ends
        scale, bias = booster.get_scale_and_bias()
        values *= scale
        # On this grid every sum of leaves is exact. So cells that reach the same leaves tie, as in the model.
        round_to_grid(values, 4 * len(file.trees.first_leaf) * np.abs(values).max(), 51)
        self.link = Link(_function(model), np.zeros(len(values)) + (bias or 0))

        self._columns, self._slots = len(table.names), int(ends[-1, 2])
        self._table_of_part, self._table_of_statistic = (
            np.repeat(np.arange(len(ends) - 1), np.diff(ends[:, at])) for at in (0, 2)
        )
        everything = self.reach(range(self._columns))
        self._used = set(everything[0].tolist())
        row_bytes = 4 * self._columns + 2 * len(file.trees.first_leaf)
        scratch_bytes = 4 * kernels.CELLS * self._slots * self.workers
        if _FILE_COPIES * len(data) + len(table) * row_bytes + scratch_bytes > budget.room:
            raise Unsupported("a coded copy of the table, with its leaves, does not fit in the memory budget")
        self._coding = CatBoostCoding(file)
        self._x = self._coded_table(table)
        self.leaves = np.zeros((len(file.trees.first_leaf), len(table)), np.uint16)
        self.sums = self._settle(everything)
        self.baseline = self.link.of_table(self.sums)
        self.batch_rows, self.call_cells = len(table), _CALL_OUTPUTS // len(self.baseline)

    def predict(self, rows: Positions, changes: Sequence[Change]) -> Answer:
        sums = np.empty((len(changes), len(self.sums), *changes[0].picks.shape))
        sums[:] = self.sums[:, np.newaxis, rows]
        rows, scratch = np.require(rows, np.int64, ("C", "W")), self._scratch()
        cells, cell_of = np.empty((2, sums[0, 0].size), np.int64), np.empty(sums.shape[2:], np.int64)
        for each, out in zip(changes, sums, strict=True):
            # The model may refuse a value in a column that no tree reads.
            pool = self._x if each.values is None else self._coding.encode(each.columns, each.values)
            used = np.flatnonzero([column in self._used for column in each.columns])
            if not len(used):
                continue
            slots = np.array(each.columns, np.int64)[used]
            change = slots, pool, slots if each.values is None else used
            picks = np.require(each.picks, np.int64, ("C", "W"))
            count = kernels.distinct(self._x, rows, change, picks, cells, cell_of)
            moves = self._moves(self.reach(slots), change, cells[:, :count].copy(), scratch)
            out += moves.take(cell_of, axis=1)
        return Answer(self.link(sums), sums[:, 0].size)

    def _moves(self, reach: Reach, change: Any, cells: Positions, scratch: Any) -> Floats:
        """For each cell, and then zeros for the draws that have none."""
        moves = np.zeros((len(self.trees.values), cells.shape[1] + 1))
        model = tuple(self.trees), tuple(self._lookups)
        kernels.perturb(*model, self._x, self.leaves, reach, change, cells, moves, scratch)
        return moves

    def reach(self, columns: Any) -> Reach:
        asked, parts = self.trees.questions[:, 0], self._lookups.parts[:, 0]
        changed, tables = np.zeros(self._slots, bool), np.zeros(len(self._lookups.ends) - 1, bool)
        changed[columns] = True
        tables[self._table_of_part[changed[parts]]] = True
        tables &= np.diff(self._lookups.ends[:, 2]) > 0  # a file may hold a table that no statistic reads
        changed[self._columns :] = tables[self._table_of_statistic]
        splits = np.flatnonzero(changed[asked])
        read = np.zeros(self._slots, bool)
        read[asked[splits]] = read[parts[tables[self._table_of_part]]] = True
        return np.flatnonzero(read[: self._columns]), np.flatnonzero(tables), splits

    def _settle(self, everything: Reach) -> Floats:
        """Take every row from each tree's first leaf to its own, and add up those."""
        no_change = np.zeros(0, np.int64), self._x, np.zeros(0, np.int64)

        def moves(rows: Positions) -> Floats:
            return self._moves(everything, no_change, np.stack([rows, rows]), self._scratch())[:, :-1]

        count = self._x.shape[1]
        threads = min(self.workers, 1 + count // kernels.CELLS)
        moved = each_in_threads(moves, np.array_split(np.arange(count), threads), threads)
        return np.hstack(moved) + self.trees.values[:, self.trees.first_leaf].sum(axis=1, keepdims=True)

    def _scratch(self) -> tuple[NDArray[Any], ...]:
        cells = kernels.CELLS
        return np.empty((self._slots, cells), np.int32), np.empty(cells, np.uint64), np.empty(cells, np.int32)

    def _coded_table(self, table: Table) -> NDArray[np.int32]:
        x = np.zeros((self._columns, len(table)), np.int32)
        columns = sorted(self._used) if table.is_sparse else list(range(self._columns))
        if table.is_sparse:
            require_finite(table.data.data, nan=True)
        for start in range(0, len(columns), _CODED_COLUMNS):
            some = columns[start : start + _CODED_COLUMNS]
            x[some] = self._coding.encode(some, columns_of(table, some))
        return x


def _require_served(booster: Any, table: Table) -> None:
    if booster.get_text_feature_indices() or booster.get_embedding_feature_indices():
        raise Unsupported("CatBoost splits on statistics of text or embeddings")
    known, given = booster.feature_names_, list(map(str, table.data.columns)) if table.is_frame else []
    if set(known) <= set(given) and given[: len(known)] != known:
        raise Unsupported("CatBoost would take the table's columns in another order")


def _function(model: Model) -> str:
    booster = model.estimator
    loss = booster.get_all_params()["loss_function"].partition(":")[0]
    function = _LINKS.get(loss, "identity")
    # A classifier may keep a threshold of its own, and then its classes are not its likeliest.
    if model.classes is not None and (function == "identity" or booster.get_probability_threshold() != 0.5):
        raise Unsupported("the booster's objective or threshold has no fast route")
    if loss == "RMSEWithUncertainty":
        raise Unsupported("the booster's objective has no fast route")
    return function
