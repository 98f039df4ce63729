"""Models from MLflow: by a registry's alias or version, by a run, or from a folder."""

import atexit
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow.errors import InputError
from sensiflow.inputs.adapters import Adapter
from sensiflow.inputs.schema import Schema
from sensiflow.inputs.secrets import scrub
from sensiflow.inputs.source import OtherVersion, Unreachable, require

_ENVIRONMENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false"}
# A library's own object gives probabilities and fast routes, which MLflow's generic wrapper hides.
_FLAVOURS = {
    "sklearn": "sklearn_version",
    "lightgbm": "lgb_version",
    "xgboost": "xgb_version",
    "catboost": "catboost_version",
    "onnx": "onnx_version",
}


def load_registered(uri: str) -> tuple[Any, str, str | None]:
    """The model, a URI that will always mean this model, and its version."""
    mlflow = require("mlflow", "mlflow", "An MLflow model")
    try:
        with _impatient():
            pinned, version = _pin(mlflow, uri)
            return _load(mlflow, pinned), pinned, version
    except InputError:
        raise
    except Exception as error:
        place = scrub(mlflow.get_registry_uri())
        if any(word in str(error) for word in ("Max retries", "OperationalError", "timed out")):
            raise Unreachable(
                f"MLflow at {place} cannot be reached to load {uri}. Check that it is running."
            ) from None
        reason = scrub(str(error).strip().partition("\n")[0])[:300].rstrip(".")
        raise InputError(
            f"MLflow cannot load {uri} ({reason}). It looked in {place}; "
            "MLFLOW_TRACKING_URI names another place."
        ) from None


@contextmanager
def _impatient() -> Iterator[None]:
    """Left alone, MLflow tries a server that is down for minutes, and draws progress bars."""
    unset = {name: value for name, value in _ENVIRONMENT.items() if name not in os.environ}
    os.environ.update(unset)
    try:
        yield
    finally:
        for name in unset:
            os.environ.pop(name, None)


def _pin(mlflow: Any, uri: str) -> tuple[str, str | None]:
    scheme, _, path = uri.partition(":/")
    name, _, rest = path.strip("/").partition("/")
    if scheme == "runs":
        return uri, name
    if scheme != "models":
        return uri, None
    if "@" in name:
        name, _, alias = name.rpartition("@")
        rest = str(mlflow.MlflowClient().get_model_version_by_alias(name, alias).version)
    elif not rest:
        return uri, name
    elif not rest.isdigit():
        stages = None if rest.lower() == "latest" else [rest]
        versions = mlflow.MlflowClient().get_latest_versions(name, stages)
        if not versions:
            raise InputError(f"The registered model '{name}' has no version in the stage '{rest}'.")
        rest = str(max(int(each.version) for each in versions))
    return f"models:/{name}/{rest}", rest


def _load(mlflow: Any, uri: str) -> Any:
    flavours = mlflow.models.get_model_info(uri).flavors
    flavour = next((name for name in _FLAVOURS if name in flavours), None)
    if flavour is None:
        return mlflow.pyfunc.load_model(uri, dst_path=_download_folder(uri))
    current = require(flavour, flavour, f"The model {uri}").__version__
    saved = str(flavours[flavour].get(_FLAVOURS[flavour], current))
    if saved != current:
        library = "scikit-learn" if flavour == "sklearn" else flavour
        warnings.warn(OtherVersion.of(library, saved, current), stacklevel=1)
    return import_module(f"mlflow.{flavour}").load_model(uri, dst_path=_download_folder(uri))


def _download_folder(uri: str) -> str | None:
    """MLflow never removes its own. A model may read its artifacts late, so this one lasts until exit."""
    if not uri.startswith(("models:/", "runs:/")):
        return None
    folder = tempfile.mkdtemp(prefix="sensiflow-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


class PythonFunction(Adapter):
    """A model of MLflow's generic flavour. Its signature, where it has one, tells its columns."""

    def __init__(self, wrapped: Any) -> None:
        signature = wrapped.metadata.get_input_schema()
        self._tensor = signature.inputs[0].type if signature and signature.is_tensor_spec() else None
        self._types: dict[str, np.dtype[Any]] = {}
        schema = Schema()
        if signature and self._tensor is None and signature.has_input_names():
            schema = Schema(tuple(map(str, signature.input_names())), len(signature.inputs))
            for at, column in enumerate(signature.inputs):
                kind = getattr(column.type, "name", "")
                if kind in ("integer", "long", "float", "double", "boolean"):
                    schema.numbers.add(at)
                    self._types[column.name] = column.type.to_numpy()
                elif kind == "string":
                    schema.texts.add(at)
        super().__init__(wrapped, schema)

    def __call__(self, X: Any) -> NDArray[Any]:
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
        return np.asarray(self.wrapped.predict(X))


def _fits(column: pd.Series, dtype: np.dtype[Any]) -> bool:
    return column.dtype.kind in "iu" and not column.hasnans and bool((column.astype(dtype) == column).all())
