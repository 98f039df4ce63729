"""Each block's part in the error of a metric that gives no influences, from scoring parts of the table."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.design import at_fractions
from sensiflow.engine.metrics.metric import Metric, divide

BLOCKS = 16
"""Few, since each costs calls."""
_ROWS_TO_SCORE_ALONE = 100


class Jackknife:
    """The draws stand in one long table, where a cell belongs to its row's block and to its donor's."""

    def __init__(
        self,
        metric: Metric,
        truth: NDArray[Any],
        weight: Floats,
        own: Positions,
        lent: Positions | None,
        blocks: int,
        before: tuple[NDArray[Any], float] | None,
    ) -> None:
        """`own` and `lent` are the cells' blocks, shaped (draws, rows). `before` are the predictions that
        others are compared with and their loss, unless that is 0."""
        self._metric, self._blocks, self._before = metric, blocks, before
        draws, rows = own.shape
        kept = np.flatnonzero(weight)
        if not metric.takes_weights and np.ptp(weight[kept]) > 0:
            # Once for all parts of the table, since drawing each by its weights would add noise.
            kept, weight = at_fractions(weight, (np.arange(len(kept)) + 0.5) / len(kept)), np.ones(rows)
        self._cells = (kept + rows * np.arange(draws)[:, np.newaxis]).ravel()
        self._truth, self._weight = np.tile(truth.take(kept, axis=-1), draws), np.tile(weight[kept], draws)
        self._sides = [side.ravel()[self._cells] for side in (own, lent) if side is not None]
        self._is_long = np.bincount(own[0, kept], minlength=blocks).min() >= _ROWS_TO_SCORE_ALONE

    def parts(self, predicted: NDArray[Any], loss: float) -> Floats:
        """Of the rise in loss from `before`. `loss` is the mean over the draws."""
        if np.isnan(loss) or self._blocks < 2:
            return np.zeros(self._blocks)
        parts = self._alone(predicted, loss) if self._is_long else None
        if parts is not None and self._alone_before is not None:
            return parts - self._alone_before
        left_out = self._left_out(predicted)
        # A metric that sums over the rows has grown with the long table.
        scale = float(divide(loss, np.nanmean(left_out), 1.0)) if np.isfinite(left_out).any() else np.nan
        left_out = left_out - self._left_out_before
        if np.isnan(left_out).all():
            return left_out
        return np.nan_to_num(np.nanmean(left_out) - left_out) * scale * np.sqrt(1 - 1 / self._blocks)

    def _alone(self, predicted: NDArray[Any], loss: float) -> Floats | None:
        """Score each block by itself, which reads the table twice in all, and not once for each block.

        None unless the blocks' losses average to the whole table's. Those of a sum or a maximum do not.
        """
        long, parts = _long(predicted), np.zeros(self._blocks)
        for blocks in self._by_block:
            losses = np.array(
                [self._loss(truth, long.take(cells, axis=-1), weight) for cells, truth, weight in blocks]
            )
            mass = np.array([weight.sum() for _, _, weight in blocks]) / self._weight.sum()
            found = mass * (losses - mass @ losses)
            if not abs(mass @ losses - loss) <= np.linalg.norm(found) + 1e-12 * abs(loss):
                return None
            parts += found
        return parts / np.sqrt(1 - 1 / self._blocks)

    @cached_property
    def _by_block(self) -> list[list[tuple[Positions, NDArray[Any], Floats]]]:
        def taken(at: Positions) -> tuple[Positions, NDArray[Any], Floats]:
            return self._cells[at], self._truth.take(at, axis=-1), self._weight[at]

        return [
            [taken(np.flatnonzero(side == block)) for block in range(self._blocks)] for side in self._sides
        ]

    @cached_property
    def _alone_before(self) -> Floats | None:
        return np.zeros(self._blocks) if self._before is None else self._alone(*self._before)

    def _left_out(self, predicted: NDArray[Any]) -> Floats:
        """The loss without each block's rows, and without the values that they gave."""
        long = _long(predicted).take(self._cells, axis=-1)
        rests = (np.all([side != block for side in self._sides], axis=0) for block in range(self._blocks))
        return np.array([self._loss(self._truth, long, self._weight * rest) for rest in rests])

    @cached_property
    def _left_out_before(self) -> Floats:
        return np.zeros(self._blocks) if self._before is None else self._left_out(self._before[0])

    def _loss(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> float:
        if not (total := weight.sum()):
            return np.nan
        return self._metric.loss(
            truth, predicted[np.newaxis, ..., np.newaxis, :], weight / total
        ).value.item()


def _long(predicted: NDArray[Any]) -> NDArray[Any]:
    return predicted.reshape(*predicted.shape[:-2], -1)
