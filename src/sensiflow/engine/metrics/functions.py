"""From a scorer or a function of the user's own to a metric that calls it, with the outputs that it wants."""

from functools import partial
from typing import Any

import numpy as np

from sensiflow.engine.metrics.called import Called, parameters_of, tried
from sensiflow.engine.metrics.metric import Metric, Reads
from sensiflow.engine.metrics.subject import Subject
from sensiflow.engine.metrics.unlike import reading_flags, suited
from sensiflow.engine.metrics.wants import names_scores, wanted_methods
from sensiflow.engine.model import Model
from sensiflow.errors import InputError, listed

# A history may hold runs in which the same function was given classes, and those must not be compared.
OF_SCORES = " of scores"


def called_metric(
    scorer: Any, given_name: str | None, subject: Subject, positive: int | None, alone: bool
) -> Metric:
    """`alone`: there is no other metric that the positive class could be meant for."""
    model, note = subject.model, None
    if not callable(scorer):
        raise InputError(f"metric must be a scorer's name or a function, but it is {type(scorer).__name__}.")
    classes = [] if model.classes is None else model.classes.tolist()
    greater_is_better: bool | None
    if is_sklearns(scorer):
        # scikit-learn's scorers call the model themselves, and offer no public way to score ready predictions.
        function, sign, greater_is_better = partial(scorer._score_func, **scorer._kwargs), scorer._sign, True
        method, pos_label = (
            _method(np.atleast_1d(scorer._response_method).tolist(), model),
            scorer._get_pos_label(),
        )
    else:
        function, sign, greater_is_better = scorer, 1, getattr(scorer, "greater_is_better", None)
        is_one_hot = bool(classes) and subject.form.values is not None
        method = _method(
            ["predict_proba", "decision_function", "predict"]
            if is_one_hot
            else wanted_methods(scorer, model.classes),
            model,
        )
        pos_label = getattr(scorer, "keywords", {}).get("pos_label")
    name = given_name or function_name(function)
    if positive is not None and (alone or _takes_positive(function, name)):
        function, pos_label = _with_positive(function, name, classes, positive), classes[positive]
        name = (
            function_name(function) if "pos_label" in function.keywords else f"{name}(pos_label={pos_label})"
        )
    elif len(classes) == 2 and method != "predict" and pos_label not in (None, *classes):
        raise InputError(
            f"The positive class of {name} is {pos_label!r}, but the model's classes are {listed(classes)}. "
            "Choose one with pos_label."
        )
    if (
        len(classes) > 2
        and method != "predict"
        and is_sklearns(scorer)
        and _may_be_told_classes(function, classes)
    ):
        function = partial(function, labels=model.classes)  # A rare class may be absent from some rows.
    if not is_sklearns(scorer):
        note, name = _given_note(name, method, model), name if method == "predict" else name + OF_SCORES
    reads: dict[str, Reads] = {"predict": "label" if classes else "value", "decision_function": "score"}
    metric = Called(
        name=name,
        reads="value" if model.objective.flags else reads.get(method, "probability"),
        prefers_decisions=method == "decision_function" and not model.objective.flags,
        logarithms=method == "predict_log_proba",
        positive=classes.index(pos_label) if len(classes) == 2 and pos_label in classes else 1,
        function=function,
        labels=subject.labels,
        sign=sign,
        note=note,
    )
    is_standard = is_sklearns(scorer) and scorer._score_func.__module__.startswith("sklearn.")
    if not (classes and is_standard):  # scikit-learn's metrics take classes, and no one-hot labels
        metric = suited(metric, subject, knows_direction=greater_is_better is not None)
    if model.objective.flags:
        wants_scores = method != "predict" if is_sklearns(scorer) else names_scores(scorer)
        metric = reading_flags(metric, model, wants_scores, is_standard)
    return tried(metric, subject.outputs, greater_is_better)


def is_sklearns(scorer: Any) -> bool:
    return any(each.__name__ == "_BaseScorer" for each in type(scorer).__mro__)


def _method(wanted: list[str], model: Model) -> str:
    """The first of a scorer's methods that the model can answer."""
    return next(filter(model.answers, wanted), wanted[0])


def _given_note(name: str, method: str, model: Model) -> str | None:
    """A plain function does not declare what it reads, so where there was a choice the result tells."""
    if model.response not in ("probability", "decision"):
        return None
    kinds = {"predict": "classes", "predict_proba": "probabilities", "decision_function": "decision values"}
    finest = "predict_proba" if model.response == "probability" else "decision_function"
    other = finest if method == "predict" else "predict"
    return (
        f"The function {name} was given the model's {kinds[method]}. For its {kinds[other]}, wrap the "
        f"function in make_scorer with response_method='{other}'."
    )


def _takes_positive(function: Any, name: str) -> bool:
    return name.endswith("_likelihood_ratio") or "pos_label" in parameters_of(function)


def _with_positive(function: Any, name: str, classes: list[Any], positive: int) -> "partial[float]":
    if not _takes_positive(function, name):
        raise InputError(f"The metric {name} has no pos_label parameter, so leave pos_label out.")
    if "pos_label" not in parameters_of(function):
        return partial(function, labels=[classes[1 - positive], classes[positive]])
    if getattr(function, "keywords", {}).get("pos_label", classes[positive]) != classes[positive]:
        raise InputError(f"The metric {name} names another positive class than pos_label does.")
    return partial(function, pos_label=classes[positive])


def _may_be_told_classes(function: Any, classes: list[Any]) -> bool:
    bound = partial(function)
    takes = str(bound.func.__module__).startswith("sklearn.") and "labels" in parameters_of(bound)
    return takes and "labels" not in bound.keywords and classes == sorted(classes)


def function_name(function: Any) -> str:
    if isinstance(function, partial):
        options = ", ".join(
            f"{name}={value!s}" for name, value in function.keywords.items() if np.isscalar(value)
        )
        return f"{function_name(function.func)}({options})"
    return str(getattr(function, "__name__", type(function).__name__))
