"""Any other metric, through its own function."""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats
from sensiflow.engine.metrics.base import Loss, Metric, Reads
from sensiflow.errors import InputError
from sensiflow.inputs.secrets import describe_error


@dataclass(frozen=True, eq=False, kw_only=True)
class Called(Metric):
    function: Callable[..., float]
    labels: NDArray[Any] | None
    """The class at each position."""
    sign: int = 1
    """-1 for a scorer that negates its function."""
    has_pull: bool = False

    def loss(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> Loss:
        value = np.empty((len(predicted), predicted.shape[-2]))
        for change, draw in np.ndindex(value.shape):
            try:
                value[change, draw] = self.call(truth, predicted[change, ..., draw, :], weight)
            except (ValueError, ArithmeticError):  # how scikit-learn says that a metric is undefined
                value[change, draw] = np.nan
        value[np.isinf(value)] = np.nan
        return Loss((value - self.best) * (1 if self.rises_with_loss else -1), None)

    def call(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> float:
        counted = weight > 0
        truth, predicted, weight = truth[..., counted], predicted[..., counted], weight[counted]
        if self.reads == "label":
            assert self.labels is not None
            predicted = self.labels[predicted]
        else:
            binary = len(predicted) == 2 and self.labels is not None
            predicted = predicted[-1] if len(predicted) == 1 or binary else predicted.T
        truth = (truth[0] if len(truth) == 1 else truth.T) if self.labels is None else self.labels[truth]
        uneven = self.takes_weights and np.ptp(weight) > 0
        return self.sign * float(
            self.function(truth, predicted, **({"sample_weight": weight / weight.mean()} if uneven else {}))
        )


def called_metric(
    name: str,
    function: Callable[..., float],
    reads: Reads,
    labels: NDArray[Any] | None,
    classes: int,
    sign: int,
) -> Called:
    """Learn a function's best value and direction from a perfect and a poor prediction of made-up rows."""
    try:
        takes_weights = "sample_weight" in inspect.signature(function).parameters
    except ValueError:
        takes_weights = False
    metric = Called(
        name=name, reads=reads, function=function, labels=labels, sign=sign, takes_weights=takes_weights
    )
    if labels is None:
        truth: NDArray[Any] = np.tile(np.linspace(1, 2, 60), (classes, 1))
        perfect, poor = truth, truth[:, ::-1] + 5 * (np.arange(60) % 3 - 0.1)
    else:
        truth = np.arange(30 * classes) % classes
        perfect, poor = truth, np.random.default_rng(0).permutation(truth)
        if reads != "label":
            perfect, poor = np.eye(classes)[:, perfect], np.eye(classes)[:, poor]
    try:
        with warnings.catch_warnings(action="ignore"):
            best, worse = (metric.call(truth, each, np.ones(truth.shape[-1])) for each in (perfect, poor))
    except Exception as error:
        raise InputError(f"The metric {name} does not fit this model: {describe_error(error)}") from None
    if not np.isfinite(best):
        best = 0.0 if reads != "label" else 1.0
    return replace(metric, best=round(best, 12), rises_with_loss=worse > best)
