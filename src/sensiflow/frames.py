"""A frame's columns as arrays."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

_COPIED_CELLS = 1_000_000
_WORTH_A_COPY = 8


def values_of(series: pd.Series) -> Any:
    return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array


def arrays_of(frame: pd.DataFrame) -> list[Any]:
    """Making a Series takes longer than copying a short column, so those of one type are copied out together."""
    by_type, arrays = defaultdict(list), dict[int, Any]()
    for at, dtype in enumerate(frame.dtypes.tolist() if frame.size <= _COPIED_CELLS else ()):
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            by_type[dtype].append(at)
    for places in by_type.values():
        if len(places) >= _WORTH_A_COPY:
            arrays.update(zip(places, frame.take(places, axis=1).to_numpy().T, strict=True))
    if not arrays:
        return [values_of(series) for _, series in frame.items()]
    return [arrays[at] if at in arrays else values_of(frame.iloc[:, at]) for at in range(frame.shape[1])]
