"""How well the scores order the rows within each query."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.metrics.metric import Loss, Metric, divide
from sensiflow.errors import InputError


@dataclass(frozen=True, eq=False, kw_only=True)
class Ndcg(Metric):
    """scikit-learn's `ndcg_score`, averaged over the queries. One with no relevant row cannot go wrong."""

    top: int | None = None
    of_order: bool = True
    within_units: bool = True
    by_rows: bool = True

    def truth_from(self, labels: Floats, unit: Positions) -> Floats:
        if len(np.atleast_2d(labels)) > 1 or labels.min() < 0:
            raise InputError(f"The metric {self.name} needs one relevance for each row, of 0 or more.")
        return np.vstack([labels, unit])

    def loss(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> Loss:
        changes, _, draws, count = predicted.shape
        rows = np.flatnonzero(weight)
        gain, query = truth[0, rows], np.unique(truth[1, rows], return_inverse=True)[1]
        sizes = np.bincount(query)
        place = np.arange(len(rows)) - (np.cumsum(sizes) - sizes).repeat(sizes)
        discount = (place < (self.top or len(rows))) / np.log2(place + 2)
        ideal = _gained(gain, gain, query, discount)
        # A query counts by its rows' mean weight, and not by their number.
        counts = np.bincount(query, weight[rows]) / sizes
        value, influence = np.empty((changes, draws)), np.zeros((changes, draws, count))
        for change, draw in np.ndindex(value.shape):
            scores = np.round(predicted[change, -1, draw, rows], 12)
            lost = 1 - divide(_gained(gain, scores, query, discount), ideal, 1.0)
            mean = value[change, draw] = lost @ counts / counts.sum()
            influence[change, draw, rows] = mean + ((lost - mean) / sizes / counts.sum())[query]
        return Loss(value, influence)


def _gained(gain: Floats, scores: Floats, query: Positions, discount: Floats) -> Floats:
    """Each query's discounted gain. Rows that tie share their places."""
    order = np.argsort(-scores)
    order = order[np.argsort(query[order], kind="stable")]
    query, scores = query[order], scores[order]
    tie = np.cumsum(np.append(0, (query[1:] != query[:-1]) | (scores[1:] != scores[:-1])))
    return np.bincount(query, gain[order] * (np.bincount(tie, discount) / np.bincount(tie))[tie])
