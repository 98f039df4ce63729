"""Metrics of how the scores rank the rows: AUC and average precision."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats
from sensiflow.engine.metrics.base import Loss, Metric, divide

Area = Callable[[Floats, Floats], tuple[float, Floats, Floats]]
"""From the positives' and negatives' weight at each distinct score, lowest first: the area, and its
derivative in each of those weights."""


def roc_area(positives: Floats, negatives: Floats) -> tuple[float, Floats, Floats]:
    beaten = (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    beating = 1 - (np.cumsum(positives) - positives / 2) / positives.sum()
    area = float(positives @ beaten / positives.sum())
    return area, (beaten - area) / positives.sum(), (beating - area) / negatives.sum()


def precision_area(positives: Floats, negatives: Floats) -> tuple[float, Floats, Floats]:
    called = np.cumsum((positives + negatives)[::-1])[::-1]
    precision = divide(np.cumsum(positives[::-1])[::-1], called)
    area = float(positives @ precision / positives.sum())
    reach = divide(positives, called)
    diluted = -np.cumsum(reach * precision)
    return area, (precision - area + np.cumsum(reach) + diluted) / positives.sum(), diluted / positives.sum()


@dataclass(frozen=True, eq=False, kw_only=True)
class Ranking(Metric):
    """Of the positive class among two; among more, of each class against the rest."""

    area: Area
    weighted: bool = False
    positive: int = 1

    def loss(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> Loss:
        changes, outputs, draws, rows = predicted.shape
        sizes = np.bincount(truth, weight, max(outputs, 2))
        present = np.flatnonzero(sizes[: max(outputs, 2)])
        value, pull = np.ones((changes, draws)), np.zeros((changes, draws, rows))
        if len(present) < 2:
            return Loss(value * np.nan, pull)
        scored = present if outputs > 2 else np.array([self.positive])
        parts = sizes[scored] if self.weighted else np.ones(len(scored))
        for position, part in zip(scored, parts / parts.sum(), strict=True):
            member = truth == position
            # Rounded, so that scores which tie on one route tie on all.
            scores = np.round(
                predicted[:, position] if outputs > 1 else predicted[:, 0] * (2 * position - 1), 12
            )
            for at in np.ndindex(changes, draws):
                level = np.unique(scores[at], return_inverse=True)[1]
                mass = np.bincount(2 * level + member, weight, 2 * level.max() + 2)
                area, by_positive, by_negative = self.area(mass[1::2], mass[::2])
                value[at] -= part * area
                pull[at] -= part * np.where(member, by_positive[level], by_negative[level])
                if self.weighted and outputs > 2:
                    pull[at] -= area * member
        return Loss(value, pull)
