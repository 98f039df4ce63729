"""The keys of `sensiflow.toml` and their types, made from the definitions of the options."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic_core import ErrorDetails

from sensiflow.errors import InputError, closest, listed
from sensiflow.options.policy import PolicyOptions
from sensiflow.options.reading import ReadOptions
from sensiflow.options.settings import CountOrAll, Settings
from sensiflow.periods import Period

_Table = dict[str, Any]
_Words = str | list[str | int]
# TOML has no None, and a user need not quote a position or a class that is a number.
_SPELLINGS: dict[str, Any] = {
    "metric": str | list[str] | dict[str, str],
    "rows": CountOrAll,
    "top": CountOrAll,
    "target": str | int,
    "labels": str,
    "labels_key": _Words,
    "classes": _Words,
    "missing": _Words,
    "mute": _Words,
}
_ADDRESSES = {"model", "models", "data", "train", "labels", "db", "dask", "alert", "dashboard"}


def _keys(required: Mapping[str, Any], *definitions: Any, **optional: Any) -> type[BaseModel]:
    optional |= {
        each.name: _SPELLINGS.get(each.name, each.type) for kind in definitions for each in fields(kind)
    }
    types: dict[str, Any] = {key: (kind, ...) for key, kind in required.items()}
    types |= {key: (kind, None) for key, kind in optional.items()}
    return create_model("Keys", __config__=ConfigDict(strict=True, extra="forbid"), **types)


FILE = _keys({"monitors": dict[str, _Table]}, defaults=_Table)
MONITOR = _keys(
    {"model": str, "data": str},
    Settings,
    ReadOptions,
    PolicyOptions,
    train=str,
    schedule=str,
    zone=str,
    last=Period,
    timeout=str,
    baseline=str | int,
    alert=str | list[str],
    alert_on_shift=bool,
    dashboard=str,
    db=str,
    dask=str,
    trigger=_Table,
)
TRIGGER = _keys({"models": list[str]}, ReadOptions, data=str, last=Period, max_loss_increase=float)


def checked(keys: type[BaseModel], table: _Table, *, partial: bool = False) -> _Table:
    """The table, if each of its keys is known and has a value of the right type."""
    try:
        keys.model_validate(table)
    except ValidationError as error:
        faults = [each for each in error.errors() if not (partial and each["type"] == "missing")]
        # A key that is missing is most often the one that was mistyped.
        faults.sort(key=lambda each: each["type"] != "extra_forbidden")
        if faults:
            key = str(faults[0]["loc"][0])
            raise InputError(_worded(keys, key, table, [f for f in faults if f["loc"][0] == key])) from None
    return table


def _worded(keys: type[BaseModel], key: str, table: _Table, faults: list[ErrorDetails]) -> str:
    if faults[0]["type"] == "missing":
        return f"The key '{key}' is missing."
    if faults[0]["type"] != "extra_forbidden":
        wanted = " or ".join(dict.fromkeys(each["msg"].removeprefix("Input should be ") for each in faults))
        if key == "monitors":
            return "Each monitor is a table with a name of its own, such as [monitors.churn]."
        value = table[key]
        found = f"a {type(value).__name__}" if key in _ADDRESSES or isinstance(value, dict) else repr(value)
        choices = wanted.split("'")[1::2]
        return f"{key} is {found}, but must be {wanted}.{closest(value, choices)}"
    if keys is not MONITOR and key in MONITOR.model_fields:
        return f"The key '{key}' belongs directly under [monitors.NAME] or [defaults]."
    return f"There is no key '{key}'." + (
        closest(key, keys.model_fields) or f" The keys are {listed(sorted(keys.model_fields), 50)}."
    )
