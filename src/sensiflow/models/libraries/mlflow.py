"""MLflow's generic flavour. Its registry is in `models.registry`."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from sensiflow.models.adapters import Adapter
from sensiflow.models.library import Library, out_of_reach
from sensiflow.models.signature import Signature


class MLflow(Library):
    title, packages = "MLflow", ("mlflow",)

    def states(self) -> Mapping[str, Callable[[Any], Any]]:
        return {"PyFuncModel": lambda model: model.metadata.model_uuid or out_of_reach(model)}

    def adapt(self, model: Any) -> Any:
        return PythonFunction(model) if type(model).__name__ == "PyFuncModel" else model


class PythonFunction(Adapter):
    """A model of MLflow's generic flavour. Its signature, where it has one, tells its columns."""

    def __init__(self, wrapped: Any) -> None:
        declared = wrapped.metadata.get_input_schema()
        self._tensor = declared.inputs[0].type if declared and declared.is_tensor_spec() else None
        self._types: dict[str, np.dtype[Any]] = {}
        signature = Signature()
        if names := column_names(declared):
            signature = Signature(names, len(names), unused=set(map(str, declared.optional_input_names())))
            for at, column in enumerate(declared.inputs):
                kind = getattr(column.type, "name", "")
                if kind in ("integer", "long", "float", "double", "boolean"):
                    signature.numbers.add(at)
                    self._types[column.name] = column.type.to_numpy()
                elif kind == "string":
                    signature.texts.add(at)
        super().__init__(wrapped, signature)
        self.signature = signature

    def __call__(self, X: Any) -> Any:
        if self._tensor is not None:
            X = np.asarray(X, dtype=self._tensor)
        elif isinstance(X, pd.DataFrame):
            # MLflow refuses the wider types that a file's numbers are read with.
            fitting = {
                name: dtype
                for name, dtype in self._types.items()
                if name in X and (dtype.kind == "f" or _fits(X[name], dtype))
            }
            X = X.astype(fitting)
        return self.wrapped.predict(X)


def _fits(column: pd.Series, dtype: np.dtype[Any]) -> bool:
    return column.dtype.kind in "iu" and not column.hasnans and bool((column.astype(dtype) == column).all())


def column_names(inputs: Any) -> tuple[str, ...]:
    named = inputs and not inputs.is_tensor_spec() and inputs.has_input_names()
    return tuple(map(str, inputs.input_names())) if named else ()


LIBRARY = MLflow()
