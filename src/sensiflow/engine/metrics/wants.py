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
    if names_scores(function) or (len(classes) == 2 and _ranks(function, classes)):
        return [*_SCORES, "predict"]
    return ["predict"]


def names_scores(function: Callable[..., float]) -> bool:
    second = "".join(parameters_of(function)[1:2]).lower()
    return "prob" in second or "score" in second


def _ranks(function: Callable[..., float], classes: NDArray[Any]) -> bool:
    """Whether it reads the order of made-up scores and nothing else, as AUC, Gini and lift do."""
    rng = np.random.default_rng(0)
    truth = rng.permutation(200) % 2
    poor = rng.uniform(0.05, 0.55, len(truth))
    good = poor + 0.4 * truth
    try:
        with warnings.catch_warnings(action="ignore"):
            plain, bent, chance = (
                float(function(classes[truth], each)) for each in (good.copy(), good**3 / 4, poor)
            )
    except Exception:
        return False
    return bool(np.isfinite(plain + chance) and np.isclose(plain, bent) and not np.isclose(plain, chance))
