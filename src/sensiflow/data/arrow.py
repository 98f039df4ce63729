"""Polars and Arrow tables: measured as pandas frames, and turned back for a model that needs that."""

import sys
from typing import Any

import numpy as np
import pandas as pd

from sensiflow.models.adapters import Converting, ConvertingFunction
from sensiflow.models.predictions import try_predicting
from sensiflow.models.wrappers import package_of

_ROWS_TO_PROBE = 20


def is_arrow_like(table: Any) -> bool:
    return package_of(table) in ("polars", "pyarrow")


def to_arrow(table: Any) -> Any:
    import pyarrow as pa

    if package_of(table) != "polars":
        return pa.table({"x0": table} if isinstance(table, pa.Array | pa.ChunkedArray) else table)
    table = table.collect() if hasattr(table, "collect") else table
    return (table.to_frame() if hasattr(table, "to_frame") else table).to_arrow()


def from_arrow(estimator: Any, table: Any) -> tuple[Any, pd.DataFrame]:
    arrow = to_arrow(table)
    frame = arrow.to_pandas(split_blocks=True)
    return fit_to_library(estimator, frame, package_of(table), arrow.schema), frame


def polars_if_needed(estimator: Any, X: Any) -> Any:
    """A file is read with pandas. A model whose code is for Polars has imported it by now."""
    if "polars" not in sys.modules or not isinstance(X, pd.DataFrame):
        return estimator
    if try_predicting(estimator, X.iloc[:_ROWS_TO_PROBE]) is not None:
        return estimator
    import pyarrow as pa

    return fit_to_library(estimator, X, "polars", pa.schema([]))


def fit_to_library(estimator: Any, frame: pd.DataFrame, library: str, arrow_schema: Any) -> Any:
    """The estimator itself, with its fast routes, unless pandas makes it fail or predict otherwise."""
    if frame.empty or not frame.columns.is_unique:
        return estimator
    converting = (ConvertingFunction if callable(estimator) else Converting)(estimator, library, arrow_schema)
    names = list(getattr(estimator, "feature_names_in_", ()))
    frame = frame[names] if names and set(names) <= set(frame.columns) else frame
    # The libraries differ most in their missing values, so the probe has one of each column.
    gaps = [int(column.isna().argmax()) for _, column in frame.items()]
    rows = frame.iloc[np.union1d(gaps, range(min(len(frame), _ROWS_TO_PROBE)))]
    native = try_predicting(converting, rows)
    if native is None:
        return estimator
    return estimator if np.array_equal(native, try_predicting(estimator, rows)) else converting  # type: ignore[arg-type]
