"""What we need to know of an ML library. Each default suits one that follows scikit-learn's customs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sensiflow.models.objective import Objective, customary
from sensiflow.models.signature import Signature

Loader = Callable[[bytes], Any]


class Library:
    title = ""
    packages: Sequence[str] = ()
    """Those that define its models' classes."""
    standard = False
    """It is known through and through: its models are safe in threads, their outputs mean what they say and stay
    the same, and a subclass takes the same input."""
    has_threads = False
    """A prediction uses every core unless told otherwise."""

    def states(self) -> Mapping[str, Callable[[Any], Any]]:
        """By class name, how to read what tells one fitted model from another, where its pickle will not do."""
        return {}

    def loader(self, content: bytes, location: str) -> Loader | None:
        """For a file in one of its own formats, known by its first bytes."""
        return None

    def version_note(self, warning: Any) -> str | None:
        """For a warning of its own, that a file comes from another version."""
        return None

    def is_fitted(self, model: Any) -> bool:
        return True

    def adapt(self, model: Any) -> Any:
        """The model with scikit-learn's interface."""
        return model

    def header(self, model: Any) -> Signature:
        """The names and the number of its columns."""
        return header_of(getattr(model, "feature_names_in_", None), getattr(model, "n_features_in_", None))

    def learn(self, signature: Signature, model: Any, columns: list[int]) -> None:
        """Of a standard library: note what the model expects of its inputs, which lie at these positions."""
        signature.numbers.update(columns)

    def objective(self, model: Any) -> Objective:
        return customary(model)

    def gives_log_odds(self, model: Any) -> bool:
        """From `predict_proba`, in spite of its name."""
        return False


def header_of(names: Any, width: int | None = None, made_up: str = "", renames: bool = False) -> Signature:
    """`made_up` is how the library names the columns of an array."""
    if names is None:
        return Signature(width=width)
    if all(name == made_up.format(at) for at, name in enumerate(names)):
        return Signature(width=len(names))
    return Signature(tuple(map(str, names)), len(names), renames=renames)


def has_learned(estimator: Any) -> bool:
    """By scikit-learn's customs. What has no `fit` was made by training."""
    if not hasattr(estimator, "fit"):
        return True
    if hasattr(estimator, "__sklearn_is_fitted__"):
        return bool(estimator.__sklearn_is_fitted__())
    return any(name.endswith("_") for name in vars(estimator))


def out_of_reach(value: Any) -> Any:
    """For a state that cannot be read. The model then has no fingerprint."""
    raise TypeError(f"{type(value).__name__} hides its state")
