"""Models that hold other models: searches, calibrators, pipelines and our own adapters."""

from collections.abc import Collection
from copy import copy
from typing import Any

from sensiflow.models.libraries import library_for
from sensiflow.models.objective import Objective

_METHODS = {"predict", "predict_proba", "decision_function", "score_samples", "transform"}
_SEARCHES = {"GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV"}


def package_of(thing: Any) -> str:
    return type(thing).__module__.partition(".")[0]


def is_one_of(estimator: Any, names: Collection[str], library: str = "sklearn") -> bool:
    """By name, so that no library is imported. A subclass or a patched method may predict in any way."""
    known = type(estimator).__name__ in names and package_of(estimator) == library
    return known and _METHODS.isdisjoint(vars(estimator))


def copy_with(model: Any, **attributes: Any) -> Any:
    """A shallow copy that is to get other input, so it forgets its columns' names."""
    changed = copy(model)
    vars(changed).update(attributes)
    vars(changed).pop("feature_names_in_", None)
    return changed


def inner(model: Any) -> Any:
    """The model to which a wrapper hands its input unchanged, or None."""
    match package_of(model), type(model).__name__:
        case "builtins", "method":
            owner = model.__self__
            return owner if package_of(owner) == "sklearn" or library_for(owner).packages else None
        case "sensiflow", _:
            return model.wrapped
        case "sklearn", "CalibratedClassifierCV" if hasattr(model, "calibrated_classifiers_"):
            return model.calibrated_classifiers_[0].estimator
        case "sklearn", "FrozenEstimator":
            return model.estimator
        case "sklearn", "TunedThresholdClassifierCV" | "FixedThresholdClassifier":
            return getattr(model, "estimator_", None)
        case "sklearn", _:
            return getattr(model, "best_estimator_", getattr(model, "regressor_", None))
    return None


def looked_through(model: Any) -> Any:
    """Past the wrappers that hand the output back unchanged too."""
    while is_one_of(model, {*_SEARCHES, "FrozenEstimator"}):
        model = inner(model)
    return model


def predicting_steps(model: Any) -> list[Any] | None:
    """The steps of a pipeline that we know, each in its place. A sampler acts in fitting only."""
    if is_one_of(model, {"Pipeline"}):
        return [step for _, step in model.steps]
    if is_one_of(model, {"Pipeline"}, "imblearn"):
        return ["passthrough" if hasattr(step, "fit_resample") else step for _, step in model.steps]
    return None


def steps_of(model: Any) -> list[Any]:
    """Those of a pipeline that act when it predicts, in a flat list. Any other model is its own only step."""
    if not isinstance(getattr(model, "steps", None), list):
        return [model]
    steps = [step for _, step in model.steps if step not in (None, "passthrough")]
    return [each for step in steps if not hasattr(step, "fit_resample") for each in steps_of(step)] or [None]


def objective_of(model: Any) -> Objective:
    """That of the model which makes the prediction, inside any pipelines and wrappers."""
    last = steps_of(model)[-1]
    if (within := inner(last)) is None:
        return library_for(last).objective(last)
    found = objective_of(within)
    if not hasattr(last, "regressor_"):
        return found
    # Of a transformed target, only the quantiles come back as they were.
    return Objective("quantile", quantiles=found.quantiles) if found.kind == "quantile" else Objective()
