"""JSON for the commands and the dashboard: numbers unrounded, times in ISO 8601, and null for what is missing."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic_core import to_json

if TYPE_CHECKING:
    from sensiflow.drift.check import Check

# What pairs one run with another, and means nothing without the profile.
_FOR_THE_JUDGE = ("segment_errors", "labels_digest", "loss_blocks")


def as_json(document: Any) -> bytes:
    """A table becomes an object for each row."""
    return to_json(document, inf_nan_mode="null", fallback=_plain)


def of_check(check: "Check | None") -> dict[str, Any] | None:
    if check is None:
        return None
    return {
        "drifted": check.drifted,
        "degraded": check.degraded,
        **vars(check),
        "impact": check.impact,
        "comparison": check.comparison and asdict(check.comparison, dict_factory=_for_readers),
    }


def _for_readers(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if name not in _FOR_THE_JUDGE}


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        by_feature = not isinstance(value.index, pd.RangeIndex)
        return (value.reset_index(names="feature") if by_feature else value).to_dict("records")
    return None if value is pd.NA else value.item()
