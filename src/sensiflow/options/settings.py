"""The one definition of a measurement's settings, for the function, commands, configuration and flows."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args

from sensiflow import limits
from sensiflow.errors import InputError, closest, listed

PerturbationName = Literal["permute", "uniform", "missing", "conditional"]
CountOrAll = int | Literal["all"]
ALL = "all"
"""In place of None for `rows` and `top`, since neither TOML nor a shell can say None."""
AS_BASELINE = "as the baseline"
"""The gate's default for each of `INHERITED`."""
INHERITED = (
    *("perturbation", "fill", "output", "metric", "pos_label", "features", "groups"),
    *("repeats", "seed", "rows", "top", "screen_rows"),
)
MetricChoice = str | Callable[..., Any]
Cutting = Literal["auto", "values"] | list[float]
"""How a column becomes segments: as suits it, a segment for each value, or bands between these edges."""
SEGMENT = "segment "
"""With a column's name, the role of one that `segments` names and the model does not take."""
FILLS = ("mean", "median", "mode", "zero", "nan", "new")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to measure."""

    perturbation: PerturbationName = "permute"
    """How a feature's values are replaced."""

    fill: Any = None
    """For the missing perturbation: mean, median, mode, zero, nan or new, or one per column.
    By default, the mean of a number and the most frequent category."""

    output: str | None = None
    """The model's method to read, such as decision_function. By default, the one that tells most."""

    metric: MetricChoice | list[MetricChoice] | dict[str, MetricChoice] | None = None
    """A scikit-learn scorer name, or several, of which the first decides.
    By default, the one that fits the model's objective; else brier for probabilities, accuracy or r2."""

    pos_label: str | int | float | bool | None = None
    """The positive class, for metrics such as recall and f1. By default 1 or true, or else the later class."""

    repeats: int = 5
    """How many times each feature is perturbed."""

    seed: int = 0
    """Fixes every random draw."""

    rows: int | None = 5000
    """The size of the stratified subsample."""

    top: int | None = 20
    """How many leaders are refined on the whole subsample, beside all that could still be leaders."""

    screen_rows: int = 200
    """How many rows each feature is screened on."""

    features: list[str | int] | None = None
    """Measure only these columns or groups."""

    groups: Literal["auto"] | dict[str, list[str | int]] | None = None
    """Columns to perturb together, by name, or auto to find them."""

    segments: list[str | int] | dict[str, Cutting] | None = None
    """Also measure within each value or band of these columns, which the model need not take.
    A column may be given its bands' edges, or values for a segment for each number."""

    interactions: int | None = None
    """Measure how strongly each pair of so many leaders acts together."""

    memory: str | int | None = None
    """The budget for all processes together, such as 2GB. By default, what is free."""

    workers: int | None = None
    """The most cores to use. By default, all."""

    curves: bool = True
    """Draw partial dependence curves for the ten leaders."""

    fast: bool | Literal["always"] = True
    """Use a fast exact route where the model has one and it pays; always: even on a small job."""

    def __post_init__(self) -> None:
        _choose("perturbation", self.perturbation, get_args(PerturbationName))
        _choose("fast", self.fast, (True, False, "always"))
        for name, least in {"repeats": 1, "seed": 0, "screen_rows": 2}.items():
            self._count(name, least)
        for name, least in {"rows": 2, "top": 1, "workers": 1}.items():
            if name != "workers" and getattr(self, name) == ALL:
                object.__setattr__(self, name, None)
            if getattr(self, name) is not None:
                self._count(name, least)
        limits.refuse_past(limits.REPEATS, self.repeats, "repeats")
        if self.fill is not None and self.perturbation != "missing":
            raise InputError(f"fill needs the perturbation 'missing', but it is '{self.perturbation}'.")
        if isinstance(self.fill, str):
            _choose("fill", self.fill, FILLS)
        if isinstance(self.metric, Mapping | list | tuple | set | frozenset):
            object.__setattr__(self, "metric", _several(self.metric))
        if self.features is not None:
            object.__setattr__(self, "features", _names(self.features))
        if isinstance(self.groups, Mapping):
            object.__setattr__(self, "groups", {str(k): _names(v) for k, v in self.groups.items()})
        elif self.groups not in (None, "auto"):
            raise InputError("groups must be 'auto' or a mapping of names to lists of columns.")
        if self.segments is not None:
            object.__setattr__(self, "segments", _segments(self.segments) or None)
        if self.interactions == 0:
            object.__setattr__(self, "interactions", None)
        if self.interactions is not None:
            self._count("interactions", 2)
            limits.refuse_past(limits.INTERACTING, self.interactions, "leaders for interactions")
        if self.memory is not None:
            size_in_bytes(self.memory)

    @property
    def segment_names(self) -> list[str]:
        """The columns that `segments` gives by name, and not by their position among the model's."""
        return [column for column in self.segments or () if isinstance(column, str)]

    @property
    def metric_choices(self) -> list[tuple[str | None, MetricChoice | None]]:
        """Each metric that was asked for, with the name that it was given, if any."""
        if isinstance(self.metric, dict):
            return list(self.metric.items())
        choices = self.metric if isinstance(self.metric, list) else [self.metric]
        return [(choice if isinstance(choice, str) else None, choice) for choice in choices]

    def _count(self, name: str, least: int) -> None:
        object.__setattr__(self, name, as_count(name, getattr(self, name), least))


