"""A `scorer(estimator, X, y)` is given a stand-in for the model, which hands out predictions that are ready."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats
from sensiflow.engine.metrics.called import Called, made_up, parameters_of, required_by, tried
from sensiflow.engine.metrics.metric import Output, Reads
from sensiflow.engine.metrics.subject import Subject
from sensiflow.engine.metrics.unlike import suited
from sensiflow.engine.model import Model, decide
from sensiflow.errors import InputError
from sensiflow.privacy import quote_error

_METHODS: dict[str, Output] = {
    "predict_proba": "finest",
    "predict_log_proba": "finest",
    "decision_function": "decisions",
    "predict": "classes",
}
_PLAIN = (str, int, float, np.generic, np.ndarray)
_TOLERANCE = 1e-3


class Unmet(BaseException):
    """What a scorer needs and a stand-in lacks. It is no `Exception`, which the scorer might swallow."""


def is_scorer(function: Any) -> bool:
    """Whether it takes `(estimator, X, y)`, and not `(y_true, y_pred)`."""
    required = [name for name in required_by(function) if name not in ("sample_weight", "pos_label")]
    takes_rows = len(parameters_of(function)) > 2 and parameters_of(function)[1] == "X"
    return len(required) > 2 or takes_rows or parameters_of(function)[:1] == ["estimator"]


class _Rows:
    """In place of X. It tells its size and nothing else."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape = shape

    def __len__(self) -> int:
        return self.shape[0]

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise Unmet("reads X itself")

    __getattr__ = __getitem__ = __iter__ = __array__ = _refuse


class _StandIn:
    def __init__(self, model: Model, rows: _Rows, ready: Mapping[Output, NDArray[Any]]) -> None:
        self._model, self._rows, self._ready = model, rows, ready
        self.asked: set[Output] = set()
        if model.classes is not None:
            self.classes_ = model.classes

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        kind = "regressor" if self._model.classes is None else "classifier"
        return Tags(estimator_type=kind, target_tags=TargetTags(required=True))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        from sklearn.base import ClassifierMixin, RegressorMixin

        usual = RegressorMixin if self._model.classes is None else ClassifierMixin
        return float(usual.score(self, X, y, sample_weight))

    def __getitem__(self, step: Any) -> NoReturn:
        raise Unmet("reads the model's steps")

    def __getattr__(self, name: str) -> Any:
        if name in _METHODS or name == self._model.method:
            if not self._model.answers(name):
                raise AttributeError(f"The model has no {name}")
            method = partial(self._answer, name)
            method.__name__ = name  # type: ignore[attr-defined]  # scikit-learn's scorers go by it
            return method
        value = getattr(self._model.estimator, name)
        if not isinstance(value, _PLAIN):
            raise AttributeError(name) if name.startswith("_") else Unmet(f"reads the model's {name}")
        return value

    def _answer(self, method: str, X: Any, *more: Any, **options: Any) -> NDArray[Any]:
        output = "finest" if self._model.classes is None else _METHODS[method]
        if X is not self._rows or more or options:
            raise Unmet(f"gives {method} something other than X")
        if output not in self._ready:
            raise Unmet(f"calls {method} for some rows only")
        self.asked.add(output)
        if self._model.objective.flags and method == "predict":
            flagged = self._model.flagged(self._ready[output])
            return np.where(flagged, -1, 1) if self._model.objective.kind == "anomaly" else flagged * 1
        with np.errstate(divide="ignore"):
            return (
                np.log(self._ready[output]) if method == "predict_log_proba" else self._ready[output].copy()
            )


