"""From the `metric` setting to a metric: ours where we have it, else the scorer's or the user's function."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from sensiflow.data.label_spelling import respell
from sensiflow.engine.metrics import by_objective, rowwise
from sensiflow.engine.metrics.by_objective import is_of_an_objective
from sensiflow.engine.metrics.called import parameters_of
from sensiflow.engine.metrics.confusion import RATIOS, Matthews, Ratio
from sensiflow.engine.metrics.flags import flag_metric, gives_probabilities
from sensiflow.engine.metrics.functions import OF_SCORES, called_metric, function_name, is_sklearns
from sensiflow.engine.metrics.metric import Metric
from sensiflow.engine.metrics.ranking import PairwiseRanking, Ranking, precision_area, roc_area
from sensiflow.engine.metrics.rowwise import Mean, Unexplained
from sensiflow.engine.metrics.stand_in import is_scorer, scorers
from sensiflow.engine.metrics.subject import Subject
from sensiflow.engine.model import Model
from sensiflow.errors import InputError, closest, listed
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
    "roc_auc": partial(Ranking, reads="score", area=roc_area, prefers_decisions=True),
    "roc_auc_ovr": partial(Ranking, reads="score", area=roc_area),
    "roc_auc_ovr_weighted": partial(Ranking, reads="score", area=roc_area, weighted=True),
    "roc_auc_ovo": partial(PairwiseRanking, reads="score", area=roc_area),
    "roc_auc_ovo_weighted": partial(PairwiseRanking, reads="score", area=roc_area, weighted=True),
    "average_precision": partial(Ranking, reads="score", area=precision_area, prefers_decisions=True),
    **{
        f"{name}_{average}".removesuffix("_binary"): partial(Ratio, reads="label", mix=mix, average=average)  # type: ignore[arg-type]
        for name, mix in RATIOS.items()
        for average in ("binary", "micro", "macro", "weighted")
    },
}
_ONE_SIDED = (*RATIOS, "average_precision")


def metric_task(choice: Any) -> Task | None:
    """The task that a metric is for, where its name tells."""
    choice = _by_name(choice)
    if not isinstance(choice, str):
        return None
    if is_of_an_objective(choice):
        return "regression"
    if choice in _OURS:
        return "regression" if _OURS[choice](name=choice).reads == "value" else "classification"
    return (
        "regression" if _scorer(choice)._score_func.__module__.endswith("_regression") else "classification"
    )


def metric_choice(name: str, pos_label: Any) -> str | None:
    """What to ask for to get the metric of this name again. None for the user's own."""
    name = name.removesuffix(f"(pos_label={pos_label})")
    if name in _OURS or is_of_an_objective(name):
        return name
    from sklearn.metrics import get_scorer_names  # slow to import, and seldom needed

    return name if name in get_scorer_names() else None


def choose_metrics(
    choices: Sequence[tuple[str | None, Any]], subject: Subject, pos_label: Any = None
) -> dict[str, Metric]:
    """By the name that each was given, or else by its own."""
    model, chosen = subject.model, dict[str, Metric]()
    positive = None if pos_label is None or model.objective.kind == "anomaly" else _position(pos_label, model)
    for given, choice in choices:
        found: dict[str, Metric]
        if callable(choice) and not is_sklearns(choice) and is_scorer(choice):
            name = function_name(choice)
            if positive is not None and len(choices) == 1:
                raise InputError(f"The scorer {name} chooses its own positive class, so leave pos_label out.")
            each = scorers(choice, name, subject)
            found = {key or given or name: metric for key, metric in each.items()}
        else:
            metric = _metric(choice, subject, positive, alone=len(choices) == 1)
            found = {given or metric.name.removesuffix(OF_SCORES): metric}
        if twice := [name for name in found if name in chosen]:
            raise InputError(f"Two metrics are called {twice[0]}. Give a dict, with a name for each.")
        chosen |= found
    if not chosen:
        raise InputError("The scorer returned no scores. It must return a number, or a dict of numbers.")
    return chosen


def _default(model: Model) -> str:
    if model.objective.kind == "multilabel":
        return "brier" if gives_probabilities(model) else "roc_auc"
    usual = {"value": "r2", "probability": "brier"}.get(model.response, "accuracy")
    return by_objective.name_for(model.objective) or usual


