"""The route for pipelines: transform once, and replace a feature's block of output columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sensiflow.engine.arrays import Positions
from sensiflow.engine.columns.table import Edit, Table
from sensiflow.engine.model import Model
from sensiflow.engine.routes.blackbox import black_box
from sensiflow.engine.routes.coding import columns_of
from sensiflow.engine.routes.columnwise import leading_steps
from sensiflow.engine.routes.encoding import transformed
from sensiflow.engine.routes.route import Answer, Budget, Change, Opener, Route, Unsupported
from sensiflow.models.wrappers import predicting_steps

# A transformer holds its parts and their join at once, and a step's input beside its output.
_CELL_BYTES = 3 * 8
_CELLS_WORTH_HANDING_OVER = 50_000
_WIDEST_BLACK_BOX_BLOCK = 64


def open_pipeline(model: Model, table: Table, budget: Budget, best_route: Opener) -> Route | None:
    pipeline = model.estimator
    if (steps := predicting_steps(pipeline)) is None:
        return None
    count, sources = leading_steps(steps[:-1], np.arange(len(table.names)))
    reason = f"the step {type(steps[count]).__name__} is not known to work column by column"
    leading = [step for step in steps[:count] if hasattr(step, "transform")]
    last = count == len(steps) - 1
    if not leading:
        if last:
            return best_route(replace(model, estimator=steps[-1]), table, budget)
        raise Unsupported(reason)
    fitted_to = getattr(leading[0], "feature_names_in_", None)
    if table.is_frame and fitted_to is not None and list(fitted_to) != list(table.data.columns):
        raise Unsupported("the table's columns are not those that the pipeline was fitted to")

    front = Front(leading, sources, table, budget)
    rest = replace(model, estimator=steps[-1] if last else pipeline[count:])
    budget = replace(budget, room=budget.room // 2)
    if last:
        try:
            return PipelineRoute(front, best_route(rest, front.transformed, budget))
        except Unsupported as refusal:
            reason = str(refusal)
    # The black box edits a block column by column, which past some width costs more than transforming.
    small = budget.cells < _CELLS_WORTH_HANDING_OVER and not budget.always
    if small or max(map(len, front.blocks)) > _WIDEST_BLACK_BOX_BLOCK or front.transformed.is_sparse:
        raise Unsupported(reason)
    inner = black_box(rest.for_labels() if budget.labels else rest, front.transformed, budget, reason)
    if inner.whole_tables or inner.in_processes:
        raise Unsupported(reason)
    return PipelineRoute(front, inner)


class Front:
    """The leading steps, which work column by column."""

    def __init__(self, steps: list[Any], sources: Positions, table: Table, budget: Budget) -> None:
        self.steps, self.width, self.table = steps, len(sources), table
        self.cells_that_fit = budget.room // (2 * _CELL_BYTES * budget.workers)
        ends = np.cumsum(np.bincount(sources, minlength=len(table.names)))
        self.blocks = [each.tolist() for each in np.split(np.argsort(sources, kind="stable"), ends[:-1])]
        too_large = len(table) * self.width * _CELL_BYTES > budget.room // 2
        if too_large and not self._run(table.build(np.arange(1))).is_sparse:
            raise Unsupported("the transformed table does not fit in the memory budget")
        # A step may write into its input. A frame is copied sooner than its rows are gathered.
        self.transformed = self._run(
            table.data.copy().reset_index(drop=True) if table.is_frame else table.build(np.arange(len(table)))
        )

    def _run(self, data: Any) -> Table:
        rows = data.shape[0]
        try:
            for step in self.steps:
                data = transformed(step, data)
        except MemoryError:
            raise
        except Exception:
            raise Unsupported("a step of the pipeline refuses some values") from None
        data = data.tocsr() if sparse.issparse(data) else data
        if not (isinstance(data, np.ndarray | pd.DataFrame) or sparse.issparse(data)):
            raise Unsupported(f"the pipeline's steps pass on a {type(data).__name__}")
        if data.shape != (rows, self.width):
            raise Unsupported("the pipeline's steps give other columns than expected")
        return Table(data, [str(column) for column in range(self.width)])

    def translate(self, changes: Sequence[Change]) -> list[Change]:
        """The same changes to the transformed table. A donor's transformed values are in it already."""
        translated = [
            Change(tuple(sorted(at for column in each.columns for at in self.blocks[column])), each.picks)
            for each in changes
        ]
        waiting = {at: each for at, each in enumerate(changes) if each.values is not None}
        while waiting:
            # Changes to different columns cannot meet, so they share a transform.
            taken: set[int] = set()
            together = {}
            for at, each in list(waiting.items()):
                if taken.isdisjoint(each.columns):
                    taken.update(each.columns)
                    together[at] = waiting.pop(at)
            pools = {
                c: v
                for each in together.values()
                for c, v in zip(each.columns, each.values or (), strict=True)
            }
            rows = max(map(len, pools.values()))
            needed = sum(len(translated[at].columns) for at in together)
            if rows * (needed if self.transformed.is_sparse else self.width) > self.cells_that_fit:
                raise Unsupported("the transformed values do not fit in the memory budget")
            edits = [
                Edit(column, slice(0, rows), pool[np.arange(rows) % len(pool)])
                for column, pool in pools.items()
            ]
            table = self._run(self.table.build(np.zeros(rows, np.intp), edits))
            for at in together:
                translated[at] = replace(translated[at], values=columns_of(table, translated[at].columns))
        return translated


class PipelineRoute(Route):
    def __init__(self, front: Front, inner: Route) -> None:
        self.front, self.inner, self.reason = front, inner, inner.reason
        self.name = f"pipeline + {inner.name.removeprefix('pipeline + ')}"
        self.response, self.baseline, self.workers = inner.response, inner.baseline, inner.workers
        self.batch_rows, self.call_cells = inner.batch_rows, inner.call_cells
        self.has_float32 = inner.has_float32

    def predict(self, rows: Positions, changes: Sequence[Change]) -> Answer:
        translated = self.front.translate(changes)
        reaching = [at for at, change in enumerate(translated) if change.columns]
        if len(reaching) == len(changes):
            return self.inner.predict(rows, translated)
        outputs = self.unmoved(rows, changes)
        if not reaching:
            return Answer(outputs, 0)
        answer = self.inner.predict(rows, [translated[at] for at in reaching])
        outputs[reaching] = answer.outputs
        return Answer(outputs, answer.predicted_rows)
