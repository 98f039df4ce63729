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
from urllib.parse import urlsplit

from sensiflow.errors import InputError
from sensiflow.extras import require
from sensiflow.models.adapting import Signed, with_signature
from sensiflow.models.libraries.mlflow import column_names
from sensiflow.models.versions import OtherVersion
from sensiflow.passing import Unreachable, is_outage
from sensiflow.privacy import describe_error, quote_error, scrub

_ENVIRONMENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false"}
_ABOUT_THE_ADDRESS = ("RESOURCE_DOES_NOT_EXIST", "PERMISSION_DENIED", "UNAUTHENTICATED")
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
            pinned, version = pin_registered(uri)
            return _load(mlflow, pinned), pinned, version
    except InputError:
        raise
    except Exception as error:
        place = scrub(mlflow.get_registry_uri())
        if is_outage(error) or any(
            word in str(error) for word in ("Max retries", "OperationalError", "timed out")
        ):
            raise Unreachable(
                f"MLflow at {place} cannot be reached to load {uri}. Check that it is running."
            ) from None
        # Loading runs the model's own code, whose errors may quote rows.
        about_the_address = getattr(error, "error_code", None) in _ABOUT_THE_ADDRESS
        reason = quote_error(error) if about_the_address else describe_error(error)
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


def pin_registered(uri: str) -> tuple[str, str | None]:
    """A URI that will always mean the model that this one means now, and its version."""
    scheme, _, path = uri.partition(":/")
    # As in models://profile@databricks/name/1, where the part before the path names a registry.
    registry = urlsplit(uri).netloc if "@databricks" in urlsplit(uri).netloc else ""
    name, _, rest = path.strip("/").removeprefix(registry).strip("/").partition("/")
    if scheme == "runs":
        return uri, name
    if scheme != "models":
        return uri, None
    if "@" in name:
        name, _, alias = name.rpartition("@")
        rest = str(_client(uri).get_model_version_by_alias(name, alias).version)
    elif not rest:
        return uri, name
    elif not rest.isdigit():
        versions = _client(uri).get_latest_versions(name, None if rest.lower() == "latest" else [rest])
        if not versions:
            raise InputError(f"The registered model '{name}' has no version in the stage '{rest}'.")
        rest = str(max(int(each.version) for each in versions))
    return f"models:/{f'/{registry}/' if registry else ''}{name}/{rest}", rest


def _client(uri: str) -> Any:
    from mlflow import MlflowClient
    from mlflow.utils.uri import get_databricks_profile_uri_from_artifact_uri

    return MlflowClient(registry_uri=get_databricks_profile_uri_from_artifact_uri(uri))


def _load(mlflow: Any, uri: str) -> Any:
    info = mlflow.models.get_model_info(uri)
    flavours = info.flavors
    flavour = next((name for name in _FLAVOURS if name in flavours), None)
    if flavour is None:
        return mlflow.pyfunc.load_model(uri, dst_path=_download_folder(uri))
    current = require(flavour, flavour, f"The model {uri}").__version__
    saved = str(flavours[flavour].get(_FLAVOURS[flavour], current))
    if saved != current:
        library = "scikit-learn" if flavour == "sklearn" else flavour
        warnings.warn(OtherVersion.of(library, saved, current), stacklevel=1)
    model = import_module(f"mlflow.{flavour}").load_model(uri, dst_path=_download_folder(uri))
    names = column_names(info.signature and info.signature.inputs)
    return Signed(model, names) if names and with_signature(model)[1].names is None else model


def _download_folder(uri: str) -> str | None:
    """MLflow never removes its own. A model may read its artifacts late, so this one lasts until exit."""
    if not uri.startswith(("models:/", "runs:/")):
        return None
    folder = tempfile.mkdtemp(prefix="sensiflow-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
