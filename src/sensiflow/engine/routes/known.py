"""Whether a model is exactly one that a route knows."""

from collections.abc import Collection
from typing import Any

_METHODS = {"predict", "predict_proba", "decision_function", "transform"}
_SEARCHES = {"GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV"}


def is_one_of(estimator: Any, names: Collection[str], library: str = "sklearn") -> bool:
    """By name, so that no library is imported. A subclass or a patched method may predict in any way."""
    kind = type(estimator)
    known = kind.__name__ in names and kind.__module__.partition(".")[0] == library
    return known and _METHODS.isdisjoint(vars(estimator))


def looked_through(estimator: Any) -> Any:
    """The model that a fitted search or a frozen model passes its calls to."""
    if is_one_of(estimator, _SEARCHES):
        return looked_through(estimator.best_estimator_)
    return looked_through(estimator.estimator) if is_one_of(estimator, {"FrozenEstimator"}) else estimator
