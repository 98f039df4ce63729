"""The one value that the missing perturbation puts into a column."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sensiflow.engine.arrays import Column, Floats, Positions
from sensiflow.engine.columns.features import find_column
from sensiflow.engine.columns.table import Edit, Table, factorize
from sensiflow.errors import InputError
from sensiflow.frames import values_of
from sensiflow.options.settings import FILLS
from sensiflow.privacy import describe_error

NEW_CATEGORY = "(new)"
_IMPUTED_CELLS = 1_000_000


def fill_values(table: Table, weight: Floats, fill: Any, columns: Sequence[int]) -> dict[int, Column]:
    """An array of one value for each column. A fill that a column's type rules out gives way to the default."""
    if not isinstance(fill, Mapping):
        return {column: _fill(table, column, weight, fill) for column in columns}
    position = {name: column for column, name in enumerate(table.names)}
    chosen = {find_column(name, position, "fill"): value for name, value in fill.items()}
    return {column: _fill(table, column, weight, chosen.get(column)) for column in columns}


def imputed(table: Table, rows: Positions, imputer: Any, columns: tuple[int, ...]) -> tuple[Column, ...]:
    """What a fitted imputer puts into each row when these columns are missing."""
    batches = np.array_split(rows, min(len(rows), 1 + len(rows) * len(table.names) // _IMPUTED_CELLS))
    by_column = zip(*(_imputed(table, batch, imputer, columns) for batch in batches), strict=True)
    return tuple(
        fitted(pd.concat(parts), table.dtypes[column])
        for column, parts in zip(columns, by_column, strict=True)
    )


def _imputed(table: Table, rows: Positions, imputer: Any, columns: tuple[int, ...]) -> list[pd.Series]:
    everything = slice(0, len(rows))
    blanks = [
        Edit(
            column,
            everything,
            _one(np.nan, table.dtypes[column], table.names[column])[np.zeros(len(rows), int)],
        )
        for column in columns
    ]
    blanked = table.build(rows, blanks)
    known = getattr(imputer, "feature_names_in_", None)
    try:
        filled = imputer.transform(blanked[known] if known is not None and table.is_frame else blanked)
        names = table.names
        if hasattr(imputer, "get_feature_names_out"):
            given = imputer.get_feature_names_out(names if known is None else known)
            own = set(names)
            names = tuple(name if name in own else name.partition("__")[2] for name in given)
    except Exception as error:
        raise InputError(f"The imputer given as fill failed: {describe_error(error)}.") from None
    output = Table(filled, names)
    position = {name: column for column, name in enumerate(names)}
    for column in columns:
        if table.names[column] not in position:
            raise InputError(
                f"The imputer does not fill '{table.names[column]}'. Leave it out of `features`."
            )
    return [pd.Series(output.column(position[table.names[column]]), copy=True) for column in columns]


def fitted(values: Any, dtype: Any) -> Column:
    """Values in their column's type, or in the nearest type that holds them."""
    series = pd.Series(values, dtype=object).infer_objects()
    if isinstance(dtype, pd.CategoricalDtype):
        unseen = [value for value in series.dropna().unique() if value not in dtype.categories]
        dtype = pd.CategoricalDtype([*dtype.categories, *unseen], dtype.ordered) if unseen else dtype
    elif dtype.kind in "iub":
        known = series.dropna().to_numpy(np.float64)
        plain = isinstance(dtype, np.dtype)
        if (known != known.astype(getattr(dtype, "numpy_dtype", dtype))).any() or (plain and series.hasnans):
            dtype = np.dtype(np.float64) if plain else pd.Float64Dtype()
    elif isinstance(dtype, np.dtype) and dtype.kind in "US":
        dtype = np.dtype(object)
    return values_of(series.astype(object).where(series.notna(), np.nan).astype(dtype))


def _fill(table: Table, column: int, weight: Floats, fill: Any) -> Column:
    values, dtype, name = table.column(column), table.dtypes[column], table.names[column]
    kind = table.kinds[column]
    known = np.flatnonzero(~pd.isna(values) & (weight > 0))
    if fill is not None and not (isinstance(fill, str) and fill in FILLS):
        return _one(fill, dtype, name)
    if fill == "zero" and (kind == "number" or dtype.kind == "b"):
        return _one(0, dtype, name)
    if fill == "new" and kind == "category" and dtype.kind != "b":
        numbered = isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind in "iuf"
        return _one(dtype.categories.max() + 1 if numbered else NEW_CATEGORY, dtype, name)
    if fill == "nan" or not len(known):
        return _one(np.nan, dtype, name)
    if fill == "mode" or kind == "category":
        codes = factorize(values[known])
        return values[known[codes == np.bincount(codes, weight[known]).argmax()][:1]]
    numbers = table.numbers(column)[known]
    if fill != "median" and kind == "number" and np.isfinite(numbers).all():
        mean = np.average(numbers, weights=weight[known])
        return _one(np.clip(mean, numbers.min(), numbers.max()), dtype, name)
    order = np.argsort(numbers)
    reach = np.cumsum(weight[known][order])
    middle = order[np.searchsorted(reach, reach[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12]))]
    return _one(numbers[middle].mean(), dtype, name) if kind == "number" else values[known[middle[:1]]]


def _one(value: Any, dtype: Any, name: str) -> Column:
    if dtype.kind in "iufb" and not isinstance(value, Real):
        raise InputError(f"The fill for '{name}' is {value!r}, but the column holds numbers.")
    try:
        return fitted([value], dtype)
    except (TypeError, ValueError):
        raise InputError(
            f"The fill for '{name}' is {value!r}, which a column of {dtype} cannot hold."
        ) from None
