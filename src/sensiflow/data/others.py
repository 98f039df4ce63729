"""Chooses and carries the columns that the model does not take, but that can say where a fault lies."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow.data.few_values import FIRST_ROWS, UNFIT, factorized, few_values, spelled

MOST_CARRIED = 5000
"""The values of one column that are told apart while reading. A long table has more than any one window."""
_MOST_COLUMNS = 20
_MOST_EMPTY = 10
_MOST_LOOKED_AT = 1000
_ROWS_TO_REPEAT = 50


def worth_reading(spare: Iterable[int], first_values: Callable[[int], Any]) -> list[int]:
    """The positions of the first columns that begin with few values, and of some that begin with none."""
    filled: list[int] = []
    empty: list[int] = []
    for at in islice(spare, _MOST_LOOKED_AT):
        first = first_values(at)
        values = few_values(first)
        if values is None and _is_empty(first):
            empty.append(at)
        elif values is not None and not _hardly_repeats(values):
            filled.append(at)
        if len(filled) == _MOST_COLUMNS:
            break
    return sorted(filled + empty[:_MOST_EMPTY])


def worth_keeping(frame: pd.DataFrame, spare: Mapping[int, str]) -> dict[str, Any]:
    """By name, the arrays of a frame's spare columns that would be read from a file."""
    chosen = worth_reading(spare, lambda at: frame.iloc[:FIRST_ROWS, at].array)
    return {spare[at]: frame.iloc[:, at].array for at in chosen}


def with_few_values(columns: Iterable[tuple[str, Any]]) -> dict[str, pd.Categorical]:
    found = ((name, values) for name, column in columns if (values := few_values(column)) is not None)
    return dict(islice(found, _MOST_COLUMNS))


def unreadable(rows: int) -> pd.Categorical:
    """Stands in for a column's cells, so that any dataset with one of these rows goes without the column."""
    return pd.Categorical([UNFIT]).repeat(rows)


class Codebook:
    """Turns a column's chunks into small numbers, which are cheap to pool and to shelve, and back.

    `meant` gives what a text cell stands for in its source.
    """

    def __init__(self, meant: Callable[[str], str]) -> None:
        self._meant = meant
        self._codes = {"": 0, UNFIT: 1}

    def encode(self, column: Any) -> NDArray[np.int16]:
        if (found := factorized(column, MOST_CARRIED)) is None:
            return np.full(len(column), self._codes[UNFIT], np.int16)
        codes, distinct = found
        return np.array([*map(self._code, distinct), self._codes[""]], np.int16)[codes]

    def decode(self, codes: NDArray[np.int16]) -> pd.Categorical:
        return pd.Categorical.from_codes(codes, pd.Index(list(self._codes), dtype=object))

    def _code(self, value: Any) -> int:
        word = spelled(self._meant(value) if isinstance(value, str) else value)
        if word not in self._codes and len(self._codes) >= MOST_CARRIED:
            word = UNFIT
        return self._codes.setdefault(word, len(self._codes))


def _is_empty(column: Any) -> bool:
    found = factorized(column, 1)
    return found is not None and not any(map(spelled, found[1]))


def _hardly_repeats(values: pd.Categorical) -> bool:
    """The mark of ids, free text or measurements, where too few cells are seen to count past the limit."""
    cells = int((values.codes >= 0).sum())
    return cells >= _ROWS_TO_REPEAT and len(values.categories) > 0.9 * cells
