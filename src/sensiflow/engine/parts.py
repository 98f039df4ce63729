"""Which libraries a model is made of, and what can be taken on their word."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, Literal

from sensiflow.engine.native_threads import one_thread
from sensiflow.models.libraries import library_for, named
from sensiflow.models.wrappers import looked_through, steps_of

_METHODS = {"predict", "predict_proba", "decision_function"}
# Under any other, a booster's `predict_proba` hands out its margins.
_PROBABILITY_OBJECTIVES = (None, "binary", "multiclass", "binary:logistic", "multi:softprob", "multi:softmax")


def sharing(estimator: Any) -> Literal["threads", "processes", "none"]:
    """How a model can use more cores. Threads share it, which is safe only for libraries that we know."""
    parts, settings = _parts(estimator)
    libraries = {_library(part) for part in parts}
    jobs = {value for name, value in settings.items() if name.endswith("n_jobs")}
    if jobs - {None, 1} or (1 not in jobs and any(named(each).has_threads for each in libraries)):
        return "none"
    return "threads" if all(map(_is_thread_safe, libraries)) else "processes"


def is_trusted(estimator: Any, gives_probabilities: bool) -> bool:
    """Whether its libraries promise outputs that mean what they say, and that stay the same through a run."""
    parts, _ = _parts(estimator)
    known = _is_standard(_library(parts[0])) and all(_is_thread_safe(_library(part)) for part in parts)
    if not known or any(_METHODS.intersection(getattr(part, "__dict__", ())) for part in parts):
        return False
    objectives = (getattr(part, "objective", None) for part in parts)
    return not gives_probabilities or all(each in _PROBABILITY_OBJECTIVES for each in objectives)


def steadily(estimator: Any) -> Callable[[], AbstractContextManager[None]]:
    """A context to call it in. On several threads, which of two equally near neighbours wins depends on the batch."""
    parts, _ = _parts(getattr(estimator, "__self__", estimator))
    return (
        partial(one_thread, "openmp") if any(hasattr(part, "kneighbors") for part in parts) else nullcontext
    )


def gives_log_odds(estimator: Any) -> bool:
    last = looked_through(getattr(estimator, "__self__", estimator))
    while (step := looked_through(steps_of(last)[-1])) is not last:
        last = step
    return library_for(last).gives_log_odds(last)


def _is_standard(package: str) -> bool:
    return package == "sklearn" or named(package).standard


def _is_thread_safe(package: str) -> bool:
    return package in ("numpy", "builtins") or _is_standard(package)


def _parts(estimator: Any) -> tuple[list[Any], dict[str, Any]]:
    """The model and the steps, members and functions inside it; and all their settings."""
    estimator = getattr(estimator, "wrapped", estimator)
    known = _is_thread_safe(_library(estimator)) and hasattr(estimator, "get_params")
    settings = estimator.get_params() if known else {}
    inside = (part for part in settings.values() if callable(part) or hasattr(part, "fit"))
    return [estimator, *inside], settings


def _library(part: Any) -> str:
    return str(getattr(part, "__module__", None) or type(part).__module__).partition(".")[0]
