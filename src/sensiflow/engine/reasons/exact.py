"""Exact reasons from the insides of trees and linear models, held to the model's own predictions."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model
from sensiflow.engine.reasons.method import Found
from sensiflow.engine.reasons.outcome import Outcome
from sensiflow.engine.reasons.reasons import Scale
from sensiflow.engine.reasons.tables import Background
from sensiflow.engine.routes.linear import LinearRoute, open_linear
from sensiflow.engine.routes.methods import unbound
from sensiflow.engine.routes.pipeline import PipelineRoute, open_pipeline
from sensiflow.engine.routes.route import Budget, Change, Route, Unsupported
from sensiflow.engine.routes.trees.tree_route import TreeRoute, open_trees
from sensiflow.engine.routes.verification import Features, check, require_match
from sensiflow.models.wrappers import looked_through

_SCALES: dict[str, Scale] = {"two_classes": "log-odds", "sigmoid": "log-odds", "exponential": "log"}
_NO_LINK = ("identity", "complemented")
_BATCH_ROWS = 2048


class Exact:
    """Raises `Unsupported`, here or in `reasons`, with the cause why the model must be called."""

    def __init__(
        self, model: Model, table: Table, feature_of: Positions, budget: Budget, keeps_scale: bool
    ) -> None:
        route = whole = _additive_route(model, table, budget)
        self._name, self._features = whole.name, int(feature_of.max()) + 1
        while isinstance(route, PipelineRoute):
            sources = np.empty(route.front.width, np.int64)
            for column, block in enumerate(route.front.blocks):
                sources[block] = column
            route, feature_of = route.inner, feature_of[sources]
        if route.reason:
            raise Unsupported(route.reason)
        self._route, self._feature_of = route, feature_of
        self._link = route.link  # type: ignore[attr-defined]
        self._budget = replace(budget, room=budget.room // 2)
        if keeps_scale and self._link.function not in _NO_LINK:
            raise Unsupported("the model does not add up its parts on the scale of its prediction")
        self.outputs = _confirmed(whole, model, table)
        if route is not whole:  # Whole rows do not show whether a column's outputs were traced to it.
            columns = [(column,) for column in range(len(table.names))]
            check(whole, model, table, columns, partial(_swaps, len(table)))

    def reasons(self, rows: int, background: Background, outcome: Outcome) -> Found:
        link = self._link
        output, sign = outcome.among(len(link.offset))
        values = np.zeros((rows, self._features))
        sums = self._share_out(output, background, values)
        gaps = sums[:rows] - sums[background.rows] @ background.weight - values.sum(axis=1)
        if not (np.abs(gaps) <= 1e-9 * (np.abs(sums).max() + np.abs(values).sum(axis=1))).all():
            raise Unsupported("the exact reasons did not add up to the model's own predictions")
        values *= sign * link.scale / link.divisor
        values += 0.0  # A feature without effect would show as -0.
        predictions = sign * link.scale * (sums / link.divisor + link.offset[output])
        if link.function == "complemented" and sign < 0:
            predictions += 1
        scale = outcome.scale if link.function in _NO_LINK else _SCALES.get(link.function, "margin")
        return Found(values, None, predictions, scale, self._name)

    def _share_out(self, output: int, background: Background, values: Floats) -> Floats:
        """Write the reasons for the model's sum of leaves or of products, and give that sum for each row."""
        route = self._route
        if isinstance(route, LinearRoute):
            _add_linear_reasons(route, self._feature_of, output, background, values)
            return route.sums[output]
        from sensiflow.engine.reasons.trees import add_tree_reasons

        if isinstance(route, TreeRoute):
            coded, feature_of = partial(route.x.take, axis=1), self._feature_of[route.forest.columns]
            add_tree_reasons(route.forest, coded, feature_of, output, background, self._budget, values)
            return route.whole.sums[output]
        from sensiflow.engine.reasons.symmetric import SymmetricRoute, as_forest

        assert isinstance(route, SymmetricRoute)
        add_tree_reasons(
            *as_forest(route, self._feature_of, output, self._budget), 0, background, self._budget, values
        )
        return route.sums[output]


def _additive_route(model: Model, table: Table, budget: Budget) -> Route:
    model = unbound(model)
    model = replace(model, estimator=looked_through(model.estimator))
    route = (
        open_trees(model, table, budget)
        or open_linear(model, table, budget)
        or open_pipeline(model, table, budget, _additive_route)
    )
    if route is None:
        estimator = getattr(model.estimator, "wrapped", model.estimator)
        name = type(estimator).__name__ if model.method else "a function"
        raise Unsupported(f"{name} is not known to be made of trees or to be linear")
    return route


def _confirmed(route: Route, model: Model, table: Table) -> Floats:
    """The model's own outputs for the whole table, which the route's must match."""
    batches = np.array_split(np.arange(len(table)), -(-len(table) // _BATCH_ROWS))
    given = np.concatenate([model.call(table.build(rows)) for rows in batches])
    require_match(route, model, given, route.baseline)
    return model.outputs(given)


def _swaps(count: int, rows: Positions, features: Features) -> list[Change]:
    donors = np.stack([(rows + 1) % count, count - 1 - rows])
    return [Change(columns, donors) for columns in features]


def _add_linear_reasons(
    route: LinearRoute, feature_of: Positions, output: int, background: Background, out: Floats
) -> None:
    """A column adds its weight times its distance from the background's mean."""
    matrix, columns = route.inputs.matrix, np.arange(len(feature_of))
    weights = sparse.csr_array(
        (route.weights[:, output], (columns, feature_of)), (len(columns), out.shape[1])
    )
    usual = background.weight @ matrix[background.rows] @ weights
    for low in range(0, len(out), _BATCH_ROWS):
        some = slice(low, min(low + _BATCH_ROWS, len(out)))
        own = matrix[some] @ weights
        out[some] += (own.toarray() if sparse.issparse(own) else own) - usual
