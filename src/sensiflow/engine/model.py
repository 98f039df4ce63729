"""A fitted model or a function as one thing: rows in, an array of outputs out."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from sensiflow import limits
from sensiflow.engine.arrays import Floats
from sensiflow.errors import InputError
from sensiflow.models.objective import Objective
from sensiflow.models.predictions import by_label, predictions
from sensiflow.models.wrappers import objective_of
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
_CUTS = {"predict_proba": 0.5, "decision_function": 0.0, "predict": 0.5}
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
    logarithms: bool = False
    """It gives the logarithms of its probabilities."""
    objective: Objective = field(default_factory=Objective)
    cut: float | None = None
    """Of a model that flags rows: the output beyond which it does."""

    @property
    def task(self) -> Task:
        if self.objective.flags:
            return "anomaly detection" if self.objective.kind == "anomaly" else "multilabel classification"
        return "regression" if self.classes is None else "classification"

    def leanings(self, outputs: Floats) -> Floats:
        """Of a model that flags rows: higher for a row that it would sooner flag. A detector scores normality."""
        return -outputs if self.objective.kind == "anomaly" else outputs

    def flagged(self, outputs: Floats) -> NDArray[np.bool_]:
        if self.cut is None:
            raise InputError(
                "The model only scores its rows, and flags none. Choose a metric such as roc_auc."
            )
        return self.leanings(outputs - self.cut) > 0

    def for_labels(self) -> "Model":
        """The same model asked for its classes, which need not be its likeliest ones."""
        return self._asked_for("label") if self.decides else self

    def for_decisions(self) -> "Model":
        """The same model asked for its decision values, where it has any."""
        return self._asked_for("decision")

    def answers(self, method: str) -> bool:
        """Whether we can give what this method of scikit-learn's would."""
        if method == self.method:
            return True
        if method == "decision_function":
            return self.for_decisions().response == "decision"
        return self.response == "probability" or method not in ("predict_proba", "predict_log_proba")

    def _asked_for(self, response: Response) -> "Model":
        declared = self.method and self.classes is not None and hasattr(self.estimator, "classes_")
        if declared and hasattr(self.estimator, _METHODS[response]):
            return replace(
                self,
                method=_METHODS[response],
                response=response,
                log_odds=False,
                mirrored=False,
                logarithms=False,
            )
        return self

    def call(self, X: Any) -> NDArray[Any]:
        """The predictions as the model gives them, a row for each row."""
        rows, columns = X.shape[0], getattr(X, "columns", ())
        function: Callable[..., Any] = getattr(self.estimator, self.method) if self.method else self.estimator
        if self.objective.kind == "multilabel":
            function = by_label(function)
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
        elif self.logarithms:
            given = np.exp(given)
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


def declared_model(estimator: Any, output: str | None = None) -> Model | None:
    """The model, where it says what it is. None where only its predictions can tell.

    `output` names the method to read. By default it is the one that tells most.
    """
    owner, objective = getattr(estimator, "__self__", None), objective_of(estimator)
    classes, offered = _offered(estimator if owner is None else owner, objective)
    asked = output if owner is None else estimator.__name__
    for method, response in offered.items():
        if method == asked or (asked is None and hasattr(estimator, method)):
            return Model(
                estimator,
                method if owner is None else None,
                response,
                classes,
                objective=objective,
                logarithms=method == "predict_log_proba",
                cut=_CUTS.get(method, objective.threshold) if objective.flags else None,
            )
    return None


def _offered(estimator: Any, objective: Objective) -> tuple[NDArray[Any] | None, dict[str, Response]]:
    """Its classes, and what each of its methods gives, the finest first."""
    of_classes = {method: response for response, method in _METHODS.items()}
    if objective.kind == "anomaly":
        return None, dict.fromkeys(("score_samples", "decision_function"), "value")
    if objective.kind == "multilabel":
        return None, dict.fromkeys(of_classes, "value")
    classes = np.arange(objective.clusters) if objective.clusters else getattr(estimator, "classes_", None)
    if classes is None or not len(classes):  # CatBoost's regressors have an empty list of them
        tags = getattr(estimator, "__sklearn_tags__", None)
        return None, {"predict": "value"} if tags and tags().estimator_type == "regressor" else {}
    if np.ndim(classes[0]):
        raise InputError("The model predicts several sets of classes. Pass a function that returns one set.")
    limits.refuse_past(limits.CLASSES, len(classes), "classes")
    return np.asarray(classes), of_classes | {"predict_log_proba": "probability"}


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
