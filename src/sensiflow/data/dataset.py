"""What passes the gate for input, and all that the engine knows of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Checked rows, in the table's order, with the model's columns. Of a long table, a bounded pool."""

    X: Any
    """A pandas frame, a two-dimensional array or a CSR matrix. It may be the caller's: never write to it."""
    names: tuple[str, ...]
    """A distinct name for each column."""
    y: NDArray[Any] | None = None
    """A label for each row, which may be missing; two-dimensional for several regression targets."""
    weight: NDArray[np.float64] | None = None
    unit: NDArray[Any] | None = None
    stands_for: NDArray[np.float64] | None = None
    """Of a pool: how many of the table's rows each row stands for. It is the same within a class."""
    notes: tuple[str, ...] = ()
