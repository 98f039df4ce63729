"""Whether a plain `f(y_true, y_pred)` wants a classifier's classes or its scores."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.metrics.called import parameters_of

_SCORES = ["predict_proba", "decision_function"]


def wanted_methods(function: Callable[..., float], classes: NDArray[Any] | None) -> list[str]:
    """The model's methods that suit it, best first."""
    if classes is None:
        return ["predict"]
    needs_them = names_scores(function) or _refuses_classes(function, classes)
    if needs_them or (len(classes) == 2 and _ranks(function, classes)):
        return [*_SCORES, "predict"]
    return ["predict"]


def names_scores(function: Callable[..., float]) -> bool:
    second = "".join(parameters_of(function)[1:2]).lower()
    return "prob" in second or "score" in second


def _refuses_classes(function: Callable[..., float], classes: NDArray[Any]) -> bool:
    """Whether it fails on made-up classes, and yet takes made-up probabilities."""
    truth = np.arange(max(60, 2 * len(classes))) % len(classes)
    probabilities = (np.eye(len(classes))[truth] + 1) / (len(classes) + 1)
    scores = probabilities[:, 1] if len(classes) == 2 else probabilities
    fails = _score(function, classes[truth], classes[truth]) is None
    return fails and _score(function, classes[truth], scores) is not None


def _ranks(function: Callable[..., float], classes: NDArray[Any]) -> bool:
    """Whether it reads the order of made-up scores and nothing else, as AUC, Gini and lift do."""
    rng = np.random.default_rng(0)
    truth = rng.permutation(200) % 2
    poor = rng.uniform(0.05, 0.55, len(truth))
    good = poor + 0.4 * truth
    plain, bent, chance = (
        _score(function, classes[truth], each) for each in (good.copy(), good**3 / 4, poor)
    )
    if plain is None or bent is None or chance is None:
        return False
    return bool(np.isfinite(plain + chance) and np.isclose(plain, bent) and not np.isclose(plain, chance))


def _score(function: Callable[..., float], truth: NDArray[Any], predicted: NDArray[Any]) -> float | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return float(function(truth, predicted))
    except Exception:
        return None
