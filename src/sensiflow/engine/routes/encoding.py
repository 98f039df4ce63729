"""A `ColumnTransformer` on a long frame, with each category encoded once and not once a row."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import get_config

from sensiflow.engine.arrays import Column, Positions
from sensiflow.engine.routes.columnwise import sources_of
from sensiflow.frames import values_of
from sensiflow.models.wrappers import copy_with, is_one_of

Piece = tuple[Any, Positions | None]
"""Some output columns, and for each row which of their rows it gets. None: they have a row for each."""

_LEAST_ROWS = 1000
_ENCODERS = {"OneHotEncoder", "OrdinalEncoder"}


def transformed(step: Any, data: Any) -> Any:
    """What `step.transform` gives, for a step that works column by column."""
    if not (isinstance(data, pd.DataFrame) and len(data) >= _LEAST_ROWS and _only_joins(step)):
        return step.transform(data)
    pieces: list[Piece] = []
    for name, part, _ in step.transformers_:
        if len(columns := step._transformer_to_input_indices[name]) and part != "drop":
            pieces += _pieces(part, data.iloc[:, columns])
    if step.sparse_output_:
        blocks = [(sparse.csr_matrix(block), codes) for block, codes in pieces]
        return sparse.hstack([block if codes is None else block[codes] for block, codes in blocks], "csr")
    return _joined(pieces, len(data))


def _only_joins(step: Any) -> bool:
    """Whether it gives each part a frame, and sets what they return side by side in a plain matrix."""
    if not is_one_of(step, {"ColumnTransformer"}) or step.transformer_weights:
        return False
    output = getattr(step, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
    return output == "default" and not any(np.isscalar(columns) for _, _, columns in step.transformers_)


def _pieces(part: Any, frame: pd.DataFrame) -> list[Piece]:
    if any(dtype.kind != "O" for dtype in frame.dtypes):
        return [(_matrix(part.transform(frame)), None)]
    columns = {name: values_of(series) for name, series in frame.items()}
    codes = [_codes(values) for values in columns.values()]
    count, distinct = max(each.max() for each in codes) + 1, {}
    for (name, values), own in zip(columns.items(), codes, strict=True):
        rows = np.zeros(count, np.intp)
        rows[own] = np.arange(len(own))
        distinct[name] = values.take(rows)
    encoded = _matrix(_encoded(part, distinct))
    sources = sources_of(part, np.arange(len(codes)))
    assert sources is not None
    starts = np.flatnonzero(np.diff(sources, prepend=-1))
    stops = [*starts[1:], len(sources)]
    return [
        (encoded[:, start:stop], codes[sources[start]]) for start, stop in zip(starts, stops, strict=False)
    ]


def _encoded(part: Any, columns: dict[Any, Column]) -> Any:
    """An encoder of words checks a frame column by column, and an array at once."""
    if is_one_of(part, _ENCODERS) and all(known.dtype == object for known in part.categories_):
        return copy_with(part).transform(
            np.column_stack([np.asarray(each, object) for each in columns.values()])
        )
    series = {name: pd.Series(values, dtype=values.dtype, copy=False) for name, values in columns.items()}
    return part.transform(pd.DataFrame(series, copy=False))


def _codes(values: Column) -> Positions:
    """An encoder tells None from NaN, so each type of missing value has its own code."""
    codes, known = pd.factorize(values)
    missing = codes < 0
    if missing.any():
        kinds = pd.Series(values[missing], dtype=object).map(type) if values.dtype == object else None
        codes[missing] = len(known) + (0 if kinds is None else pd.factorize(kinds)[0])
    return codes


def _matrix(given: Any) -> Any:
    return given.tocsr() if sparse.issparse(given) else np.asarray(given)


def _joined(pieces: list[Piece], rows: int) -> Any:
    """Stored by column, as the routes read it."""
    dtype = np.result_type(*(block.dtype for block, _ in pieces))
    joined, start = np.empty((sum(block.shape[1] for block, _ in pieces), rows), dtype), 0
    for block, codes in pieces:
        columns = (block.toarray() if sparse.issparse(block) else block).T
        into = joined[start : start + len(columns)]
        if codes is None:
            into[:] = columns
        else:
            columns.astype(dtype).take(codes, axis=1, out=into, mode="clip")  # any other mode buffers
        start += len(columns)
    return joined.T
