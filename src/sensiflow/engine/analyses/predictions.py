"""A model's answers on the sample's rows, on one footing for every kind of output. They are never stored."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.execution.job import Job
from sensiflow.engine.metrics.flags import gives_probabilities
from sensiflow.engine.metrics.metric import divide
from sensiflow.engine.model import Response, decide
from sensiflow.engine.routes.blackbox import black_box
from sensiflow.models.objective import Kind

_OUTPUTS = {"decision": "score", "label": "rate"}
_OF_NO_SCALE = ("ranking", "survival")


@dataclass(frozen=True, eq=False, repr=False)
class Labelled:
    truth: Floats
    """The labels, or 1 for a row's own class. It is shaped like the outputs if they are like the labels."""
    weight: Floats
    """Sums to 1, and is 0 where a label is missing."""
    errors: Floats | None
    """Each row's squared error, or 1 for a mistake of a model that gives no probabilities. Of outputs that
    are unlike the labels, the row's own loss, where the metric has one."""
    loss_blocks: Floats
    """Each block's part in the error of the metric's loss."""


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    response: Response
    names: tuple[str, ...]
    outputs: Floats
    """Shaped (names, rows). Of two classes, only the positive one's."""
    weight: Floats
    block: Positions
    labelled: Labelled | None
    kind: Kind
    are_like_labels: bool

    @classmethod
    def of(cls, job: Job) -> "Predictions":
        sample, route = job.sample, job.finest.route
        outputs = readable_outputs(job.finest, route.baseline[:, np.newaxis])[:, 0]
        kind, weight = sample.model.objective.kind, sample.design.weight
        is_binary = sample.model.classes is not None and len(outputs) == 2 and kind != "clusters"
        shown = [sample.metric.positive] if is_binary else list(range(len(outputs)))
        if kind in _OF_NO_SCALE:
            centred = outputs - (outputs @ weight)[:, np.newaxis]
            outputs = divide(centred, np.sqrt(np.square(centred) @ weight)[:, np.newaxis])
        names = tuple(output_name(job.finest, at) for at in shown)
        labelled = _labelled(job, outputs[shown], shown)
        return cls(
            route.response,
            names,
            outputs[shown],
            weight,
            sample.design.block,
            labelled,
            kind,
            _are_like_labels(job),
        )

    @property
    def estimates_labels(self) -> bool:
        """Its outputs are on the labels' scale, and so can be well or badly calibrated."""
        return self.are_like_labels and self.response in ("value", "probability")

    @property
    def have_a_scale(self) -> bool:
        """A ranker's scores may move together, and clusters be renumbered, with nothing changed."""
        return self.kind not in (*_OF_NO_SCALE, "clusters")

    @cached_property
    def means(self) -> Floats:
        return self.outputs @ self.weight

    @cached_property
    def deviations(self) -> Floats:
        return np.sqrt(np.square(self.outputs - self.means[:, np.newaxis]) @ self.weight)


def readable_outputs(job: Job, outputs: Floats) -> Floats:
    """From (outputs, draws, rows), to a figure for each class or target that can be averaged."""
    classes = job.sample.model.classes
    if classes is None:
        return outputs
    if job.route.response == "label":
        return (outputs == np.arange(len(classes))[:, np.newaxis, np.newaxis]).astype(np.float64)
    # Two classes may have one score between them, which is the second's.
    return np.concatenate([-outputs, outputs]) if len(outputs) < len(classes) else outputs


def output_name(job: Job, at: int) -> str:
    if (classes := job.sample.model.classes) is None:
        return "prediction" if len(job.route.baseline) == 1 else f"prediction {at + 1}"
    return f"{_OUTPUTS.get(job.route.response, 'probability')} of '{classes[at]}'"


def decisions(job: Job) -> NDArray[Any] | None:
    """The class that the model gives each row, which need not be the likeliest, as it may have its own threshold.

    Of a model that flags rows, its flags, shaped (outputs, rows).
    """
    sample, route = job.sample, job.route
    if sample.model.cut is not None:
        return sample.model.flagged(route.baseline)
    if sample.model.classes is None:
        return None
    if route.response != (deciding := sample.model.for_labels()).response:
        budget = replace(job.budget, workers=1)
        route = job.finest.route if deciding is sample.model else black_box(deciding, sample.table, budget)
    return sample.model.classes[decide(route.baseline[:, np.newaxis], route.response)[0]]


def _are_like_labels(job: Job) -> bool:
    model, metric = job.sample.model, job.sample.metric
    if model.classes is not None or model.objective.flags:
        return gives_probabilities(model) or model.objective.kind not in ("clusters", "anomaly", "multilabel")
    is_own_scale = metric.by_rows or metric.of_order or getattr(metric, "example", None) is not None
    return model.objective.kind in ("plain", "deviance") and not is_own_scale


def _labelled(job: Job, outputs: Floats, shown: list[int]) -> Labelled | None:
    sample, route = job.sample, job.finest.route
    reference = job.references(len(sample.table)).labels
    if sample.labels is None or reference is None or reference.is_empty:
        return None
    truth = sample.labels.truth
    if not _are_like_labels(job):
        own = reference.before.influence if sample.metric.by_rows else None
        return Labelled(truth, reference.weight, None if own is None else own[0, 0], reference.blocks_before)
    if sample.model.classes is not None:
        truth = (np.array(shown)[:, np.newaxis] == truth).astype(np.float64)
    if route.response in ("value", "probability"):
        errors = np.square(outputs - truth).sum(axis=0)
    else:
        errors = (decide(route.baseline[:, np.newaxis], route.response)[0] != sample.labels.truth) * 1.0
    return Labelled(truth, reference.weight, errors, reference.blocks_before)
