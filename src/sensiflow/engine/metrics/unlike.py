"""A called metric whose labels are unlike the predictions, as survival times are unlike risks."""

from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from sensiflow.engine.arrays import Floats
from sensiflow.engine.metrics.called import Called
from sensiflow.engine.metrics.flags import gives_probabilities
from sensiflow.engine.metrics.form import PLAIN, Form
from sensiflow.engine.metrics.rowwise import by_r2
from sensiflow.engine.metrics.subject import Subject
from sensiflow.engine.model import Model
from sensiflow.errors import InputError

_ROWS = 60
C = TypeVar("C", bound=Called)


def suited(metric: C, subject: Subject, knows_direction: bool) -> C:
    """With the labels in the form that they were given in, and made-up rows of that form to try it on."""
    model, targets = subject.model, subject.targets
    if model.classes is not None:
        return metric if subject.form is PLAIN else replace(metric, form=subject.form)
    is_structured = bool(subject.form.dtype and subject.form.dtype.names)
    if model.objective.flags or len(subject.events) == targets == subject.outputs > 1:
        example = _of_flags(model, subject.outputs)
    elif (
        model.objective.kind == "survival" or (targets > subject.outputs) or (is_structured and targets == 2)
    ):
        if model.objective.kind != "survival" and not knows_direction:
            raise InputError(
                f"The labels are unlike the predictions, so it cannot be told which way {metric.name} is better. "
                "Wrap it in make_scorer, or give it a greater_is_better attribute."
            )
        example = _of_lives(subject)
    elif targets < subject.outputs or is_structured:
        amounts = np.linspace(1, 2, _ROWS)
        example = np.tile(amounts, (targets, 1)), np.tile(amounts, (subject.outputs, 1))
    else:
        return metric
    return replace(metric, form=subject.form, example=example, moves=by_r2())


def reading_flags(metric: Called, model: Model, wants_scores: bool, is_standard: bool) -> Called:
    """scikit-learn's metrics get 1 and the higher score for a flag. The user's get a detector's own scores."""
    if is_standard:
        metric = replace(metric, form=Form(dtype=np.dtype(int)))
    elif model.objective.kind == "anomaly":
        return metric
    return replace(metric, prepare=model.leanings if wants_scores else partial(_flags, model))


def _flags(model: Model, outputs: Floats) -> Floats:
    return model.flagged(outputs) * 1  # type: ignore[return-value]


def _of_flags(model: Model, outputs: int) -> tuple[Floats, Floats]:
    flags = (np.add.outer(np.arange(outputs), np.arange(_ROWS)) % 3 == 0) * 1.0
    return flags, flags if gives_probabilities(model) or not model.objective.flags else (
        model.cut or 0
    ) + model.leanings(2 * flags - 1)


def _of_lives(subject: Subject) -> tuple[Floats, Floats]:
    """Times that ascend, and most events seen."""
    times, seen = np.linspace(1, 2, _ROWS), np.arange(_ROWS) % 4 < 3
    truth = np.array([seen if at in subject.events else times for at in range(subject.targets)], float)
    return truth, np.tile(times if subject.model.objective.predicts_time else -times, (subject.outputs, 1))
