"""Gives scikit-learn's interface to models that lack it. Each adapter keeps the original in `wrapped`."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, softmax

from sensiflow.errors import InputError, listed
from sensiflow.models.signature import Signature, library_of, signature_of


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
    library, kind = library_of(model), type(model).__name__
    if library in ("onnx", "onnxruntime"):
        from sensiflow.models.libraries.onnx import adapt_onnx

        return adapt_onnx(model)
    if library == "mlflow" and kind == "PyFuncModel":
        from sensiflow.models.libraries.mlflow import PythonFunction

        return PythonFunction(model)
    _refuse_unusable(model)
    if library == "lightgbm" and not hasattr(model, "fit"):
        return _lightgbm(model)
    if library == "xgboost" and not hasattr(model, "fit"):
        return _xgboost(model)
    if library == "catboost" and kind == "CatBoost" and len(model.classes_):
        return CatBoostClassifier(model, model.classes_)
    return model


def _refuse_unusable(model: Any) -> None:
    kind = type(model).__name__
    if isinstance(model, type):
        raise InputError(f"The model is the class {model.__name__}. Give a fitted instance of it.")
    if not (callable(model) or hasattr(model, "predict") or hasattr(model, "predict_proba")):
        holds = f" with the keys {listed(model)}" if isinstance(model, dict) else ""
        raise InputError(
            f"The model is a {kind}{holds}, which cannot predict. "
            "Give a fitted estimator, a booster or a function of the table."
        )
    if not _is_fitted(model):
        raise InputError(f"The {kind} is not fitted. Call its fit method first.")


def _is_fitted(model: Any) -> bool:
    library = library_of(model)
    if library == "catboost":
        return bool(model.is_fitted())
    if library not in ("sklearn", "lightgbm", "xgboost") or not hasattr(model, "fit"):
        return True
    if hasattr(model, "steps"):
        return _is_fitted(model.steps[-1][1])
    if hasattr(model, "__sklearn_is_fitted__"):
        return bool(model.__sklearn_is_fitted__())
    return any(name.endswith("_") for name in vars(model))


class Adapter:
    def __init__(self, wrapped: Any, signature: Signature | None = None) -> None:
        self.wrapped = wrapped
        self.signature = signature or signature_of(wrapped)
        if self.signature.names is not None:
            self.feature_names_in_ = np.array(self.signature.names, dtype=object)
        if self.signature.width is not None:
            self.n_features_in_ = self.signature.width

    def __repr__(self) -> str:
        return f"{type(self).__name__}({type(self.wrapped).__name__})"


class Classifier(Adapter):
    def __init__(self, wrapped: Any, classes: Any) -> None:
        super().__init__(wrapped)
        self.classes_ = np.asarray(classes)

    def predict_proba(self, X: Any) -> NDArray[Any]:
        scores = np.asarray(self._probabilities(X))
        return np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _probabilities(self, X: Any) -> Any:
        raise NotImplementedError


class LightGBMRegressor(Adapter):
    def predict(self, X: Any) -> NDArray[Any]:
        return self.wrapped.predict(X)


class LightGBMClassifier(Classifier):
    def _probabilities(self, X: Any) -> Any:
        return self.wrapped.predict(X)


class XGBoostRegressor(Adapter):
    def predict(self, X: Any) -> NDArray[Any]:
        return _xgboost_predict(self.wrapped, X)


class XGBoostClassifier(Classifier):
    def __init__(self, wrapped: Any, classes: Any, objective: str) -> None:
        super().__init__(wrapped, classes)
        self.objective = objective

    def _probabilities(self, X: Any) -> Any:
        if self.objective == "multi:softmax":
            return softmax(_xgboost_predict(self.wrapped, X, output_margin=True), axis=1)
        scores = _xgboost_predict(self.wrapped, X)
        return expit(scores) if self.objective == "binary:logitraw" else scores


class CatBoostClassifier(Classifier):
    def _probabilities(self, X: Any) -> Any:
        return self.wrapped.predict(X, prediction_type="Probability")


def _lightgbm(booster: Any) -> Adapter:
    # Only the model's text has the objective under one name, whichever alias it was trained with.
    head = booster.model_to_string(num_iteration=1).partition("Tree=")[0]
    objective = head.partition("\nobjective=")[2].split(maxsplit=1)[:1]
    if objective in (["binary"], ["multiclass"], ["multiclassova"]):
        return LightGBMClassifier(booster, range(max(2, booster.num_model_per_iteration())))
    return LightGBMRegressor(booster)


def _xgboost(booster: Any) -> Adapter:
    learner = json.loads(booster.save_config())["learner"]
    objective, shape = learner["objective"]["name"], learner["learner_model_param"]
    if objective.startswith(("binary:", "multi:")) and int(shape.get("num_target", 1)) == 1:
        return XGBoostClassifier(booster, range(max(2, int(shape["num_class"]))), objective)
    return XGBoostRegressor(booster)


def _xgboost_predict(booster: Any, X: Any, output_margin: bool = False) -> NDArray[Any]:
    """With every tree, as `Booster.predict` has it even after early stopping."""
    from xgboost import DMatrix

    matrix = DMatrix(X, enable_categorical=True, nthread=1)
    return booster.predict(matrix, output_margin=output_margin, validate_features=False)


class Converting:
    """For a model that needs a Polars or Arrow table. It has the wrapped model's attributes."""

    _METHODS = ("predict", "predict_proba", "decision_function")

    def __init__(self, wrapped: Any, library: str, arrow_schema: Any) -> None:
        self.wrapped = wrapped
        self._library = library
        self._arrow_schema = arrow_schema

    def __getattr__(self, name: str) -> Any:
        if name not in (*self._METHODS, "classes_", "feature_names_in_", "n_features_in_"):
            raise AttributeError(name)
        member = getattr(self.wrapped, name)
        return (lambda X: np.asarray(member(self.convert(X)))) if name in self._METHODS else member

    def convert(self, frame: pd.DataFrame) -> Any:
        import pyarrow as pa

        table = pa.Table.from_pandas(frame, preserve_index=False)
        for at, name in enumerate(table.column_names):
            # A fill such as the mean need not fit the column's own type.
            with suppress(pa.ArrowException, KeyError):
                table = table.set_column(at, name, table[name].cast(self._arrow_schema.field(name).type))
        if self._library != "polars":
            return table
        import polars

        return polars.from_arrow(table)


class ConvertingFunction(Converting):
    def __call__(self, X: pd.DataFrame) -> NDArray[Any]:
        return np.asarray(self.wrapped(self.convert(X)))
