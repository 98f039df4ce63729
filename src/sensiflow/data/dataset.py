"""Checked input, and all that the engine knows of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from sensiflow.models.fingerprint import Digest

KEY = "key"
"""The role of the rows' keys, which lie beside them until their labels are joined."""


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Checked rows, in the table's order, with the model's columns. Of a long table, a bounded pool."""

    X: Any
    """A pandas frame, a two-dimensional array or a CSR matrix. It may be the caller's: never write to it."""
    names: tuple[str, ...]
    """A distinct name for each column."""
    y: NDArray[Any] | None = None
    """A label for each row, which may be missing; two-dimensional or structured for several."""
    beside: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """By role, the columns that go with the rows but not to the model."""
    stands_for: NDArray[np.float64] | None = None
    """Of a pool: how many of the table's rows each row stands for. It is the same within a class."""
    notes: tuple[str, ...] = ()
    others: Mapping[str, pd.Categorical] = field(default_factory=dict)
    """By name, the table's columns that have few values and no job. Only audits and backfills read them."""
    unknown: Mapping[str, NDArray[np.bool_]] = field(default_factory=dict)
    """For each input whose categories the model knows: the rows that hold one which it has never seen."""
    channels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Of sequences: each channel's columns, one for each step."""
    target: str | None = None
    """The name of the labels' column, if they had one."""

    @property
    def weight(self) -> NDArray[np.float64] | None:
        return self.beside.get("weight")

    @property
    def unit(self) -> NDArray[Any] | None:
        return self.beside.get("unit")

    @property
    def labelled_rows(self) -> int:
        return 0 if self.y is None else int(pd.DataFrame(self.y).notna().all(axis=1).sum())


def data_fingerprint(dataset: Dataset, arrays: Callable[[], Sequence[Any]] | None = None) -> str:
    """The same for the same rows. Labels are left out, so that it outlasts their late arrival.

    `arrays` gives a frame's columns, for a caller that needs them anyway.
    """
    state = Digest()
    state.add((dataset.names, dataset.X.shape))
    if isinstance(dataset.X, pd.DataFrame):
        state.add_table(dataset.X, arrays)
    elif sparse.issparse(dataset.X):
        state.add((dataset.X.indptr, dataset.X.indices, dataset.X.data))
    else:
        state.add(dataset.X)
    return state.hexdigest()