def _metric(choice: Any, subject: Subject, positive: int | None, alone: bool) -> Metric:
    model, labels = subject.model, subject.labels
    choice = _by_name(_default(model) if choice is None else choice)
    # scikit-learn's deviances also score classes that are numbers.
    if is_of_an_objective(choice) and (model.classes is None or not choice.startswith("neg_")):
        return by_objective.metric_for(choice, model)
    task = metric_task(choice) or model.task
    if model.objective.flags and task != "regression":
        return flag_metric(choice, model) or _by_calling(choice, subject, positive, alone)
    if model.objective.flags and choice in _OURS:
        return _ours(choice, model, positive)
    if isinstance(choice, str) and choice in _OURS and (task == model.task or choice == "brier"):
        metric = _ours(choice, model, positive)
    else:
        metric = _by_calling(choice, subject, positive, alone)
    has = {"probability": ("probability",), "score": ("probability", "decision")}
    lacking = model.response not in has.get(metric.reads, (model.response,))
    # As in scikit-learn, classes that are numbers may be scored as amounts, and amounts as classes.
    if (
        task != model.task
        and not model.objective.flags
        and (lacking or (labels is not None and labels.dtype.kind not in "biuf"))
    ):
        raise InputError(f"The metric {choice} is for {task}, but the model is for {model.task}.")
    if lacking:
        raise InputError(
            f"The metric {metric.name} needs probabilities, which the model does not give. "
            "Choose one that reads classes, such as accuracy or f1_macro."
        )
    return metric


def positive_note(metric: Metric, model: Model) -> list[str]:
    """Says which class is the positive one, unless that goes without saying."""
    classes = [] if model.classes is None else model.classes.tolist()
    function = getattr(metric, "function", None)
    one_sided = "pos_label" in parameters_of(function) if function else metric.name.startswith(_ONE_SIDED)
    if len(classes) != 2 or not one_sided or getattr(metric, "average", "binary") != "binary":
        return []
    if classes[metric.positive] == 1 and classes[1 - metric.positive] == 0:
        return []
    return [f"For {metric.name}, the positive class is '{classes[metric.positive]}'. pos_label chooses it."]


def _position(pos_label: Any, model: Model) -> int:
    if model.classes is None or len(model.classes) != 2:
        has = "none" if model.classes is None else f"{len(model.classes):,}"
        raise InputError(f"pos_label chooses one of two classes, but the model has {has}. Leave it out.")
    [label] = respell(np.array([pos_label], object), model.classes).tolist()
    if label not in model.classes.tolist():
        raise InputError(f"pos_label is '{pos_label}', but the model's classes are {listed(model.classes)}.")
    return model.classes.tolist().index(label)


def _ours(name: str, model: Model, positive: int | None) -> Metric:
    if model.classes is None or name not in _ONE_SIDED:
        return _OURS[name](name=name)
    classes = model.classes.tolist()
    if len(classes) > 2 and name in RATIOS:
        raise InputError(
            f"The metric {name} is for two classes, but the model has {len(classes)}. Use {name}_macro."
        )
    usual = classes.index(1) if 1 in classes[:2] else 1
    if positive is None or positive == usual:
        return _OURS[name](name=name, positive=usual)
    return _OURS[name](name=f"{name}(pos_label={classes[positive]})", positive=positive)


def _by_calling(choice: Any, subject: Subject, positive: int | None, alone: bool) -> Metric:
    scorer, name = (_scorer(choice), choice) if isinstance(choice, str) else (choice, None)
    return called_metric(scorer, name, subject, positive, alone)


def _by_name(choice: Any) -> Any:
    """scikit-learn's own function, such as `f1_score`, is the scorer of that name, and faster as ours."""
    if not getattr(choice, "__module__", "").startswith("sklearn.metrics") or not hasattr(choice, "__name__"):
        return choice
    spellings = (choice.__name__.removesuffix("_score"), f"neg_{choice.__name__.removesuffix('_loss')}")
    return next((name for name in (*spellings, f"neg_{choice.__name__}") if name in _OURS), choice)


def _scorer(name: str) -> Any:
    from sklearn.metrics import get_scorer, get_scorer_names  # slow to import, and seldom needed

    if name not in get_scorer_names():
        known = [*_OURS, *by_objective.NAMES, *get_scorer_names()]
        raise InputError(f"The metric '{name}' is not a scikit-learn scorer's name.{closest(name, known)}")
    return get_scorer(name)
