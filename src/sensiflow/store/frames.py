"""A query's answer as a DataFrame whose types do not depend on the rows or the database."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from sqlalchemy import Column, ColumnElement, Connection, Double, Integer, Select

from sensiflow.store.column_types import Time


def frame(connection: Connection, query: Select[Any]) -> pd.DataFrame:
    columns = query.selected_columns
    cells: list[list[Any]] = [[] for _ in columns]
    # A few rows at a time: many live rows make the garbage collector walk the whole heap.
    for rows in connection.execute(query).partitions(250):
        for column, values in zip(cells, zip(*rows, strict=True), strict=True):
            column.extend(values)
    return pd.DataFrame(
        {
            name: pd.Series(values, dtype=_dtype(column))
            for (name, column), values in zip(columns.items(), cells, strict=True)
        }
    )


def frame_of(things: Sequence[object], columns: Sequence[Column[Any]]) -> pd.DataFrame:
    """Their attributes of these columns' names."""
    return pd.DataFrame(
        {
            column.name: pd.Series([getattr(each, column.name) for each in things], dtype=_dtype(column))
            for column in columns
        }
    )


def _dtype(column: ColumnElement[Any]) -> str:
    match column.type:
        case Time():
            return "datetime64[us, UTC]"
        case Double():
            return "float64"
        case Integer():
            return "Int64" if getattr(column, "nullable", False) else "int64"
    # Missing text stays None, which is false, where pandas' own text type would give a true NaN.
    return "object"
