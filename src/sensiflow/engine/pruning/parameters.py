"""An estimator's parameters that speak of its columns, rewritten for fewer columns."""

import json
from ast import literal_eval
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pandas.api.types import is_bool, is_list_like

from sensiflow.errors import InputError

Mask = NDArray[np.bool_]

# By name and not by library, since the libraries borrow each other's. LightGBM has several for each.
_SOME_COLUMNS = (
    *("categorical_features", "cat_features", "text_features", "embedding_features", "ignored_features"),
    *("cols", "variables"),
)
_FOR_EACH_COLUMN = (
    *(
        "monotonic_cst",
        "monotone_constraints",
        "monotone_constraint",
        "mc",
        "feature_types",
        "feature_weights",
    ),
    *("feature_contri", "feature_contrib", "feature_penalty", "fc", "fp", "max_bin_by_feature"),
    *("cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled", "first_feature_use_penalties"),
    *("per_object_feature_penalties", "categories", "drop", "n_bins", "min_categories"),
)
_SETS_OF_COLUMNS = ("interaction_cst", "interaction_constraints")


@dataclass(frozen=True, eq=False)
class Staying:
    """Which of a fitted step's inputs are still there."""

    mask: Mask | None
    """None behind a step whose outputs cannot be traced to its inputs."""
    gone: frozenset[str]
    """The names of those that are not."""

    def traced(self) -> Mask:
        if self.mask is None:
            raise InputError(
                "A step of the pipeline takes columns by position, behind one that does not say where they go."
            )
        return self.mask

    def holds(self, column: Any) -> bool:
        return column not in self.gone if isinstance(column, str) else bool(self.traced()[column])

    def moved(self, column: Any) -> str | int:
        """A name stays as it is, and a position closes up."""
        return column if isinstance(column, str) else int(self.traced()[:column].sum())

    def of(self, columns: Any) -> list[str | int]:
        return [self.moved(each) for each in columns if self.holds(each)]


def for_fewer_columns(parameters: Mapping[str, Any], staying: Staying) -> dict[str, Any]:
    """Those that have to change. A single word or number, such as 'auto', fits any columns."""
    rewriters: dict[str, Callable[[Any, Staying], Any]] = {
        **dict.fromkeys((*_SOME_COLUMNS, "categorical_column"), _some),
        **dict.fromkeys(_FOR_EACH_COLUMN, _each),
        **dict.fromkeys(_SETS_OF_COLUMNS, _sets),
        "per_float_feature_quantization": _prefixed,
    }
    return {
        name: rewriters[name](value, staying)
        for name, value in parameters.items()
        if name in rewriters and is_list_like(_parsed(value))
    }


def _some(columns: Any, staying: Staying) -> Any:
    if len(columns) and all(map(is_bool, columns)):
        return _each(columns, staying)
    return _like(columns, staying.of(columns))


def _each(given: Any, staying: Staying) -> Any:
    values = _parsed(given)
    if isinstance(values, Mapping):
        return {staying.moved(key): value for key, value in values.items() if staying.holds(key)} or None
    # XGBoost lets a list end early.
    left = [value for value, stays in zip(values, staying.traced(), strict=False) if stays]
    return _like(values, left)


def _like(given: Any, left: list[Any]) -> Any:
    return (tuple(left) if isinstance(given, tuple) else left) or None


def _sets(given: Any, staying: Staying) -> Any:
    sets = _parsed(given)
    sets = sets if all(map(is_list_like, sets)) else [sets]
    left = [columns for each in sets if (columns := staying.of(each))]
    if left and isinstance(given, str):
        text = json.dumps(left, separators=(",", ":"))
        # XGBoost's text has brackets around the whole, and LightGBM's has none.
        return text if "".join(given.split()).startswith("[[") else text[1:-1]
    return left or None


def _prefixed(rules: Any, staying: Staying) -> Any:
    """CatBoost's rules such as '3:border_count=1024'."""
    pairs = (_keyed(rule) for rule in rules)
    return [f"{staying.moved(column)}:{rule}" for column, rule in pairs if staying.holds(column)] or None


def _parsed(value: Any) -> Any:
    """The boosters also take their lists as text: '(1,0,-1)', '[0,1],[2]' or 'age:1,3:-1'."""
    if isinstance(value, str):
        with suppress(ValueError, SyntaxError):
            if ":" in value:
                return {column: literal_eval(each) for column, each in map(_keyed, value.split(","))}
            return literal_eval(value)
    return value


def _keyed(text: str) -> tuple[str | int, str]:
    column, _, rest = text.strip().partition(":")
    return int(column) if column.isdigit() else column, rest.strip()
