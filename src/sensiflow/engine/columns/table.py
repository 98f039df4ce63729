"""Frames, arrays and sparse matrices behind one face: read a column, and build a batch of edited rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from sensiflow.engine.arrays import Column, Floats, Positions
from sensiflow.frames import arrays_of, values_of

ColumnKind = Literal["number", "category", "time"]

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}
_SLAB_CELLS = 500_000
_FEW_ROWS = 1024
# Writing one column into a small frame takes as long as making a new frame of so many.
_COLUMNS_AN_EDIT = 16


@dataclass(frozen=True, eq=False)
class Edit:
    """New values for some rows of one column of a batch."""

    column: int
    at: Any
    """A slice; in a dense table, positions too."""
    values: Column


class Table:
    def __init__(self, data: Any, names: Sequence[str]) -> None:
        self.data = data
        self.names = tuple(names)
        self.is_frame = isinstance(data, pd.DataFrame)
        self.is_sparse = sparse.issparse(data)

    def __len__(self) -> int:
        return int(self.data.shape[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self.data, self.names)  # the cached views would travel as copies

    @cached_property
    def dtypes(self) -> list[Any]:
        return list(self.data.dtypes) if self.is_frame else [self.data.dtype] * len(self.names)

    @cached_property
    def kinds(self) -> list[ColumnKind]:
        return [self._kind(column, dtype) for column, dtype in enumerate(self.dtypes)]

    def column(self, column: int) -> Column:
        if self.is_sparse:
            return self._by_column[:, [column]].toarray().ravel()
        return self.columns[column] if self.is_frame else self.data[:, column]

    def numbers(self, column: int) -> Floats:
        """A column of numbers or times as floats, with NaN for a missing value and times in seconds."""
        values = self.column(column)
        if isinstance(values, np.ndarray) and values.dtype.kind in "iufb":
            return values.astype(np.float64, copy=False)
        if self.kinds[column] == "time":
            return np.asarray((pd.to_datetime(values, utc=True) - pd.Timestamp(0, tz="UTC")).total_seconds())
        return pd.Series(values).to_numpy(dtype=np.float64, na_value=np.nan)

    def slabs(self, columns: Sequence[int]) -> Iterator[tuple[Sequence[int], Floats]]:
        """`numbers` for many columns, as fresh (columns, rows) arrays of a bounded size."""
        step = max(1, _SLAB_CELLS // len(self))
        for start in range(0, len(columns), step):
            some = columns[start : start + step]
            if self.is_sparse:
                yield some, self._by_column[:, some].T.toarray().astype(np.float64, copy=False)
            else:
                slab = np.empty((len(some), len(self)))
                for at, column in enumerate(some):
                    slab[at] = self.numbers(column)
                yield some, slab

    def take(self, rows: Positions) -> "Table":
        """The table of these ascending rows."""
        return self if len(rows) == len(self) else Table(self.build(rows), self.names)

    def build(self, rows: Positions, edits: Sequence[Edit] = ()) -> Any:
        """A fresh copy of these rows in the caller's own type, so a model may do with it as it likes."""
        if self.is_sparse:
            return _edit_sparse(self.data[rows], edits)
        if not self.is_frame:
            return _edit_array(self.data[rows], edits)
        index = self.data.index[rows] if isinstance(self.data.index, pd.DatetimeIndex) else None
        if self._matrix is not None and all(edit.values.dtype == self._matrix.dtype for edit in edits):
            matrix = _edit_array(self._matrix[rows], edits)
            return pd.DataFrame(matrix, index=index, columns=self.data.columns, copy=False)
        edited: dict[int, Column] = {}
        for edit in edits:
            if edit.column not in edited:
                edited[edit.column] = cast(self.column(edit.column)[rows], edit.values.dtype)
            edited[edit.column][edit.at] = edit.values
        many_edits = len(edited) > 1 and len(edited) * _COLUMNS_AN_EDIT >= len(self.names)
        dtypes = {*self.dtypes, *(each.dtype for each in edited.values())}
        if many_edits and len(rows) <= _FEW_ROWS and all(map(_is_plain, dtypes)):
            columns = {at: edited[at] if at in edited else each[rows] for at, each in enumerate(self.columns)}
            return pd.DataFrame(columns, index=index).set_axis(self.data.columns, axis=1)
        batch = (self._packed if len(rows) >= len(self) else self.data).take(rows)
        batch.index = pd.RangeIndex(len(rows)) if index is None else index
        for column, values in edited.items():
            batch.isetitem(column, pd.Series(values, index=batch.index, dtype=values.dtype, copy=False))
        return batch

    def _kind(self, column: int, dtype: Any) -> ColumnKind:
        if dtype.kind in "iuf":
            return "number"
        if dtype.kind == "M":
            return "time"
        holds_numbers = (
            dtype == np.dtype(object) and pd.api.types.infer_dtype(self.column(column)) in _NUMBERS
        )
        return "number" if holds_numbers else "category"

    @cached_property
    def columns(self) -> list[Column]:
        """Of a frame."""
        if self._matrix is not None:
            return list(self._matrix.T)
        return arrays_of(self.data)

    @cached_property
    def _matrix(self) -> Any:
        """A small frame of one plain type as rows, which are quicker to gather and for a model to read."""
        plain = _is_plain(self.dtypes[0]) and len(set(self.dtypes)) == 1
        return np.ascontiguousarray(self.data.to_numpy()) if plain and self._is_small else None

    @cached_property
    def _packed(self) -> Any:
        """Readers give a block for each column. A copy has one for each type, which is quicker to gather."""
        return self.data.copy() if self._is_small else self.data

    @property
    def _is_small(self) -> bool:
        return len(self) * len(self.names) <= 10 * _SLAB_CELLS

    @cached_property
    def _by_column(self) -> Any:
        return self.data.tocsc()


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def cast(values: Column, dtype: Any) -> Column:
    if values.dtype == dtype:
        return values
    return values_of(
        pd.Series(values, dtype=values.dtype).astype(dtype)
    ).copy()  # pandas hands out read-only views


def factorize(values: Column) -> Positions:
    """A code for each value, in order of first appearance. Missing is a value like any other."""
    try:
        return pd.factorize(values, use_na_sentinel=False)[0]
    except TypeError:  # cells such as lists cannot be hashed, so each counts as its own value
        return np.arange(len(values))


def _edit_array(batch: Any, edits: Sequence[Edit]) -> Any:
    batch = batch.astype(np.result_type(batch, *{edit.values.dtype for edit in edits}), copy=False)
    for edit in edits:
        batch[edit.at, edit.column] = edit.values
    return batch


def _edit_sparse(batch: Any, edits: Sequence[Edit]) -> Any:
    if not edits:
        return batch
    added = []
    for edit in edits:
        stretch = slice(batch.indptr[edit.at.start], batch.indptr[edit.at.stop])
        batch.data[stretch][batch.indices[stretch] == edit.column] = 0
        held = np.flatnonzero(edit.values)
        added.append((edit.values[held], held + edit.at.start, np.full(len(held), edit.column)))
    values, rows, columns = map(np.concatenate, zip(*added, strict=True))
    at = (rows.astype(batch.indices.dtype), columns.astype(batch.indices.dtype))
    return batch + type(batch)((values, at), shape=batch.shape)
