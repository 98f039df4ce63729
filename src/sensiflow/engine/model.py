"""A fitted model or a function as one thing: rows in, an array of outputs out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from sensiflow import limits
from sensiflow.engine.arrays import Floats
from sensiflow.errors import InputError
from sensiflow.models.predictions import predictions
from sensiflow.privacy import describe_error
from sensiflow.result import Task

Response = Literal["value", "probability", "decision", "label"]
"""What the outputs are: a regressor's values, a probability or decision value per class (one decision value
for two classes), or a class's position."""

_METHODS: dict[Response, str] = {
    "probability": "predict_proba",
    "decision": "decision_function",
    "label": "predict",
}
_MOST_INTEGER_CLASSES = 20
# Routes add the same leaves in different orders, which must not break a tie between two classes.
_TIE = 1e-10


@dataclass(frozen=True, eq=False)
class Model:
    estimator: Any
    method: str | None = "predict"
    """None for a function."""
    response: Response = "value"
    classes: NDArray[Any] | None = None
    log_odds: bool = False
    """What it calls the second class's probability is that class's log-odds."""
    mirrored: bool = False
    """Of two classes, each one's decision value stands in the other's place."""
    decides: bool = True
    """Its `predict`, if it has one, gives classes."""

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    def for_labels(self) -> "Model":
        """The same model asked for its classes, which need not be its likeliest ones."""
        return self._asked_for("label") if self.decides else self

    def for_decisions(self) -> "Model":
        """The same model asked for its decision values, where it has any."""
        return self._asked_for("decision")

    def answers(self, method: str) -> bool:
        """Whether we can give what this method of scikit-learn's would."""
        if method == "decision_function":
            return self.for_decisions().response == "decision"
        return self.response == "probability" or method not in ("predict_proba", "predict_log_proba")

    def _asked_for(self, response: Response) -> "Model":
        declared = self.method and self.classes is not None and hasattr(self.estimator, "classes_")
        if declared and hasattr(self.estimator, _METHODS[response]):
            return replace(self, method=_METHODS[response], response=response, log_odds=False, mirrored=False)
        return self

    def call(self, X: Any) -> NDArray[Any]:
        """The predictions as the model gives them, a row for each row."""
        rows, columns = X.shape[0], getattr(X, "columns", ())
        function: Callable[..., Any] = getattr(self.estimator, self.method) if self.method else self.estimator
        try:
            given = predictions(function, X, self.classes)
        except (InputError, MemoryError, ConnectionError, TimeoutError):
            raise
        except (Exception, SystemExit) as error:
            # Unchained, since a library's own message may quote cells.
            raise InputError(f"The model failed to predict: {describe_error(error, columns)}.") from None
        if given.ndim not in (1, 2) or len(given) != rows:
            raise InputError(
                f"The model gave an array of shape {given.shape} for {rows:,} rows. "
                "It must give one value, or one row of values, for each."
            )
        return given[:, 0] if given.shape[1:] == (1,) else given

    def outputs(self, given: NDArray[Any]) -> Floats:
        """Predictions from `call` shaped (outputs, rows). A class not seen before comes after the known."""
        if self.response == "label":
            assert self.classes is not None
            at = pd.Index(self.classes).get_indexer(given)
            return np.where(pd.isna(given), np.nan, np.where(at < 0, len(self.classes), at))[np.newaxis]
        if given.dtype.kind != "f":
            given = pd.DataFrame(given).to_numpy(dtype=np.float64, na_value=np.nan).reshape(given.shape)
        if self.log_odds:
            given = expit(given[:, 1])
        elif self.mirrored:
            given = -given
        if self.response == "probability" and given.ndim == 1 and self.classes is not None:
            return np.stack([1 - given, given]) if len(self.classes) == 2 else given[np.newaxis]
        return np.atleast_2d(given.T)

    def predict(self, X: Any) -> Floats:
        outputs = self.outputs(self.call(X))
        if not np.isfinite(outputs).all():
            raise InputError(
                "The model's predictions hold NaN or infinity. Check that it takes the table's missing "
                "values, and the values that the perturbation puts in."
            )
        return outputs


