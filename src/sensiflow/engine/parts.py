"""Which libraries a model is made of, and what can be taken on their word."""

from typing import Any, Literal

_TRUSTED = {"sklearn", "lightgbm", "xgboost", "catboost"}
_THREAD_SAFE = {*_TRUSTED, "numpy", "builtins"}
_SELF_THREADED = {"lightgbm", "xgboost", "catboost", "onnxruntime"}
_METHODS = {"predict", "predict_proba", "decision_function"}
# Under any other, a booster's `predict_proba` hands out its margins.
_PROBABILITY_OBJECTIVES = (None, "binary", "multiclass", "binary:logistic", "multi:softprob", "multi:softmax")


def sharing(estimator: Any) -> Literal["threads", "processes", "none"]:
    """How a model can use more cores. Threads share it, which is safe only for libraries that we know."""
    parts, settings = _parts(estimator)
    libraries = {_library(part) for part in parts}
    jobs = {value for name, value in settings.items() if name.endswith("n_jobs")}
    if jobs - {None, 1} or (libraries & _SELF_THREADED and 1 not in jobs):
        return "none"
    return "threads" if libraries <= _THREAD_SAFE else "processes"


def is_trusted(estimator: Any, gives_probabilities: bool) -> bool:
    """Whether its libraries promise outputs that mean what they say, and that stay the same through a run."""
    parts, _ = _parts(estimator)
    known = _library(parts[0]) in _TRUSTED and all(_library(part) in _THREAD_SAFE for part in parts)
    if not known or any(_METHODS.intersection(getattr(part, "__dict__", ())) for part in parts):
        return False
    objectives = (getattr(part, "objective", None) for part in parts)
    return not gives_probabilities or all(each in _PROBABILITY_OBJECTIVES for each in objectives)


def gives_log_odds(estimator: Any) -> bool:
    """Whether its `predict_proba` is that of an XGBoost classifier which hands out log-odds."""
    estimator = getattr(estimator, "__self__", estimator)
    estimator = getattr(estimator, "best_estimator_", estimator)
    if isinstance(steps := getattr(estimator, "steps", None), list):
        return gives_log_odds(steps[-1][1])
    return _library(estimator) == "xgboost" and getattr(estimator, "objective", None) == "binary:logitraw"


def _parts(estimator: Any) -> tuple[list[Any], dict[str, Any]]:
    """The model and the steps, members and functions inside it; and all their settings."""
    estimator = getattr(estimator, "wrapped", estimator)
    known = _library(estimator) in _THREAD_SAFE and hasattr(estimator, "get_params")
    settings = estimator.get_params() if known else {}
    inside = (part for part in settings.values() if callable(part) or hasattr(part, "fit"))
    return [estimator, *inside], settings


def _library(part: Any) -> str:
    return str(getattr(part, "__module__", None) or type(part).__module__).partition(".")[0]
