"""Gives scikit-learn's interface to models that lack it. Each adapter keeps the original in `wrapped`."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow.models.signature import Signature


class Adapter:
    def __init__(self, wrapped: Any, header: Signature) -> None:
        self.wrapped = wrapped
        if header.names is not None:
            self.feature_names_in_ = np.array(header.names, dtype=object)
        if header.width is not None:
            self.n_features_in_ = header.width

    def __repr__(self) -> str:
        return f"{type(self).__name__}({type(self.wrapped).__name__})"


class Classifier(Adapter):
    def __init__(self, wrapped: Any, header: Signature, classes: Any) -> None:
        super().__init__(wrapped, header)
        self.classes_ = np.asarray(classes)

    def predict_proba(self, X: Any) -> NDArray[Any]:
        scores = np.asarray(self._probabilities(X))
        return np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _probabilities(self, X: Any) -> Any:
        raise NotImplementedError


class Fed:
    """A model that needs its rows in another form than the engine's. It has the wrapped model's attributes."""

    _ATTRIBUTES: tuple[str, ...] = ("classes_", "feature_names_in_", "n_features_in_")
    wrapped: Any

    def __getattr__(self, name: str) -> Any:
        if name in self._ATTRIBUTES:
            return getattr(self.wrapped, name)
        if not name.startswith(("predict", "decision_function", "score_samples")):
            raise AttributeError(name)
        method = getattr(self.wrapped, name)
        return lambda X: np.asarray(method(self.convert(X)))

    def convert(self, X: Any) -> Any:
        raise NotImplementedError


class FedFunction(Fed):
    def __call__(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.wrapped(self.convert(X)))


class Folding(Fed):
    """For a model of sequences, whose steps and channels the engine keeps side by side in one row."""

    _ATTRIBUTES = ("classes_",)

    def __init__(self, wrapped: Any, shape: tuple[int, ...]) -> None:
        self.wrapped = wrapped
        self._shape = shape

    def convert(self, X: Any) -> Any:
        return np.reshape(X, (-1, *self._shape))


class FoldingFunction(Folding, FedFunction):
    pass


class Converting(Fed):
    """For a model that needs a Polars or Arrow table."""

    def __init__(self, wrapped: Any, library: str, arrow_schema: Any) -> None:
        self.wrapped = wrapped
        self._library = library
        self._arrow_schema = arrow_schema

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


class ConvertingFunction(Converting, FedFunction):
    pass