def declared_model(estimator: Any) -> Model | None:
    """The model, where it says what it is. None where only its predictions can tell."""
    owner = getattr(estimator, "__self__", None)
    classes = getattr(estimator if owner is None else owner, "classes_", None)
    if classes is None or not len(classes):  # CatBoost's regressors have an empty list of them
        tags = getattr(estimator, "__sklearn_tags__", None)
        return Model(estimator) if tags and tags().estimator_type == "regressor" else None
    if np.ndim(classes[0]):
        raise InputError("The model predicts several sets of classes. Pass a function that returns one set.")
    limits.refuse_past(limits.CLASSES, len(classes), "classes")
    for response, method in _METHODS.items():
        if owner is None and hasattr(estimator, method):
            return Model(estimator, method, response, np.asarray(classes))
        if owner is not None and estimator.__name__ == method:
            return Model(estimator, None, response, np.asarray(classes))
    return None


def undeclared_model(estimator: Any) -> Model:
    """Enough of a model to call it."""
    return Model(estimator, next((m for m in ("predict_proba", "predict") if hasattr(estimator, m)), None))


def inferred_model(model: Model, given: NDArray[Any], y: NDArray[Any] | None, task: Task | None) -> Model:
    """Tell from some predictions, the labels and the metric's task what a function computes."""
    labels = np.array([]) if y is None or y.ndim > 1 else _distinct(y)
    named = labels.dtype.kind not in "iuf"
    if task == "regression":
        return model
    if given.ndim == 2:
        width = given.shape[1]
        sums_to_one = given.min() >= 0 and np.allclose(given.sum(axis=1), 1, atol=1e-3)
        if not sums_to_one and not len(labels) and task is None:
            return model
        if named and len(labels) != width:
            raise InputError(
                f"The model gives {width} outputs and the labels hold {len(labels)} classes, so they cannot be "
                "matched. Give each label as its output's position, or give the model a `classes_`."
            )
        classes = labels if len(labels) == width else np.arange(width)
        return replace(model, response="probability" if sums_to_one else "decision", classes=classes)
    seen = _distinct(given)
    wants_classes = task == "classification" or named
    if seen.dtype.kind == "f" and not (wants_classes and np.isin(seen, labels).all()):
        if not wants_classes:
            return model
        if (seen % 1).any() or named or seen.max() <= 1:
            if len(labels) > 2:
                raise InputError(
                    f"The model gives one number a row, but the labels hold {len(labels)} classes."
                )
            response: Response = "probability" if seen.min() >= 0 and seen.max() <= 1 else "decision"
            return replace(model, response=response, classes=labels if len(labels) == 2 else np.arange(2))
    alike = len(labels) > 0 and np.isin(seen, labels).any()
    classes = _distinct(np.concatenate([seen, labels])) if alike else seen
    if seen.dtype.kind in "iu" and not wants_classes and max(len(seen), len(labels)) > _MOST_INTEGER_CLASSES:
        return model
    limits.refuse_past(limits.CLASSES, len(classes), "classes")
    return replace(model, response="label", classes=classes)


def decide(outputs: Floats, response: Response) -> NDArray[np.int16]:
    """The predicted class's position, from outputs shaped (..., outputs, draws, rows)."""
    best = outputs[..., 0, :, :]
    if response == "label":
        return best.astype(np.int16)
    if outputs.shape[-3] == 1:
        return ((best > 0) & (response == "decision")).astype(np.int16)
    label = np.zeros(best.shape, np.int16)
    for position in range(1, outputs.shape[-3]):
        if position > 1:
            best = np.maximum(best, outputs[..., position - 1, :, :])
        np.maximum(label, (outputs[..., position, :, :] - best > _TIE) * np.int16(position), out=label)
    return label


def are_probabilities(outputs: Floats) -> bool:
    return not ((outputs < -1e-5) | (outputs > 1 + 1e-5)).any()


def rounding_of(outputs: Floats) -> Floats:
    """For each of the outputs, shaped (outputs, rows), the largest difference that may be rounding alone."""
    # A float32 network's rounding shows through whatever float64 arithmetic follows it.
    return np.maximum(256 * last_digit(outputs), 1e-5 * outputs.std(axis=1, keepdims=True))


def last_digit(outputs: Floats) -> Floats:
    """The spacing of floats at each output's usual size."""
    size = np.abs(outputs).mean(axis=1, keepdims=True, dtype=np.float64)
    # A float32 model is often wrapped in a function that widens its output. Round numbers prove nothing.
    narrow = (outputs.astype(np.float32) == outputs).all() and (outputs * 256 % 1).any()
    return size * np.finfo(np.float32 if narrow else outputs.dtype).eps


def _distinct(values: NDArray[Any]) -> NDArray[Any]:
    return pd.Series(values).dropna().infer_objects().drop_duplicates().sort_values().to_numpy()
