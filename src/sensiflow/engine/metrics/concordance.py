"""Harrell's concordance: of the pairs in which one is known to have failed first, the part put in that order."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.metrics.metric import Loss, Metric
from sensiflow.errors import InputError


@dataclass(frozen=True, eq=False, kw_only=True)
class Concordance(Metric):
    of_order: bool = True
    of_times: bool = False
    """The model predicts how long a life is, and not its risk."""

    def truth_from(self, labels: Floats, unit: Positions) -> Floats:
        """A time, and 1 where the event was seen."""
        if len(labels) == 1:
            return np.vstack([np.abs(labels), labels > 0])
        if len(labels) > 2:
            raise InputError(
                f"The metric {self.name} needs a time and an event, but a row has {len(labels)} labels."
            )
        first, second = labels
        if np.isin(second, (0, 1)).all():
            return labels
        if np.isin(first, (0, 1)).all():
            return labels[::-1]
        if not (first == second).any():
            raise InputError(
                f"The metric {self.name} needs a time and an event, but neither column of labels is 0 and 1. "
                "Give 1 where the event was seen, and 0 where the time was cut short."
            )
        return np.vstack([first, first == second])  # the time's lower and upper bounds

    def loss(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> Loss:
        from sensiflow.engine.metrics.pair_kernels import ordered_pairs  # Numba is slow to import

        changes, _, draws, rows = predicted.shape
        time, event = truth
        # One that was last seen alive at a time has outlived one that failed at that time.
        turn = 2 * np.unique(time, return_inverse=True)[1] + (event == 0)
        order = np.argsort(turn, kind="stable")
        back = np.argsort(order)
        given = turn[order], event[order] > 0, weight[order]

        def agreeing(risk: Floats) -> Floats:
            rank, found = np.unique(risk[order], return_inverse=True)[1], np.zeros(rows)
            ordered_pairs(rank, *given, found, np.zeros((2, 2, rows + 1)))
            return found[back]

        pairs = 2 * agreeing(np.zeros(rows))
        value, influence = np.full((changes, draws), np.nan), np.zeros((changes, draws, rows))
        if not (total := pairs @ weight):
            return Loss(value, influence)
        for change, draw in np.ndindex(value.shape):
            right = agreeing(np.round(predicted[change, 0, draw], 12) * (-1 if self.of_times else 1))
            value[change, draw] = 1 - (score := right @ weight / total)
            influence[change, draw] = 2 * (score * pairs - right) / total
        return Loss(value, influence)
