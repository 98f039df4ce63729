"""Mild changes in a column, which are no fault but may explain why its share moved."""

from sensiflow.drift.wording import percent, rounded, times
from sensiflow.result import Result
from sensiflow.result_parts import Summary

_FACTOR = 1.3
_DEVIATIONS = 0.5
_PART = 0.1


def hint(before: Result, after: Result, column: str) -> str:
    """Worded to follow "it". Empty if there is nothing to say."""
    old, new = before.summaries.get(column), after.summaries.get(column)
    if old is None or new is None:
        return ""
    sketch = after.profile and after.profile.sketches.get(column)
    if sketch and (sketch.unknown or 0) >= _PART:
        return f"holds categories that the model has never seen in {percent(sketch.unknown or 0)} of the rows"
    if abs(new.missing - old.missing) >= _PART:
        return f"is missing in {percent(new.missing)} of the rows, against {percent(old.missing)} before"
    if (old.distinct == 1) != (new.distinct == 1):
        return "now holds one value" if new.distinct == 1 else "held one value and now varies"
    return _of_categories(old, new) if new.kind == "category" else _of_numbers(old, new)


def _of_categories(old: Summary, new: Summary) -> str:
    shared = old.categories.keys() & new.categories.keys()
    moved = max((abs(new.categories[name] - old.categories[name]) for name in shared), default=0)
    return "has another mix of categories" if moved >= _PART else ""


def _of_numbers(old: Summary, new: Summary) -> str:
    if not (old.std and new.std) or old.mean is None or new.mean is None:
        return ""
    if not 1 / _FACTOR < new.std / old.std < _FACTOR:
        return f"now spreads about {times(new.std / old.std)} as wide"
    level = (new.mean - old.mean) / max(old.std, new.std)
    way = "higher" if level > 0 else "lower"
    return f"now lies {rounded(abs(level))} standard deviations {way}" if abs(level) >= _DEVIATIONS else ""
