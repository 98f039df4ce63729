"""From the `metric` setting to a metric: ours where we have it, else the scorer's or the user's function."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.metrics import rowwise
from sensiflow.engine.metrics.base import Metric, Reads
from sensiflow.engine.metrics.called import called_metric
from sensiflow.engine.metrics.confusion import RATIOS, Matthews, Ratio
from sensiflow.engine.metrics.ranking import Ranking, precision_area, roc_area
from sensiflow.engine.metrics.rowwise import Mean, Unexplained
from sensiflow.engine.model import Model
from sensiflow.errors import InputError, closest
from sensiflow.result import Task

_error = partial(Mean, reads="value", best=0.0)
_distance = partial(Mean, reads="probability", soft=True, best=0.0)
_OURS: dict[str, Callable[..., Metric]] = {
    "r2": partial(Unexplained, reads="value"),
    "explained_variance": partial(Unexplained, reads="value", centred=True),
    "neg_mean_squared_error": partial(_error, of=rowwise.squared_error),
    "neg_root_mean_squared_error": partial(_error, of=rowwise.squared_error, root=True),
    "neg_mean_absolute_error": partial(_error, of=rowwise.absolute_error),
    "neg_mean_absolute_percentage_error": partial(_error, of=rowwise.percentage_error),
    "neg_mean_squared_log_error": partial(_error, of=rowwise.squared_log_error),
    "neg_root_mean_squared_log_error": partial(_error, of=rowwise.squared_log_error, root=True),
    "brier": partial(_distance, of=rowwise.squared_distance, rises_with_loss=True),
    "neg_brier_score": partial(_distance, of=rowwise.half_brier),
    "neg_log_loss": partial(_distance, of=rowwise.cross_entropy),
    "accuracy": partial(Mean, reads="label", of=rowwise.mistakes),
    "balanced_accuracy": partial(Ratio, reads="label", mix=RATIOS["recall"], average="balanced"),
    "matthews_corrcoef": partial(Matthews, reads="label"),
    "roc_auc": partial(Ranking, reads="score", area=roc_area),
    "roc_auc_ovr": partial(Ranking, reads="score", area=roc_area),
    "roc_auc_ovr_weighted": partial(Ranking, reads="score", area=roc_area, weighted=True),
    "average_precision": partial(Ranking, reads="score", area=precision_area),
    **{
        f"{name}_{average}".removesuffix("_binary"): partial(Ratio, reads="label", mix=mix, average=average)  # type: ignore[arg-type]
        for name, mix in RATIOS.items()
        for average in ("binary", "micro", "macro", "weighted")
    },
}


def metric_task(choice: Any) -> Task | None:
    """The task that a metric is for, where its name tells."""
    choice = _by_name(choice)
    if not isinstance(choice, str):
        return None
    if choice in _OURS:
        return "regression" if _OURS[choice](name=choice).reads == "value" else "classification"
    return (
        "regression" if _scorer(choice)._score_func.__module__.endswith("_regression") else "classification"
    )


def choose_metric(choice: Any, model: Model, labels: NDArray[Any] | None, targets: int) -> Metric:
    """`labels` are the model's classes and then any others; `targets` counts a regressor's outputs."""
    if choice is None:
        choice = {"value": "r2", "probability": "brier"}.get(model.response, "accuracy")
    choice = _by_name(choice)
    if metric_task(choice) not in (None, model.task):
        raise InputError(
            f"The metric {choice} is for {metric_task(choice)}, but the model is for {model.task}."
        )
    if isinstance(choice, str) and choice in _OURS:
        metric = _ours(choice, model)
    else:
        metric = _called(choice, model, labels, targets if model.classes is None else len(model.classes))
    has = {"probability": ("probability",), "score": ("probability", "decision")}
    if model.response not in has.get(metric.reads, (model.response,)):
        raise InputError(
            f"The metric {metric.name} needs probabilities, which the model does not give. "
            "Choose one that reads classes, such as accuracy or f1_macro."
        )
    return metric


def _ours(name: str, model: Model) -> Metric:
    if model.classes is None or name not in (*RATIOS, "average_precision"):
        return _OURS[name](name=name)
    classes = model.classes.tolist()
    if len(classes) > 2 and name in RATIOS:
        raise InputError(
            f"The metric {name} is for two classes, but the model has {len(classes)}. Use {name}_macro."
        )
    return _OURS[name](name=name, positive=classes.index(1) if 1 in classes[:2] else 1)


def _called(choice: Any, model: Model, labels: NDArray[Any] | None, outputs: int) -> Metric:
    plain: Reads = "value" if model.classes is None else "label"
    scorer = _scorer(choice) if isinstance(choice, str) else choice
    if not hasattr(scorer, "_score_func"):
        if not callable(scorer):
            raise InputError(
                f"metric must be a scorer's name or a function, but it is {type(scorer).__name__}."
            )
        return called_metric(_function_name(scorer), scorer, plain, labels, outputs, 1)
    # scikit-learn's scorers call the model themselves, and offer no public way to score ready predictions.
    function = partial(scorer._score_func, **scorer._kwargs)
    methods = np.atleast_1d(scorer._response_method).tolist()
    reads: Reads = "score" if "decision_function" in methods else "probability"
    name = choice if isinstance(choice, str) else _function_name(function)
    return called_metric(
        name, function, plain if methods == ["predict"] else reads, labels, outputs, scorer._sign
    )


def _by_name(choice: Any) -> Any:
    """scikit-learn's own function, such as `f1_score`, is the scorer of that name, and faster as ours."""
    if not getattr(choice, "__module__", "").startswith("sklearn.metrics") or not hasattr(choice, "__name__"):
        return choice
    spellings = (choice.__name__.removesuffix("_score"), f"neg_{choice.__name__.removesuffix('_loss')}")
    return next((name for name in (*spellings, f"neg_{choice.__name__}") if name in _OURS), choice)


def _function_name(function: Any) -> str:
    if isinstance(function, partial):
        options = ", ".join(
            f"{name}={value!s}" for name, value in function.keywords.items() if np.isscalar(value)
        )
        return f"{_function_name(function.func)}({options})"
    return str(getattr(function, "__name__", type(function).__name__))


def _scorer(name: str) -> Any:
    from sklearn.metrics import get_scorer, get_scorer_names  # slow to import, and seldom needed

    if name not in get_scorer_names():
        known = [*_OURS, *get_scorer_names()]
        raise InputError(f"The metric '{name}' is not a scikit-learn scorer's name.{closest(name, known)}")
    return get_scorer(name)
