"""Any other metric, through its own function."""

import inspect
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.design import at_fractions
from sensiflow.engine.metrics import rowwise
from sensiflow.engine.metrics.cells import MOST_CLASSES, influence_by_cell
from sensiflow.engine.metrics.form import Form
from sensiflow.engine.metrics.metric import Loss, Metric
from sensiflow.errors import InputError
from sensiflow.privacy import describe_error, quote_error


@dataclass(frozen=True, eq=False, kw_only=True)
class Called(Metric):
    function: Callable[..., float]
    labels: NDArray[Any] | None
    """The class at each position."""
    sign: int = 1
    """-1 for a scorer that negates its function."""
    logarithms: bool = False
    """The function takes the logarithms of the probabilities."""
    refusal: str | None = None
    """Why it failed on made-up rows. It must then work on the real ones."""
    note: str | None = None
    """What the user should know of how it is called."""
    form: Form | None = None
    """That of the labels, where it is not that of the predictions."""
    example: tuple[Floats, Floats] | None = None
    """Made-up labels of such a form, and perfect predictions of them."""
    prepare: Callable[[Floats], Floats] | None = None
    """Turns the outputs into what the function reads."""
    has_influence: bool = False

    def fits(self, targets: int, outputs: int) -> bool:
        return self.example is not None or targets == outputs

    def loss(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> Loss:
        rows, uneven = self._counted(weight)
        labels, outputs = (each if rows is None else each.take(rows, axis=-1) for each in (truth, predicted))
        loss_of = partial(self._loss_of, weight=uneven)
        value = np.empty((len(predicted), predicted.shape[-2]))
        for change, draw in np.ndindex(value.shape):
            value[change, draw] = loss_of(labels, outputs[change, ..., draw, :])
        if not self.has_influence or self.labels is None:
            return Loss(value, None)
        classes, influence = len(self.labels), np.zeros(predicted.shape)
        for change in np.flatnonzero(np.isfinite(value).all(axis=1)):
            cells = truth.astype(np.intp) * classes + predicted[change]
            influence[change] = influence_by_cell(loss_of, cells, classes, rows, uneven, value[change, 0])
        return Loss(value, influence)

    def call(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats | None = None) -> float:
        """The score of one table."""
        weights = {} if weight is None else {"sample_weight": weight / weight.mean()}
        return self._apply(self.given(truth), predicted, **weights)

    def _loss_of(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats | None) -> float:
        """NaN where the metric is undefined."""
        try:
            score = self.call(truth, predicted, weight)
        except InputError:
            raise
        except (ValueError, ArithmeticError):  # how scikit-learn says that a metric is undefined
            return np.nan
        except Exception as error:
            raise InputError(f"The metric {self.name} failed: {describe_error(error)}.") from None
        return (score - self.best) * (1 if self.rises_with_loss else -1) if math.isfinite(score) else np.nan

    def _counted(self, weight: Floats) -> tuple[Positions | None, Floats | None]:
        """The rows to give the function, unless it is all of them, and their weights, unless they are even."""
        rows = None if weight.all() else np.flatnonzero(weight)
        counted = weight if rows is None else weight[rows]
        if not len(counted) or np.ptp(counted) == 0:
            return rows, None
        if self.takes_weights:
            return rows, counted
        # Rare classes were topped up for another metric, and must not count for more here.
        return at_fractions(weight, (np.arange(len(counted)) + 0.5) / len(counted)), None

    def _apply(self, y: NDArray[Any], predicted: NDArray[Any], **weights: Floats) -> float:
        return self.sign * float(self.function(y, self._as_taken(predicted), **weights))

    def given(self, truth: NDArray[Any]) -> NDArray[Any]:
        return self.form.restored(truth) if self.form else self._labels(truth)

    def _labels(self, truth: NDArray[Any]) -> NDArray[Any]:
        """A copy, as a function may sort what it is given."""
        if self.labels is None:
            return (truth[0] if len(truth) == 1 else truth.T).copy()
        return self.labels.take(truth)

    def _as_taken(self, predicted: NDArray[Any]) -> NDArray[Any]:
        """Of two classes, a scorer takes the positive one's score alone."""
        if self.labels is None or self.reads == "label":
            return self._labels(self.prepare(predicted) if self.prepare else predicted)
        predicted = predicted.copy()
        if self.logarithms:
            with np.errstate(divide="ignore"):
                predicted = np.log(predicted)
        if len(predicted) == 1:
            return predicted[0] if self.positive else -predicted[0]
        return predicted[self.positive] if len(predicted) == 2 and not self.form else predicted.T


def tried(metric: Called, outputs: int, greater_is_better: bool | None) -> Called:
    """Learn from made-up rows what a function does not declare: its best value, and perhaps its direction."""
    truth, perfect, near, poor = made_up(metric, outputs)
    even = np.ones(truth.shape[-1])
    metric = replace(metric, takes_weights="sample_weight" in parameters_of(metric.function))
    try:
        with warnings.catch_warnings(action="ignore"):
            best, close, worse = (metric.call(truth, each) for each in (perfect, near, poor))
    except Exception as error:
        refusal = f"The metric {metric.name} does not fit this model: {quote_error(error)}."
        if greater_is_better is None:
            raise InputError(refusal) from None
        best = float(greater_is_better and metric.sign > 0)
        return replace(
            metric, best=best, rises_with_loss=not greater_is_better, refusal=refusal, moves=_distance(metric)
        )
    if not np.isfinite(best):
        best = 0.0 if metric.reads != "label" else 1.0
    rises_with_loss = worse > best if greater_is_better is None else not greater_is_better
    metric = replace(metric, best=round(best, 12), rises_with_loss=rises_with_loss)
    if metric.takes_weights and _fails(metric, truth, near, np.linspace(1, 2, len(even))):
        metric = replace(metric, takes_weights=False)
    metric = replace(metric, has_influence=_goes_by_cells(metric, truth, near, close))
    if (close < best or worse < best) if rises_with_loss else (close > best or worse > best):
        # The predictions are not on the labels' scale, as with risks against survival times.
        mirrored = (
            metric.loss(truth, -perfect[np.newaxis, :, np.newaxis], even) if metric.reads == "value" else None
        )
        scores = [best, close, worse, metric.score(mirrored.value.item()) if mirrored else np.nan]
        best = float(np.nanmin(scores) if rises_with_loss else np.nanmax(scores))
        return replace(metric, best=best, moves=_distance(metric))
    return metric


def parameters_of(function: Callable[..., Any]) -> list[str]:
    return [each.name for each in _parameters(function)]


def required_by(function: Callable[..., Any]) -> list[str]:
    positional = (each for each in _parameters(function) if each.kind <= each.POSITIONAL_OR_KEYWORD)
    return [each.name for each in positional if each.default is each.empty]


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # Some compiled functions do not tell.
        return []


def made_up(metric: Called, outputs: int) -> tuple[NDArray[Any], ...]:
    """A truth, and predictions of it that are perfect, wrong in a fifth of the rows, and poor."""
    truth: NDArray[Any]
    if metric.example:
        truth, perfect = metric.example
        poor = np.random.default_rng(0).permutation(perfect, axis=1)
    elif metric.labels is None:
        truth = np.tile(np.linspace(1, 2, 60), (outputs, 1))
        perfect, poor = truth, truth[:, ::-1] + 5 * (np.arange(60) % 3 - 0.1)
    else:
        truth = np.arange(30 * outputs) % outputs
        perfect, poor = truth, np.random.default_rng(0).permutation(truth)
        if metric.reads != "label":
            sure = np.eye(outputs) if metric.reads == "probability" else 2 * np.eye(outputs) - 1
            sure = metric.completed(sure[:, np.newaxis])[:, 0]
            perfect, poor = sure[:, perfect], sure[:, poor]
    return truth, perfect, np.where(np.arange(truth.shape[-1]) % 5, perfect, poor), poor


def _fails(metric: Called, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            metric.call(truth, predicted, weight)
    except Exception:
        return True
    return False


def _goes_by_cells(metric: Called, truth: NDArray[Any], predicted: NDArray[Any], score: float) -> bool:
    """Whether it reads a few classes, and in whatever order the rows come."""
    if metric.reads != "label" or metric.labels is None or len(metric.labels) > MOST_CLASSES:
        return False
    order = np.random.default_rng(0).permutation(len(truth))
    try:
        with warnings.catch_warnings(action="ignore"):
            return math.isclose(metric.call(truth[order], predicted[order]), score)
    except Exception:
        return False


def _distance(metric: Called) -> Metric:
    if metric.reads == "label":
        return rowwise.Mean(name="accuracy", reads="label", of=rowwise.mistakes)
    return rowwise.by_r2(metric.reads, metric.prefers_decisions)
