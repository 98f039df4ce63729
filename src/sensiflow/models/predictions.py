"""What a model returns, as an array in the order of the rows that it was given."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def predictions(function: Callable[[Any], Any], X: Any, classes: NDArray[Any] | None = None) -> NDArray[Any]:
    """A returned index says whose row is whose, and returned columns say which class is which."""
    # Noted first, since a model may sort its input in place.
    index, columns = (X.index, X.columns) if isinstance(X, pd.DataFrame) else (pd.RangeIndex(X.shape[0]), ())
    given = function(X)
    if not isinstance(given, pd.Series | pd.DataFrame):
        return np.asarray(given)
    values = np.asarray(given)
    if values.ndim == 2 and classes is not None and (order := order_of(given.columns, classes)) is not None:
        values = values[:, order]
    # Grouping puts its keys before the rows' own index. An index that was made from a column is not theirs.
    rows = given.index.get_level_values(-1)
    if rows.name is None or rows.name == index.name or rows.name not in columns:
        order = order_of(rows, index)
        return values if order is None else values[order]
    return values


def by_label(method: Any) -> Callable[[Any], Any]:
    """A multilabel model's method, with a column for each label. Many give a list of tables, one for each."""

    def columns(X: Any) -> Any:
        given = method(X)
        if not isinstance(given, list):
            return given.toarray() if hasattr(given, "toarray") else given
        tables = zip(given, method.__self__.classes_, strict=True)
        return np.column_stack([table @ (classes == 1) for table, classes in tables])

    return columns


def order_of(found: pd.Index, wanted: Any) -> NDArray[np.intp] | None:
    """The positions in `found` of the `wanted` labels, if both hold the same distinct ones in another order."""
    wanted = wanted if isinstance(wanted, pd.Index) else pd.Index(wanted)
    if len(found) != len(wanted) or found.equals(wanted) or not (found.is_unique and wanted.is_unique):
        return None
    order = found.get_indexer(wanted)
    return order if (order >= 0).all() else None


def try_predicting(estimator: Any, X: Any) -> NDArray[Any] | None:
    """The model's finest output for a few rows, or None if it fails on them, which the engine will report."""
    method = getattr(estimator, "predict_proba", None) or getattr(estimator, "predict", None)
    method = method or getattr(estimator, "score_samples", estimator)
    with warnings.catch_warnings(action="ignore"), suppress(Exception, SystemExit):
        return predictions(method, X.copy() if hasattr(X, "copy") else X)
    return None
