"""JSON for the commands and the dashboard: numbers unrounded, times in ISO 8601, and null for what is missing."""

from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic_core import to_json

if TYPE_CHECKING:
    from sensiflow.drift.check import Check


def as_json(document: Any) -> bytes:
    """A table becomes an object for each feature."""
    return to_json(document, inf_nan_mode="null", fallback=_plain)


def of_check(check: "Check | None") -> dict[str, Any] | None:
    return {"drifted": check.drifted, **vars(check), "impact": check.impact} if check else None


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return value.reset_index(names="feature").to_dict("records")
    return None if value is pd.NA else value.item()
