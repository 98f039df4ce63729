"""Metrics of how the scores rank the rows: AUC and average precision."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats
from sensiflow.engine.metrics.metric import Loss, Metric, divide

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

    def loss(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> Loss:
        changes, outputs, draws, rows = predicted.shape
        sizes = np.bincount(truth, weight, max(outputs, 2))
        present = np.flatnonzero(sizes[: max(outputs, 2)])
        value, influence = np.ones((changes, draws)), np.zeros((changes, draws, rows))
        if len(present) < 2:
            return Loss(value * np.nan, influence)
        scored = present if outputs > 2 else np.array([self.positive])
        parts = sizes[scored] if self.weighted else np.ones(len(scored))
        for position, part in zip(scored, parts / parts.sum(), strict=True):
            member = truth == position
            scores = _scores(predicted, position)
            for at in np.ndindex(changes, draws):
                level = np.unique(scores[at], return_inverse=True)[1]
                mass = np.bincount(2 * level + member, weight, 2 * level.max() + 2)
                area, by_positive, by_negative = self.area(mass[1::2], mass[::2])
                value[at] -= part * area
                influence[at] -= part * np.where(member, by_positive[level], by_negative[level])
                if self.weighted and outputs > 2:
                    influence[at] -= area * member
        return Loss(value, influence)


@dataclass(frozen=True, eq=False, kw_only=True)
class PairwiseRanking(Ranking):
    """The AUC of each class against each other one. Unlike scikit-learn's, it takes weights."""

    def loss(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> Loss:
        changes, outputs, draws, rows = predicted.shape
        sizes = np.bincount(truth, weight, outputs)
        present = (sizes > 0) & (np.arange(len(sizes)) < outputs)
        if outputs <= 2 or present.sum() < 2:
            return super().loss(truth, predicted, weight)
        pairs = np.outer(present, present) & ~np.eye(len(sizes), dtype=bool)
        parts = pairs * (np.add.outer(sizes, sizes) if self.weighted else 1)
        total = parts.sum()
        value, influence = np.ones((changes, draws)), np.zeros((changes, draws, rows))
        for position in np.flatnonzero(present):
            member, scores = truth == position, _scores(predicted, position)
            others = divide(parts[position] / total, sizes)[truth]
            for at in np.ndindex(changes, draws):
                level = np.unique(scores[at], return_inverse=True)[1]
                own, rest = (np.bincount(level, weight * each) for each in (member / sizes[position], others))
                beating, beaten = (1 - np.cumsum(own) + own / 2)[level], (np.cumsum(rest) - rest / 2)[level]
                areas = divide(np.bincount(truth, weight * beating, len(sizes)), sizes) * pairs[position]
                area = parts[position] @ areas / total
                value[at] -= area
                influence[at] -= (
                    others * (beating - areas[truth]) + member * (beaten - area) / sizes[position]
                )
                if self.weighted:
                    influence[at] -= (areas[truth] + member * areas.sum()) / total
        return Loss(value, influence)


def _scores(predicted: NDArray[Any], position: int | np.intp) -> Floats:
    """One class's. They are rounded, so that scores which tie on one route tie on all."""
    several = predicted.shape[1] > 1
    return np.round(predicted[:, position] if several else predicted[:, 0] * (2 * position - 1), 12)
