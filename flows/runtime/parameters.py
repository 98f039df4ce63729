"""The flows' parameters, made from the definitions of the options, and what Prefect may store of them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields
from datetime import date
from inspect import Parameter, Signature, signature
from math import isfinite
from numbers import Real
from os import PathLike, fspath
from typing import Any

from sensiflow.errors import InputError, closest
from sensiflow.options.reading import ReadOptions
from sensiflow.options.references import is_reference
from sensiflow.options.request import RunOptions, Span
from sensiflow.options.settings import Settings
from sensiflow.privacy import scrub

# These may hold rows or a model, so only a reference is ever stored.
OBJECTS = ("model", "data", "y", "sample_weight", "unit", "train", "baseline_model")
_PLAIN_URL = re.compile(r"[\w+.-]+://[^@?=;]*")
_HIDDEN = "<hidden>"


def flat_signature(body: Callable[..., Any]) -> Signature:
    """The model and its rows, the body's own keywords, and then every option."""
    options = [
        Parameter(
            field.name,
            Parameter.KEYWORD_ONLY,
            default=Parameter.empty if field.default is MISSING else field.default,
            annotation=Any if field.name == "unit" else _without_functions(field.type),
        )
        for kind in (RunOptions, Span, Settings, ReadOptions)
        for field in fields(kind)
    ]
    return Signature([*signature(_leading).parameters.values(), *own_keywords(body), *options])


def own_keywords(body: Callable[..., Any]) -> list[Parameter]:
    return [each for each in signature(body).parameters.values() if each.kind is Parameter.KEYWORD_ONLY]


def bind(flow: str, known: Signature, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Prefect's own complaint about a wrong call quotes the arguments, rows and all."""
    for name in kwargs:
        if name not in known.parameters:
            raise InputError(f"{flow} has no option '{name}'.{closest(name, known.parameters)}")
    try:
        return known.bind(*args, **kwargs).arguments
    except TypeError as error:
        raise InputError(f"Call {flow}(model, data, y=None, *, name, ...): {error}.") from None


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
    # Any part of an alert's URL may be its token, and a password may hold what defeats a pattern.
    if name == "alert" or (
        name in (*OBJECTS, "db", "dask") and "://" in text and not _PLAIN_URL.fullmatch(text)
    ):
        return _HIDDEN
    return scrub(text)


def _without_functions(annotation: Any) -> Any:
    """A form cannot ask for a function."""
    return str | None if "Callable" in str(annotation) else annotation


def _leading(
    model: Any, data: Any, y: Any = None, *, sample_weight: Any = None, train: Any = None
) -> None: ...
