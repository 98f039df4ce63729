"""Labels go with rows by position. Where their index pairs them otherwise, the model shows which is right."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow.errors import InputError
from sensiflow.models.predictions import order_of, try_predicting

_ROWS = 1000
_CLASSES = 20
_STANDARD_ERRORS = 3


def order_by_index(X: Any, values: Any) -> NDArray[np.intp] | None:
    """For each row, the position of the value with its index. None unless that differs from its own."""
    indexed = isinstance(X, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame)
    return order_of(values.index, X.index) if indexed else None


def refuse_mispaired(estimator: Any, X: Any, y: NDArray[Any], order: NDArray[np.intp]) -> None:
    """`order` is what `order_by_index` gave for the labels."""
    moved = np.flatnonzero(order != np.arange(len(order)))
    rows = moved[:: 1 + len(moved) // _ROWS]
    predicted = try_predicting(estimator, X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows])
    if predicted is None or predicted.ndim not in (1, 2) or not 3 < len(rows) == len(predicted):
        return
    by_position, by_index = (_agreement(predicted, y[each]) for each in (rows, order[rows]))
    if by_index - by_position > _STANDARD_ERRORS * np.sqrt(2 / (len(rows) - 3)):
        raise InputError(
            "y has the index of X in another order. Labels go with rows by position, but the model fits them "
            "clearly better by index. Give y.loc[X.index], and do the same for any weights and units."
        )


def _agreement(predicted: NDArray[Any], labels: NDArray[Any]) -> float:
    """The strongest correlation of an output with a label, on Fisher's scale."""
    correlation = np.abs(_standardized(predicted).T @ _standardized(labels)).max(initial=0)
    return float(np.arctanh(min(correlation, 0.999999)))


def _standardized(values: NDArray[Any]) -> NDArray[np.float64]:
    """Columns of unit length about their mean: ranks of numbers, and a flag for each common class of text."""
    frame = pd.DataFrame(values).infer_objects()
    if all(dtype.kind in "biuf" for dtype in frame.dtypes):
        columns = frame.rank().to_numpy(np.float64)
    else:
        words = frame.iloc[:, 0]
        common = words.value_counts().index[:_CLASSES]
        columns = pd.get_dummies(words.where(words.isin(common))).to_numpy(np.float64)
    centred = pd.DataFrame(columns).pipe(lambda each: each - each.mean()).fillna(0).to_numpy()
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
