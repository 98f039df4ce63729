"""What Prefect may ask for and store of the flows' parameters."""

import re
from collections.abc import Mapping
from datetime import date
from inspect import Signature
from math import isfinite
from numbers import Real
from os import PathLike, fspath
from typing import Any

from sensiflow.options.references import is_reference
from sensiflow.options.request import is_plain_web_address
from sensiflow.privacy import scrub

# These may hold rows or a model, so only a reference is ever stored.
OBJECTS = (
    "model",
    "data",
    "y",
    "labels",
    "sample_weight",
    "unit",
    "offset",
    "exposure",
    "train",
    "baseline_model",
)
_PLAIN_URL = re.compile(r"[\w+.-]+://[^@?=;]*")
_HIDDEN = "<hidden>"


def for_a_form(keywords: Signature) -> Signature:
    """A form cannot ask for a function."""
    return Signature(
        [
            each.replace(annotation=str | None) if "Callable" in str(each.annotation) else each
            for each in keywords.parameters.values()
        ]
    )


def fit_to_store(name: str, value: Any) -> Any:
    if isinstance(value, str | PathLike):
        return _text(name, str(fspath(value)))
    if value is None:
        return None
    if name not in OBJECTS:
        if isinstance(value, int) or (isinstance(value, float) and isfinite(value)):
            return value
        if isinstance(value, Real):
            return str(value)
        if isinstance(value, date):
            return value.isoformat()
        if isinstance(value, list | tuple):
            return [fit_to_store(name, each) for each in value]
        if isinstance(value, Mapping):
            return {str(key): fit_to_store(name, each) for key, each in value.items()}
    return f"<{type(value).__name__}>"


def _text(name: str, text: str) -> str:
    if is_reference(text):
        return text
    if name == "dashboard":
        return text if is_plain_web_address(text) else _HIDDEN
    # Any part of an alert's URL may be its token, and a password may hold what defeats a pattern.
    if name == "alert" or (
        name in (*OBJECTS, "db", "dask") and "://" in text and not _PLAIN_URL.fullmatch(text)
    ):
        return _HIDDEN
    return scrub(text)
