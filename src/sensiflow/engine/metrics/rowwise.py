"""Metrics that are a mean of one loss per row, or a smooth function of such means."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from sensiflow.engine.arrays import Floats
from sensiflow.engine.metrics.metric import Loss, Metric, Reads, divide

_EPSILON = float(np.finfo(np.float64).eps)


def squared_distance(truth: Floats, predicted: Floats) -> Floats:
    gap = predicted - truth[:, np.newaxis]
    if gap.shape[1] == 1:
        return np.square(gap, out=gap)[:, 0]
    return np.einsum("ckrn,ckrn->crn", gap, gap)


def half_brier(truth: Floats, predicted: Floats) -> Floats:
    """scikit-learn halves the Brier score of two classes."""
    return squared_distance(truth, predicted) / (2 if len(truth) == 2 else 1)


def squared_error(truth: Floats, predicted: Floats) -> Floats:
    return squared_distance(truth, predicted) / len(truth)


def absolute_error(truth: Floats, predicted: Floats) -> Floats:
    return np.abs(predicted - truth[:, np.newaxis]).mean(axis=1)


def percentage_error(truth: Floats, predicted: Floats) -> Floats:
    truth = truth[:, np.newaxis]
    return (np.abs(predicted - truth) / np.maximum(np.abs(truth), _EPSILON)).mean(axis=1)


def squared_log_error(truth: Floats, predicted: Floats) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        return squared_error(np.log1p(truth), np.log1p(predicted))


def deviance(truth: Floats, predicted: Floats, power: float) -> Floats:
    """Tweedie's. NaN where a label or a prediction lies outside the family's range."""
    y, mean = np.where(truth < 0, np.nan, truth)[:, np.newaxis], np.where(predicted > 0, predicted, np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        if power == 1:
            half = xlogy(y, y / mean) - y + mean
        elif power == 2:
            half = np.log(mean / y) + y / mean - 1
        else:
            low, high = 1 - power, 2 - power
            half = y**high / (low * high) - y * mean**low / low + mean**high / high
    return np.where(np.isfinite(half), 2 * half, np.nan).mean(axis=1)


def cross_entropy(truth: Floats, predicted: Floats) -> Floats:
    return np.einsum("kn,ckrn->crn", -truth, np.log(np.clip(predicted, _EPSILON, 1 - _EPSILON)))


def mistakes(truth: NDArray[Any], predicted: NDArray[Any]) -> Floats:
    return (predicted != truth).astype(np.float64)


@dataclass(frozen=True, eq=False, kw_only=True)
class Mean(Metric):
    of: Callable[[Any, Any], Floats]
    root: bool = False
    """The root of the mean, output by output."""

    def loss(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> Loss:
        if not self.root:
            rows = self.of(truth, predicted)
            return Loss(rows @ weight, rows)
        rows = np.stack([self.of(truth[[at]], predicted[:, [at]]) for at in range(len(truth))])
        roots = np.sqrt(rows @ weight)
        return Loss(roots.mean(axis=0), np.einsum("kcrn,kcr->crn", rows, divide(0.5 / len(truth), roots)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Unexplained(Metric):
    """1 - R², averaged over the outputs."""

    centred: bool = False
    """Forgive a constant bias, as explained variance does."""

    def loss(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> Loss:
        spread = np.square(truth - (truth @ weight)[:, np.newaxis])
        variance = (spread @ weight) * (np.ptp(truth[:, weight > 0], axis=1) > 0)
        errors = predicted - truth[:, np.newaxis]
        if self.centred:
            errors -= (errors @ weight)[..., np.newaxis]
        mean = np.square(errors, out=errors) @ weight
        value = np.where(mean == 0, 0, divide(mean, variance[:, np.newaxis], np.nan))
        errors -= value[..., np.newaxis] * spread[:, np.newaxis]
        errors *= divide(1 / len(truth), variance)[:, np.newaxis, np.newaxis]
        return Loss(value.mean(axis=1), errors.sum(axis=1) if len(truth) > 1 else errors[:, 0])


@dataclass(frozen=True, eq=False, kw_only=True)
class Pinball(Metric):
    levels: tuple[float, ...]
    """One for each output, or one for all."""
    by_rows: bool = True

    def fits(self, targets: int, outputs: int) -> bool:
        return targets == outputs if len(self.levels) == 1 else (targets, outputs) == (1, len(self.levels))

    def loss(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> Loss:
        gap = truth[:, np.newaxis] - predicted
        rows = (gap * (np.reshape(self.levels, (-1, 1, 1)) - (gap < 0))).mean(axis=1)
        return Loss(rows @ weight, rows)


def by_r2(reads: Reads = "value", prefers_decisions: bool = False) -> Metric:
    """How far scores moved, where they are not on the labels' scale."""
    return Unexplained(name="r2", reads=reads, soft=True, prefers_decisions=prefers_decisions)
