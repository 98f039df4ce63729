"""What a model computes, where it does not say: from some predictions, the labels and the metric's task."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow import limits
from sensiflow.engine.model import Model, Response, are_probabilities
from sensiflow.engine.sampling.labels import are_flags, is_one_hot
from sensiflow.errors import InputError
from sensiflow.models.objective import Objective
from sensiflow.models.wrappers import objective_of
from sensiflow.result import Task

_MOST_INTEGER_CLASSES = 20
_USUAL = ("predict_proba", "predict")


def undeclared_model(estimator: Any, output: str | None) -> Model:
    """Enough of a model to call it. What it was trained for holds for its usual methods only."""
    method = output or next((each for each in _USUAL if hasattr(estimator, each)), None)
    objective = objective_of(estimator)
    if output not in (None, *_USUAL):
        objective = Objective("unknown")
    elif objective.flags or (method or getattr(estimator, "__name__", None)) not in _USUAL:
        objective = Objective()
    return Model(estimator, method, objective=objective)


def inferred_model(model: Model, given: NDArray[Any], y: NDArray[Any] | None, task: Task | None) -> Model:
    says_more = model.objective.kind not in ("plain", "unknown", "clusters")
    if task == "regression" or (says_more and task is None):
        return model
    if says_more:
        model = replace(model, objective=Objective(link=model.objective.link))
    labels = np.array([]) if y is None or y.ndim > 1 or y.dtype.names else _distinct(y)
    if given.ndim == 1:
        return _of_one_output(model, given, labels, task)
    if y is None or y.ndim == 1:
        return _of_several_outputs(model, given, labels, task)
    if is_one_hot(y):
        return _of_several_outputs(model, given, np.arange(y.shape[1]), task)
    if are_flags(y) and task == "classification":
        return replace(model, objective=Objective("multilabel"), cut=0.5 if are_probabilities(given) else 0.0)
    return model


def are_logarithms(given: NDArray[Any]) -> bool:
    """Of probabilities."""
    return given.ndim == 2 and given.dtype.kind == "f" and given.max() < 1e-3 and _sum_to_one(np.exp(given))


def _sum_to_one(given: NDArray[Any]) -> bool:
    return bool(given.min() >= 0 and np.allclose(given.sum(axis=1), 1, atol=1e-3))


def _of_several_outputs(model: Model, given: NDArray[Any], labels: NDArray[Any], task: Task | None) -> Model:
    width, logarithms = given.shape[1], are_logarithms(given)
    is_distribution = logarithms or _sum_to_one(given)
    are_amounts = labels.dtype.kind in "iuf" and (
        not len(labels) or (labels % 1).any() or len(labels) > max(width, _MOST_INTEGER_CLASSES)
    )
    if not is_distribution and are_amounts and task is None:
        return model
    if labels.dtype.kind not in "iuf" and len(labels) != width:
        raise InputError(
            f"The model gives {width} outputs and the labels hold {len(labels)} classes, so they cannot be "
            "matched. Give each label as its output's position, or give the model a `classes_`."
        )
    classes = labels if len(labels) == width else np.arange(width)
    response: Response = "probability" if is_distribution else "decision"
    return replace(model, response=response, classes=classes, logarithms=logarithms)


def _of_one_output(model: Model, given: NDArray[Any], labels: NDArray[Any], task: Task | None) -> Model:
    named = labels.dtype.kind not in "iuf"
    seen = _distinct(given)
    wants_classes = task == "classification" or named
    if seen.dtype.kind == "f" and not (wants_classes and np.isin(seen, labels).all()):
        if not wants_classes:
            return model
        if (seen % 1).any() or named or seen.max() <= 1:
            if len(labels) > 2:
                raise InputError(
                    f"The model gives one number a row, but the labels hold {len(labels)} classes."
                )
            response: Response = "probability" if seen.min() >= 0 and seen.max() <= 1 else "decision"
            return replace(model, response=response, classes=labels if len(labels) == 2 else np.arange(2))
    alike = len(labels) > 0 and np.isin(seen, labels).any()
    classes = _distinct(np.concatenate([seen, labels])) if alike else seen
    if seen.dtype.kind in "iu" and not wants_classes and max(len(seen), len(labels)) > _MOST_INTEGER_CLASSES:
        return model
    limits.refuse_past(limits.CLASSES, len(classes), "classes")
    return replace(model, response="label", classes=classes)


def _distinct(values: NDArray[Any]) -> NDArray[Any]:
    return pd.Series(values).dropna().infer_objects().drop_duplicates().sort_values().to_numpy()