@dataclass(frozen=True, eq=False, kw_only=True)
class Scorer(Called):
    model: Model
    columns: int
    key: str | None = None
    """Which of its scores this is, where it returns several by name."""

    def completed(self, outputs: NDArray[Any]) -> NDArray[Any]:
        parts = [outputs]
        if "decisions" in self.also:
            parts.append(2 * (outputs[..., 1:, :, :] if outputs.shape[-3] == 2 else outputs) - 1)
        if "classes" in self.also:
            parts.append(decide(outputs, "decision")[..., np.newaxis, :, :])
        return np.concatenate(parts, axis=-3) if self.also else outputs

    def confirm(self, X: Any, truth: NDArray[Any], predicted: NDArray[Any]) -> None:
        """Refuse a scorer that gives the model itself another score than it gives the stand-in."""
        try:
            real = self._picked(self.function(self.model.estimator, X, self.given(truth)))
            found = self.call(truth, predicted)
        except Exception:  # A function, or an adapter, may lack a method that the stand-in has.
            return
        if abs(found - real) > _TOLERANCE * max(abs(real), abs(self.best)) + 1e-9:
            raise _refusal(self.name, "gives the model another score than it gives the model's predictions")

    def scores(self, y: NDArray[Any], predicted: NDArray[Any], **weights: Floats) -> tuple[Any, set[Output]]:
        """What the scorer returns, and the outputs that it asked for."""
        rows = _Rows((len(y), self.columns))
        stand_in = _StandIn(self.model, rows, self._ready(predicted))
        try:
            return self.function(stand_in, rows, y, **weights), stand_in.asked
        except Unmet as need:
            raise _refusal(self.name, str(need)) from None

    def _apply(self, y: NDArray[Any], predicted: NDArray[Any], **weights: Floats) -> float:
        return self._picked(self.scores(y, predicted, **weights)[0])

    def _picked(self, scores: Any) -> float:
        return float(scores if self.key is None else scores[self.key])

    def _ready(self, predicted: NDArray[Any]) -> dict[Output, NDArray[Any]]:
        if self.model.classes is None or self.reads == "label":
            return {self.outputs[0]: self._as_taken(predicted)}
        ready: dict[Output, NDArray[Any]] = {}
        classes = len(self.model.classes)
        if "classes" in self.outputs:
            ready["classes"], predicted = self._labels(predicted[-1].astype(np.intp)), predicted[:-1]
        if "finest" in self.outputs:
            ready["finest"], predicted = predicted[:classes].T, predicted[classes:]
        if "decisions" in self.outputs:
            ready["decisions"] = predicted[-1] if classes == 2 else predicted.T
        return ready


def scorers(function: Callable[..., Any], name: str, subject: Subject) -> dict[str | None, Called]:
    """A metric for each score that it returns."""
    model, outputs = subject.model, subject.outputs
    offered = {output for method, output in _METHODS.items() if model.answers(method)}
    scorer = Scorer(
        name=name,
        reads="value",
        function=function,
        labels=subject.labels,
        model=model,
        columns=subject.columns,
    )
    scorer = suited(scorer, subject, knows_direction=True)
    trial = _reading(scorer, offered)
    truth, _, near, _ = made_up(trial, outputs)
    try:
        found, asked = trial.scores(trial.given(truth), near)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The scorer {name} failed on made-up rows: {quote_error(error)}. It is given an array for y, "
            "and stand-ins for the model and for X, which it may only pass to the model."
        ) from None
    scorer = _reading(scorer, asked or offered)
    if not isinstance(found, Mapping):
        return {None: tried(scorer, outputs, greater_is_better=True)}
    return {str(key): tried(replace(scorer, name=str(key), key=key), outputs, True) for key in found}


def _reading(scorer: Scorer, wanted: set[Output]) -> Scorer:
    if scorer.model.classes is None:
        return scorer
    reads: dict[Output, Reads] = {"finest": "probability", "decisions": "score", "classes": "label"}
    first, *also = (output for output in reads if output in wanted)
    return replace(scorer, reads=reads[first], prefers_decisions=first == "decisions", also=tuple(also))


def _refusal(name: str, cause: str) -> InputError:
    return InputError(
        f"The scorer {name} {cause}, but it is given only the model's ready predictions for X. Write it in "
        "terms of estimator.predict(X), predict_proba(X) or decision_function(X), and give any amount "
        "that it weighs the rows by as sample_weight."
    )
