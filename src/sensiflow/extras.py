"""Libraries that only an extra installs."""

from importlib import import_module
from typing import Any

from sensiflow.errors import InputError


def require(module: str, extra: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise InputError(
            f"{purpose} needs {package}, which is not installed. Install it with: pip install {package} "
            f"(the '{extra}' extra)."
        ) from None