def as_count(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, but it is {value!r}.")
    return int(value)


def size_in_bytes(size: str | int) -> int:
    """A size such as `2GB` or `512 MiB`; a bare number counts bytes."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([kmgt])(i?))?b?", str(size).strip().lower())
    if not match:
        raise InputError(f"memory must be a size such as '2GB' or '500MB', but it is {size!r}.")
    number, prefix, binary = match.groups()
    return int(float(number) * (1024 if binary else 1000) ** " kmgt".index(prefix or " "))


def _choose(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        known = listed(choices, len(choices))
        raise InputError(f"{name} is {value!r}, but the choices are {known}.{closest(value, choices)}")


def _several(metrics: Any) -> list[Any] | dict[str, Any]:
    if isinstance(metrics, set | frozenset):
        raise InputError("metric is a set, which has no order, but the first metric decides. Give a list.")
    if not metrics:
        raise InputError("metric is empty. Name at least one, or leave it out.")
    return {str(k): v for k, v in metrics.items()} if isinstance(metrics, Mapping) else list(metrics)


def _segments(given: Any) -> list[Any] | dict[str, Cutting]:
    # A column's own values would pass for a list of names, and end up in messages.
    is_values = getattr(given, "ndim", 0) and (hasattr(given, "iloc") or len(given) > limits.SEGMENT_COLUMNS)
    columns = [given] if is_values or not isinstance(given, Iterable) else _names(given)
    if not all(isinstance(each, str | Integral) and not isinstance(each, bool) for each in columns):
        raise InputError(
            "segments must name columns, as in ['region']. Add the values to the table as a column, and name that."
        )
    limits.refuse_past(limits.SEGMENT_COLUMNS, len(columns), "columns for segments")
    if isinstance(given, Mapping):
        return {str(column): _cutting(str(column), by) for column, by in given.items()}
    return list(dict.fromkeys(str(each) if isinstance(each, str) else int(each) for each in columns))


def _cutting(column: str, by: Any) -> Any:
    if isinstance(by, str) and by in ("auto", "values"):
        return by
    edges = list(by) if isinstance(by, Iterable) else [by]
    if not edges or not all(isinstance(edge, Real) and math.isfinite(edge) for edge in edges):
        raise InputError(
            f"segments must give '{column}' its bands' edges, as in [30, 50], or 'values' or 'auto'."
        )
    limits.refuse_past(limits.BAND_EDGES, len(edges), "edges of bands")
    return sorted(set(map(float, edges)))


def _names(columns: Any) -> list[Any]:
    return [columns] if isinstance(columns, str | int) else list(columns)
