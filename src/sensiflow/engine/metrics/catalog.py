"""From the `metric` setting to a metric: ours where we have it, else the scorer's or the user's function."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from sensiflow.data.label_spelling import respell
from sensiflow.engine.metrics import by_objective, rowwise
from sensiflow.engine.metrics.by_objective import is_of_an_objective
from sensiflow.engine.metrics.called import Called, parameters_of, tried
from sensiflow.engine.metrics.confusion import RATIOS, Matthews, Ratio
from sensiflow.engine.metrics.flags import flag_metric, gives_probabilities
from sensiflow.engine.metrics.metric import Metric, Reads
from sensiflow.engine.metrics.ranking import PairwiseRanking, Ranking, precision_area, roc_area
from sensiflow.engine.metrics.rowwise import Mean, Unexplained
from sensiflow.engine.metrics.stand_in import is_scorer, scorers
from sensiflow.engine.metrics.subject import Subject
from sensiflow.engine.metrics.unlike import reading_flags, suited
from sensiflow.engine.metrics.wants import names_scores, wanted_methods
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
# A history may hold runs in which the same function was given classes, and those must not be compared.
_OF_SCORES = " of scores"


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
        if callable(choice) and not _is_sklearns(choice) and is_scorer(choice):
            name = _function_name(choice)
            if positive is not None and len(choices) == 1:
                raise InputError(f"The scorer {name} chooses its own positive class, so leave pos_label out.")
            each = scorers(choice, name, subject)
            found = {key or given or name: metric for key, metric in each.items()}
        else:
            metric = _metric(choice, subject, positive, alone=len(choices) == 1)
            found = {given or metric.name.removesuffix(_OF_SCORES): metric}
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
        return flag_metric(choice, model) or _called(choice, subject, positive, alone)
    if model.objective.flags and choice in _OURS:
        return _ours(choice, model, positive)
    if isinstance(choice, str) and choice in _OURS and (task == model.task or choice == "brier"):
        metric = _ours(choice, model, positive)
    else:
        metric = _called(choice, subject, positive, alone)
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


def _called(choice: Any, subject: Subject, positive: int | None, alone: bool) -> Metric:
    """`alone`: there is no other metric that the positive class could be meant for."""
    model, note = subject.model, None
    scorer = _scorer(choice) if isinstance(choice, str) else choice
    if not callable(scorer):
        raise InputError(f"metric must be a scorer's name or a function, but it is {type(scorer).__name__}.")
    classes = [] if model.classes is None else model.classes.tolist()
    greater_is_better: bool | None
    if _is_sklearns(scorer):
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
    name = choice if isinstance(choice, str) else _function_name(function)
    if positive is not None and (alone or _takes_positive(function, name)):
        function, pos_label = _with_positive(function, name, classes, positive), classes[positive]
        name = (
            _function_name(function) if "pos_label" in function.keywords else f"{name}(pos_label={pos_label})"
        )
    elif len(classes) == 2 and method != "predict" and pos_label not in (None, *classes):
        raise InputError(
            f"The positive class of {name} is {pos_label!r}, but the model's classes are {listed(classes)}. "
            "Choose one with pos_label."
        )
    if (
        len(classes) > 2
        and method != "predict"
        and _is_sklearns(scorer)
        and _may_be_told_classes(function, classes)
    ):
        function = partial(function, labels=model.classes)  # A rare class may be absent from some rows.
    if not _is_sklearns(scorer):
        note, name = _given_note(name, method, model), name if method == "predict" else name + _OF_SCORES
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
    is_standard = _is_sklearns(scorer) and scorer._score_func.__module__.startswith("sklearn.")
    if not (classes and is_standard):  # scikit-learn's metrics take classes, and no one-hot labels
        metric = suited(metric, subject, knows_direction=greater_is_better is not None)
    if model.objective.flags:
        wants_scores = method != "predict" if _is_sklearns(scorer) else names_scores(scorer)
        metric = reading_flags(metric, model, wants_scores, is_standard)
    return tried(metric, subject.outputs, greater_is_better)


def _is_sklearns(scorer: Any) -> bool:
    return type(scorer).__module__.startswith("sklearn.metrics") and hasattr(scorer, "_score_func")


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
        known = [*_OURS, *by_objective.NAMES, *get_scorer_names()]
        raise InputError(f"The metric '{name}' is not a scikit-learn scorer's name.{closest(name, known)}")
    return get_scorer(name)
