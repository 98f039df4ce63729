"""The segments that were asked for: a column's values or bands, in order, with the rare ones pooled."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from sensiflow.data.dataset import Dataset
from sensiflow.data.few_values import UNFIT, few_values, spelled
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.design import Design
from sensiflow.engine.columns.disclosure import LEAST_UNITS, Numbers, blurred, units_by_value
from sensiflow.engine.columns.features import find_column
from sensiflow.engine.columns.segments import Split
from sensiflow.engine.columns.table import Table
from sensiflow.options.settings import SEGMENT, Cutting, Settings

MISSING, POOLED = "(missing)", "(other)"
_FEW_NUMBERS = 12
_MOST_VALUES = 50
_QUARTILES = np.array([0.25, 0.5, 0.75])


@dataclass(frozen=True, eq=False)
class Cut:
    """One column's segments, in the sample's rows."""

    column: str
    split: Split | None
    """None unless there are two segments."""
    by: Cutting
    """What would cut other rows alike."""
    values: pd.Categorical | None
    """The column itself, if it has few values."""


def cuttings(dataset: Dataset, settings: Settings) -> dict[str, Cutting]:
    """By its name, how each column is to be cut."""
    asked, position = settings.segments or (), {name: at for at, name in enumerate(dataset.names)}

    def name_of(column: str | int) -> str:
        is_beside = f"{SEGMENT}{column}" in dataset.beside
        return str(column) if is_beside else dataset.names[find_column(column, position, "segments")]

    return {name_of(each): asked[str(each)] if isinstance(asked, dict) else "auto" for each in asked}


def cut(
    dataset: Dataset, rows: Positions, table: Table, design: Design, unit: Positions, settings: Settings
) -> tuple[Cut, ...]:
    """`table` holds these `rows` of the dataset."""
    cuts = []
    for name, by in cuttings(dataset, settings).items():
        beside = dataset.beside.get(SEGMENT + name)
        values = table.column(table.names.index(name)) if beside is None else beside[rows]
        column = Table(pd.Series(values, dtype=values.dtype).infer_objects().to_frame(), [name])
        codes, names, settled = _coded(column, by, design.representative(), unit)
        split = _pooled(name, codes, names, unit)
        # Rows that make no segments say nothing of how later rows should be cut.
        cuts.append(Cut(name, split, settled if split else by, few_values(values)))
    return tuple(cuts)


def _coded(
    column: Table, by: Cutting, typical: Positions, unit: Positions
) -> tuple[Positions, list[str], Cutting]:
    """Each row's place among the names, or -1 where it has no value; and how the column was cut."""
    kind = column.kinds[0]
    if kind == "category" and isinstance(by, list):
        column = Table(_as_numbers(column), column.names)
    elif kind == "category" or by == "values":
        return *_by_value(column.column(0)), "values"
    numbers = column.numbers(0)
    known = ~np.isnan(numbers)
    if by == "auto" and len(np.unique(numbers[known])) <= _FEW_NUMBERS:
        return *_by_value(column.column(0)), "values" if kind == "number" else "auto"
    edges = by if isinstance(by, list) else _edges(numbers[typical], unit[typical])
    if kind == "time":
        # Whole days where the times span months. No edges are kept, as later rows would lie beyond them all.
        step = "D" if np.ptp(numbers[known]) > 30 * 86_400 else "s"
        times = pd.to_datetime(edges, unit="s").floor(step).unique()
        edges, words, by = (
            (times - pd.Timestamp(0)).total_seconds().tolist(),
            times.astype(str).tolist(),
            "auto",
        )
    else:
        words, by = [spelled(edge) for edge in edges], edges or "auto"
    return np.where(known, np.searchsorted(edges, numbers, side="right"), -1), _band_names(words), by


def _as_numbers(column: Table) -> pd.DataFrame:
    """Text in a column of numbers counts as missing, so that a few such cells cannot stop a monitor."""
    return pd.to_numeric(pd.Series(column.column(0), dtype=object), errors="coerce").astype(float).to_frame()


def _by_value(values: Any) -> tuple[Positions, list[str]]:
    try:
        codes, distinct = pd.factorize(values, sort=True)
    except TypeError:  # Values of several kinds have no order, and lists no hash.
        codes, distinct = pd.factorize(pd.Series(values).map(_spelled, na_action="ignore"), sort=True)
    words = pd.Series([*map(_spelled, distinct), ""], dtype=object)
    places, names = pd.factorize(words.mask(words == ""))
    return places[codes], names.tolist()


def _spelled(value: Any) -> str:
    """A date or one of `pd.cut`'s intervals goes by its text."""
    return word if (word := spelled(value)) != UNFIT else spelled(str(value).removesuffix(" 00:00:00"))


def _edges(numbers: Floats, unit: Positions) -> list[float]:
    """The quartiles, in round numbers that give no cell away. A band runs from its edge to below the next."""
    edges, least = _quantiles(numbers, unit, _QUARTILES), np.nanmin(numbers, initial=np.inf)
    is_whole, others = not (numbers[np.isfinite(numbers)] % 1).any(), numbers > least
    if np.count_nonzero(edges == least) > 1:
        # Most rows hold the least value, such as 0, which so gets a band of its own.
        rest = _quantiles(numbers[others], unit[others], np.array([0, 0.5]))
        edges = np.append(least + 1, rest[1:]) if is_whole else rest
    edges = np.unique(edges[edges > least])
    if not len(edges):
        return []
    # To a part of the narrowest band, but finer where an edge would sink to the least value.
    narrowest = (np.diff(edges) if len(edges) > 1 else edges - least).min(keepdims=True)
    coarse, fine = blurred(edges, 30 * narrowest), blurred(edges, edges - least)
    edges = np.where(coarse > least, coarse, fine)
    return np.unique(np.ceil(edges) if is_whole else edges).tolist()


def _quantiles(numbers: Floats, unit: Positions, fractions: Floats) -> Floats:
    """Empty for too few numbers."""
    if len(numbers) < LEAST_UNITS:
        return np.empty(0)
    safe = Numbers.of(numbers[np.newaxis], np.sort(numbers)[np.newaxis], unit)
    found = safe.quantiles(fractions)[0]
    return found[np.isfinite(found)]


def _band_names(edges: Sequence[str]) -> list[str]:
    if not edges:
        return [UNFIT]
    return [f"< {edges[0]}", *(f"{low} to < {high}" for low, high in pairwise(edges)), f">= {edges[-1]}"]


def _pooled(column: str, codes: Positions, names: list[str], unit: Positions) -> Split | None:
    """The values that ten units hold keep their names, or the commonest of them if they are many.

    A unit may lie in several segments, as a household does by sex.
    """
    codes, names = np.where(codes < 0, len(names), codes), [*names, MISSING]
    units = units_by_value(codes, unit)
    common = np.sort(np.argsort(-units, kind="stable")[:_MOST_VALUES])
    kept = {at: names[at] for at in common[units[common] >= LEAST_UNITS] if names[at] not in (UNFIT, POOLED)}
    values = list(dict.fromkeys(kept.values()))
    places = np.full(len(units), len(values))
    places[list(kept)] = [values.index(name) for name in kept.values()]
    codes = places[codes]
    if len(np.unique(unit[codes == len(values)])) >= LEAST_UNITS:
        values.append(POOLED)
    rows = np.bincount(codes)[: len(values)].astype(np.float64)
    return Split(column, tuple(values), codes, rows) if len(values) > 1 else None
