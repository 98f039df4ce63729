"""The route for tree ensembles: a changed feature moves a row only from a split on that feature."""

import threading
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from sensiflow.engine.arrays import Column, Floats, Positions
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model
from sensiflow.engine.routes.coding import columns_of, require_finite
from sensiflow.engine.routes.compiling import afford_kernels
from sensiflow.engine.routes.methods import require_method
from sensiflow.engine.routes.route import Answer, Budget, Change, Route, Unsupported
from sensiflow.engine.routes.trees.ensembles import find_ensemble
from sensiflow.engine.routes.trees.importing import Ensemble
from sensiflow.models.wrappers import is_one_of

if TYPE_CHECKING:
    from sensiflow.engine.routes.trees.bitmaps import Bitmaps
    from sensiflow.engine.routes.trees.forest import Index

_SYMMETRIC_TREE_SECONDS, _HASH_SECONDS = 3e-9, 200e-9
_CALL_OUTPUTS = 750_000
_LEAST_CALL_FEATURES = 8
# A table that is stored by row is turned in tiles that stay in the cache.
_CODED_COLUMNS, _CODED_ROWS = 32, 2048


def open_trees(model: Model, table: Table, budget: Budget) -> Route | None:
    if is_one_of(model.estimator, {"CatBoostClassifier", "CatBoostRegressor", "CatBoostRanker"}, "catboost"):
        return _open_symmetric(model, table, budget)
    source = find_ensemble(model.estimator)
    if source is None:
        return None
    _require_method(model, source.value_methods)
    if model.log_odds and budget.labels:  # XGBoost cuts its log-odds at 0.5
        raise Unsupported("the booster's classes are not its likeliest ones")
    budget = afford_kernels(budget, budget.cells * source.row_seconds, f".trees.{source.kernels}")
    return TreeRoute(model, table, budget, source.read(model, table))


def _open_symmetric(model: Model, table: Table, budget: Budget) -> Route:
    booster = model.estimator
    _require_method(model)
    row_seconds = (
        booster.tree_count_ * _SYMMETRIC_TREE_SECONDS + len(booster.get_cat_feature_indices()) * _HASH_SECONDS
    )
    budget = afford_kernels(budget, budget.cells * row_seconds, ".trees.symmetric_kernels")
    from sensiflow.engine.routes.trees.symmetric import SymmetricRoute

    return SymmetricRoute(model, table, budget)


def _require_method(model: Model, value_methods: Sequence[str] = ("predict",)) -> None:
    multilabel = (model.method, model.response) == ("predict_proba", "value")
    if not multilabel:
        require_method(model, "tree", value_methods)


class TreeRoute(Route):
    name = "trees"

    def __init__(self, model: Model, table: Table, budget: Budget, ensemble: Ensemble) -> None:
        from sensiflow.engine.routes.trees.bitmaps import questions_of
        from sensiflow.engine.routes.trees.forest import Forest

        self.response, self.workers = model.response, budget.workers
        self.link, self._coding = ensemble.link, ensemble.coding
        self._room = budget.room - sum(
            len(part.left) * 16 + part.value.nbytes // 2 for part in ensemble.parts
        )
        if self._room <= 0:
            raise Unsupported("a packed copy of the trees does not fit in the memory budget")
        self.forest = Forest(ensemble, len(table.names), budget.workers)
        self._numbers = self.forest.number[1:].tolist()
        self._room -= 4 * len(table) * (len(self.forest.columns) + 1)
        if self._room <= 0:
            raise Unsupported("a float32 copy of the table does not fit in the memory budget")
        self.x = self._coded_table(table)
        self._questions = questions_of(self.forest, len(table), self._room // 2, self.workers)
        self.whole = self._indexed(self.x, self._room * 3 // 4, self.workers)
        self._part: tuple[bytes, Index | Bitmaps] | None = None
        self._indexing = threading.Lock()
        self.baseline = self.link.of_table(self.whole.sums)
        self.batch_rows = min(self.whole.block_rows, len(table))
        self.call_cells = _CALL_OUTPUTS // len(self.baseline)
        # Features in one call share each block's way into the cache.
        if not self._questions and len(table) > 8 * self.batch_rows:
            self.call_cells = max(self.call_cells, _LEAST_CALL_FEATURES * budget.cells // len(table.names))

    def predict(self, rows: Positions, changes: Sequence[Change]) -> Answer:
        index = self._index(rows)
        sums = np.empty((len(changes), self.forest.outputs, *changes[0].picks.shape))
        start = 0
        for _, alike in groupby(changes, lambda each: id(each.picks if each.values is None else each)):
            some = list(alike)
            features = [[self._numbers[c] for c in each.columns if self._numbers[c]] for each in some]
            pool, sources = self.x, np.array([c for each in features for c in each], np.int64)
            if (values := some[0].values) is not None:
                pool = self._coded(some[0].columns, values)
                sources = np.tile(np.arange(len(pool)), len(some))
            index.perturb(features, pool, sources, some[0].picks, sums[start : start + len(some)])
            start += len(some)
        return Answer(self.link(sums), sums[:, 0].size)

    def _index(self, rows: Positions) -> "Index | Bitmaps":
        if len(rows) == self.x.shape[1]:
            return self.whole
        with self._indexing:
            if self._part is None or self._part[0] != rows.tobytes():
                index = self._indexed(self.x.take(rows, axis=1), self._room // 4)
                self._part = rows.tobytes(), index
            return self._part[1]

    def _indexed(self, x: Floats, room: int, threads: int = 1) -> "Index | Bitmaps":
        from sensiflow.engine.routes.trees.bitmaps import Bitmaps
        from sensiflow.engine.routes.trees.forest import Index

        if self._questions:
            return Bitmaps(self._questions, x)
        return Index(self.forest, x, room, self.workers, threads)

    def _coded(self, columns: Sequence[int], values: Sequence[Column]) -> Floats:
        """The columns that some tree splits on. The model may refuse a value in the others too."""
        coded = self._coding.encode(columns, values)
        used = [self._numbers[column] > 0 for column in columns]
        return coded if all(used) else coded[used]

    def _coded_table(self, table: Table) -> Floats:
        x = np.zeros((len(self.forest.columns) + 1, len(table)), np.float32)
        columns: Sequence[int] = range(len(table.names))
        if table.is_sparse:
            columns = self.forest.columns.tolist()
            require_finite(table.data.data, self._coding.takes_nan)
        filled = 1
        for start in range(0, len(columns), _CODED_COLUMNS):
            some = columns[start : start + _CODED_COLUMNS]
            values = columns_of(table, some)
            for low in range(0, len(table), _CODED_ROWS):
                coded = self._coded(some, [each[low : low + _CODED_ROWS] for each in values])
                x[filled : filled + len(coded), low : low + _CODED_ROWS] = coded
            filled += len(coded)
        return x
