"""A table's values as the numbers that a model computes with. What the model would refuse is refused here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow.engine.arrays import Column, Floats
from sensiflow.engine.columns.table import Table
from sensiflow.engine.routes.route import Unsupported


def columns_of(table: Table, columns: Sequence[int]) -> tuple[Column, ...]:
    if table.is_sparse:  # much quicker together than one by one
        return tuple(column for _, slab in table.slabs(columns) for column in slab)
    return tuple(map(table.column, columns))


def as_numbers(values: Column, objects: bool = True) -> Floats:
    """`objects` says whether the model converts columns that have no numeric type."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return values
    if values.dtype.kind in "biuf":
        return values.to_numpy(np.float64, na_value=np.nan)
    try:
        if objects and values.dtype.kind == "O":
            return np.asarray(values).astype(np.float64)
    except (TypeError, ValueError):
        pass
    raise Unsupported("a column holds values that are not numbers")


def require_finite(numbers: Floats, nan: bool = False) -> None:
    if np.isinf(numbers).any() if nan else not np.isfinite(numbers).all():
        raise Unsupported("a column holds infinity" if nan else "a column holds NaN or infinity")


@dataclass(frozen=True, eq=False, kw_only=True)
class Coding:
    """How a tree ensemble reads its columns, as float32 for the kernels."""

    takes_nan: bool = True
    takes_objects: bool = True
    missing: float | None = None
    """A number that stands for a missing value."""
    labels: Mapping[int, pd.Index] = field(default_factory=dict)
    """For the columns that are read as positions among known labels."""
    takes_new_labels: bool = True
    edges: Mapping[int, Floats] | None = None
    """For a model that compares float64: each column's thresholds, among which a number's rank is exact."""
    listed: Mapping[int, NDArray[np.int64]] = field(default_factory=dict)
    """The categories that a column's splits name. They are coded from 2 on, any other as 1, and missing as 0."""

    def encode(self, columns: Sequence[int], values: Sequence[Column]) -> Floats:
        coded = np.empty((len(columns), len(values[0])), np.float32)
        with np.errstate(over="ignore"):
            for at, column in enumerate(columns):
                coded[at] = self._code(column, self._numbers(column, values[at]))
        require_finite(coded, self.takes_nan)
        return coded

    def _numbers(self, column: int, values: Column) -> Floats:
        if column not in self.labels:
            numbers = as_numbers(values, self.takes_objects)
        elif isinstance(values.dtype, pd.CategoricalDtype):
            positions = self.labels[column].get_indexer(values.categories)
            if not self.takes_new_labels and (positions < 0).any():
                raise Unsupported("a column has a category that the model does not know")
            numbers = np.append(np.where(positions < 0, np.nan, positions), np.nan)[values.codes]
        elif self.takes_objects:
            if values.dtype.kind == "f":
                require_finite(as_numbers(values), nan=True)
            positions = self.labels[column].get_indexer(values)
            numbers = np.where(positions < 0, np.nan, positions)
        else:
            raise Unsupported("a column of categories has another type")
        if self.missing is None:
            return numbers
        return np.where(numbers.astype(np.float32) == np.float32(self.missing), np.nan, numbers)

    def _code(self, column: int, numbers: Floats) -> Floats | float:
        if column in self.listed:
            numbers = numbers.astype(np.float64)
            require_finite(numbers, nan=True)
            if ((numbers < 0) & (numbers > -1)).any():  # the libraries differ on whether this is category 0
                raise Unsupported("a column of categories holds negative fractions")
            listed, whole = self.listed[column], np.trunc(numbers)
            at = np.minimum(np.searchsorted(listed, whole), len(listed) - 1)
            return np.where(np.isnan(numbers), 0, np.where(listed[at] == whole, at + 2, 1))
        if self.edges is None:
            return numbers
        if column not in self.edges:
            return 0
        ranks = self.edges[column].searchsorted(numbers)
        return np.where(np.isnan(numbers), np.nan, ranks) if numbers.dtype.kind == "f" else ranks
