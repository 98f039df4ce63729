"""Metrics of the confusion matrix: functions of each class's hits, true count and predicted count."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats
from sensiflow.engine.metrics.metric import Loss, Metric, divide

Average = Literal["binary", "micro", "macro", "weighted", "balanced"]

RATIOS = {"precision": (0, 0, 1), "recall": (0, 1, 0), "f1": (0, 0.5, 0.5), "jaccard": (-1, 1, 1)}
"""Each is a class's hits over this mix of its hits, true count and predicted count."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Confusion(Metric):
    def loss(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> Loss:
        classes = max(int(truth.max()), int(predicted.max()), 1) + 1
        flat = predicted.reshape(-1, len(truth))
        slots = flat + classes * np.arange(len(flat))[:, np.newaxis]
        hit = flat == truth

        def count(weights: Floats) -> Floats:
            return np.bincount(slots.ravel(), weights.ravel(), len(flat) * classes).reshape(-1, classes)

        hits, called = count(hit * weight), count(np.broadcast_to(weight, flat.shape))
        true = np.broadcast_to(np.bincount(truth, weight, classes), hits.shape)
        score, (by_hits, by_true, by_called) = self.score_and_slopes(hits, true, called)
        influence = by_hits.take(slots) * hit + by_called.take(slots) + by_true.take(truth, axis=1)
        return Loss(1 - score.reshape(predicted.shape[:2]), -influence.reshape(predicted.shape))

    def score_and_slopes(self, hits: Floats, true: Floats, called: Floats) -> tuple[Floats, list[Floats]]:
        """From counts shaped (draws, classes): the score, and its derivative in each count."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True)
class Ratio(Confusion):
    mix: tuple[float, float, float]
    average: Average

    def score_and_slopes(self, hits: Floats, true: Floats, called: Floats) -> tuple[Floats, list[Floats]]:
        shape = hits.shape
        if self.average == "micro":
            hits, true, called = (count.sum(axis=1, keepdims=True) for count in (hits, true, called))
        bottom = self.mix[0] * hits + self.mix[1] * true + self.mix[2] * called
        each = divide(hits, bottom)
        counts = {
            "binary": np.arange(hits.shape[1]) == self.positive,
            "macro": true + called > 0,
            "balanced": true > 0,
        }.get(self.average, true)
        part = counts / counts.sum(axis=-1, keepdims=True)
        rate = divide(part, bottom)
        slopes = [rate * (1 - each * self.mix[0]), -rate * each * self.mix[1], -rate * each * self.mix[2]]
        if self.average == "weighted":
            slopes[1] += each
        score = (part * each).sum(axis=1)
        if self.average == "binary":
            score[true[:, self.positive] == 0] = np.nan
        return score, [np.broadcast_to(slope, shape) for slope in slopes]


@dataclass(frozen=True, eq=False, kw_only=True)
class Matthews(Confusion):
    def score_and_slopes(self, hits: Floats, true: Floats, called: Floats) -> tuple[Floats, list[Floats]]:
        def total(values: Floats) -> Floats:
            return values.sum(axis=1, keepdims=True)

        true_spread, called_spread = (
            np.maximum(1 - total(count**2), 0).round(14) for count in (true, called)
        )
        scale = divide(1, np.sqrt(true_spread * called_spread))
        score = (total(hits) - total(true * called)) * scale
        slopes = [
            np.broadcast_to(scale, hits.shape),
            divide(score * true, true_spread) - called * scale,
            divide(score * called, called_spread) - true * scale,
        ]
        return np.where(true_spread > 0, score, np.nan)[:, 0], slopes
