"""From what a user gives as a model to what the engine calls."""

from dataclasses import dataclass, replace
from typing import Any

from sensiflow.errors import InputError, listed
from sensiflow.models.columns import signature_of
from sensiflow.models.libraries import library_for
from sensiflow.models.library import has_learned
from sensiflow.models.signature import Signature
from sensiflow.models.wrappers import package_of


@dataclass(frozen=True, eq=False, repr=False)
class Signed:
    """A model with the columns that its registry's signature names."""

    wrapped: Any
    names: tuple[str, ...]


def with_signature(model: Any) -> tuple[Any, Signature]:
    """What the engine calls, and the table that it expects."""
    estimator = adapt(model)
    signature = signature_of(estimator)
    if isinstance(model, Signed) and signature.names is None and signature.width == len(model.names):
        signature = replace(signature, names=model.names, by_position=True)
    return estimator, signature


def adapt(model: Any) -> Any:
    """The model itself if the engine can call it, or else an adapter."""
    if isinstance(model, Signed):
        return adapt(model.wrapped)
    if isinstance(model, type):
        raise InputError(f"The model is the class {model.__name__}. Give a fitted instance of it.")
    kind = type(model).__name__
    if not _is_fitted(model):
        raise InputError(f"The {kind} is not fitted. Call its fit method first.")
    adapted = library_for(model).adapt(model)
    if not (callable(adapted) or _predicts(adapted)):
        holds = f" with the keys {listed(model)}" if isinstance(model, dict) else ""
        raise InputError(
            f"The model is a {kind}{holds}, which cannot predict. "
            "Give a fitted estimator, a booster or a function of the table."
        )
    return adapted


def _is_fitted(model: Any) -> bool:
    if package_of(model) != "sklearn":
        return library_for(model).is_fitted(model)
    if hasattr(model, "steps"):
        return _is_fitted(model.steps[-1][1])
    return not _predicts(model) or has_learned(model)


def _predicts(model: Any) -> bool:
    return any(hasattr(model, name) for name in ("predict", "predict_proba", "score_samples"))
