"""A gate judges the very model that was announced, though the next job may write to the same place."""

import hashlib
import os
import sys
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from sensiflow.errors import InputError
from sensiflow.locations import locate

# Between the clocks of the Prefect server and of the file's machine.
_SKEW = timedelta(seconds=2)


def content_of(model: str) -> str | None:
    """The SHA-256 of a model's files, or the version that a registry's name means. None if it is out of reach."""
    with suppress(Exception):
        if model.startswith("models:/"):
            return _registered(model)
        digest = hashlib.sha256()
        system, path = locate(model)
        for file in _files(system, path):
            with system.open(file) as opened:
                while block := opened.read(1 << 20):
                    digest.update(block)
        return digest.hexdigest()
    return None


def require_unchanged(model: str, content: str | None, announced_at: datetime) -> None:
    """By the content that the sender saw, or else by the time at which the files were last written."""
    if content is None:
        written = _written(model)
        changed = written is not None and written > (announced_at + _SKEW).timestamp()
    else:
        changed = content.lower() != (content_of(model) or "").lower()
    if changed:
        raise InputError(
            f"{model} has changed since it was announced, so it was not judged. "
            "Save each retrained model under a name of its own, and announce it again."
        )


def _registered(uri: str) -> str | None:
    from sensiflow.models.registry import pin_registered

    # Left to its default, MLflow would make a registry in the sender's folder.
    configured = "mlflow" in sys.modules or {"MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"} & os.environ.keys()
    return pin_registered(uri)[0] if configured else None


def _files(system: Any, path: str) -> list[str]:
    if system.isdir(path):
        return sorted(file for file in system.find(path) if "__pycache__" not in file)
    from sensiflow.models.libraries.onnx_file import FIRST_BYTE, side_files

    if system.cat_file(path, start=0, end=1) != FIRST_BYTE or "/" not in path:
        return [path]
    return [path, *(f"{path.rpartition('/')[0]}/{name}" for name in side_files(system.cat_file(path)))]


def _written(model: str) -> float | None:
    with suppress(InputError, NotImplementedError):
        system, path = locate(model)
        files = _files(system, path)
        if "://" not in model:  # A file that is moved or copied into place may bring an older date along.
            return max(max(info.st_mtime, info.st_ctime) for info in map(os.stat, files))
        return max(system.modified(file).timestamp() for file in files)
    return None
