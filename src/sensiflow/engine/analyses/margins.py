"""The scale on which a model adds up its parts. On any other, every feature would seem to interact."""

from dataclasses import dataclass, replace
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import softmax

from sensiflow.engine.arrays import Floats
from sensiflow.engine.execution.job import Job
from sensiflow.engine.execution.routing import route_for
from sensiflow.engine.metrics.flags import gives_probabilities
from sensiflow.engine.metrics.metric import divide
from sensiflow.engine.model import last_digit, rounding_of
from sensiflow.models.wrappers import inner, steps_of

Scale = Literal[
    "prediction",
    "logarithm of the prediction",
    "probability",
    "log-odds",
    "decision value",
    "predicted class",
]
# Of these, the models without a decision function average the probabilities of leaves, members or neighbours.
_AVERAGING = ("sklearn.ensemble", "sklearn.tree", "sklearn.neighbors", "imblearn.ensemble")
_LEAST_VOTE = 1e-6
_COMPARED_ROWS = 16
_TINY = float(np.finfo(np.float32).tiny)

_DECIDING: WeakKeyDictionary[Job, Job] = WeakKeyDictionary()


def with_margins(job: Job) -> Job:
    """The job with decision values for outputs where the model has any, since no link can have blurred those."""
    sample = job.sample
    if job.route.response == "decision":
        return job
    if sample.model.for_decisions().response != "decision":
        return job.finest
    if job not in _DECIDING:
        budget = replace(job.budget, room=job.budget.room // 2, workers=job.workers)
        route = job.routes.get("decisions") or route_for(sample, "decisions", budget)
        _DECIDING[job] = Job(sample, {"decisions": route}, budget)
    return _DECIDING[job]


def usual_scale(job: Job) -> Scale:
    """For a job from `with_margins`."""
    model, response, outputs = job.sample.model, job.route.response, job.route.baseline
    if response == "label":
        return "predicted class"
    if response == "decision":
        return "log-odds" if _are_log_odds(job) else "decision value"
    if response == "probability" or (gives_probabilities(model) and model.method == "predict_proba"):
        # A link reaches 0 by ever smaller steps, and a count of votes in one.
        is_votes = not outputs.all() and outputs[outputs > 0].min(initial=1) > _LEAST_VOTE
        return "probability" if is_votes or _averages(model.estimator) else "log-odds"
    if model.objective.link == "logit" and ((outputs > 0) & (outputs < 1)).all():
        return "log-odds"
    is_logged = model.objective.link == "log" and (outputs > 0).all()
    return "logarithm of the prediction" if is_logged else "prediction"


def _are_log_odds(job: Job) -> bool:
    """Whether the job's decision values are, by a few rows' probabilities."""
    model, rows = job.sample.model, job.rows(_COMPARED_ROWS)
    if model.response != "probability":
        return False
    values, given = job.route.baseline[:, rows], model.predict(job.sample.table.build(rows))
    if job.sample.offset is not None:
        values = values - job.sample.offset[rows]
    expected = softmax(values if len(values) > 1 else np.vstack([np.zeros_like(values), values]), axis=0)
    return expected.shape == given.shape and np.allclose(expected, given, atol=1e-5)


def _averages(estimator: object) -> bool:
    last = steps_of(estimator)[-1]
    within = inner(last)
    return _averages(within) if within is not None else type(last).__module__.startswith(_AVERAGING)


@dataclass(frozen=True, eq=False)
class Margins:
    """Shaped (..., outputs, draws, rows). Two classes have one output, the second's."""

    values: Floats
    doubt: Floats | float = 0.0
    """How far rounding may have moved each, where a probability so near 0 or 1 has few digits left."""


class Scaling:
    def __init__(self, job: Job, scale: Scale) -> None:
        outputs, classes = job.route.baseline, job.sample.model.classes
        self._scale, self._classes = scale, 0 if classes is None else len(classes)
        self._is_called, self._decides = bool(job.route.reason), job.route.response == "decision"
        digit = float(divide(last_digit(outputs), np.abs(outputs).mean(axis=1, keepdims=True)).max())
        self._digit = max(digit, float(np.finfo(np.float64).eps))
        self.baseline = self(outputs[:, np.newaxis])
        sizes = np.abs(self.baseline.values)
        noise = self._digit * np.maximum(256 * sizes.mean(axis=2), 16 * sizes.max(axis=2))
        self.rounding = np.maximum(rounding_of(self.baseline.values[:, 0]), noise)[..., np.newaxis]
        """By output, the largest difference of differences that may be rounding alone."""

    def __call__(self, outputs: Floats, before: Floats | None = None) -> Margins:
        """`before` are the same rows' outputs without the change."""
        if self._scale == "predicted class":
            outputs = (outputs == np.arange(self._classes)[:, np.newaxis, np.newaxis]).astype(np.float64)
        if self._scale == "logarithm of the prediction":
            return Margins(np.log(np.maximum(outputs, _TINY)))
        if self._scale != "log-odds":
            return Margins(outputs[..., 1:, :, :] if self._classes == outputs.shape[-3] == 2 else outputs)
        if self._decides:
            return Margins(_centred(outputs) if self._classes > 2 else outputs)
        if self._classes <= 2:
            no, yes = np.split(outputs, 2, axis=-3) if self._classes == 2 else (1 - outputs, outputs)
            odds = np.maximum(yes, self._digit) / np.maximum(no, self._digit)
            return Margins(np.log(odds), self._doubt(np.minimum(no, yes)))
        # Each of several probabilities keeps its digits, but the black box takes a move of them all by less
        # than the last digit of 1 for none.
        least, logarithms = outputs.min(axis=-3, keepdims=True), np.log(np.maximum(outputs, _TINY))
        doubt = np.where(least > _TINY, 0, np.inf)
        if before is not None and self._is_called:
            doubt = np.where((outputs == before).all(axis=-3, keepdims=True), self._doubt(least), doubt)
        return Margins(_centred(logarithms), doubt)

    def _doubt(self, probabilities: Floats) -> Floats:
        """Of the logarithm of one that is known only to a few of the last digits of 1."""
        return divide(16 * self._digit, probabilities * (probabilities > 64 * self._digit), np.inf)


def _centred(logarithms: Floats) -> Floats:
    """What all classes gain alike changes no probability."""
    return logarithms - logarithms.mean(axis=-3, keepdims=True)
