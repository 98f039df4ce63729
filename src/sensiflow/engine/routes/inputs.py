"""A table for the models that compute with all its numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from sensiflow.engine.arrays import Column, Floats
from sensiflow.engine.columns.table import Table
from sensiflow.engine.routes.coding import as_numbers, columns_of, require_finite
from sensiflow.engine.routes.route import Budget, Change, Unsupported


class Inputs:
    """The table as a matrix of finite numbers."""

    def __init__(self, table: Table, budget: Budget, units: int = 1, dense: bool = False) -> None:
        as_it_is = isinstance(table.data, np.ndarray) and table.data.dtype == np.float64
        stays_sparse = table.is_sparse and not dense
        cells = table.data.nnz * 2 if stays_sparse else 0 if as_it_is else len(table) * len(table.names)
        self.is_float32 = set(table.dtypes) == {np.dtype(np.float32)}
        if 8 * (cells + len(table) * units) > budget.room // 2:
            raise Unsupported("a copy of the table does not fit in the memory budget")
        if stays_sparse:
            self.matrix = sparse.csc_array(table.data, dtype=np.float64)
            require_finite(self.matrix.data)
        elif as_it_is:
            self.matrix = table.data
            require_finite(self.matrix)
        else:
            self.matrix = _matrix(columns_of(table, range(len(table.names))))

    def of(self, change: Change) -> tuple[Any, Any]:
        """The change's columns as the table has them, and the rows that it picks from."""
        first, stop = change.columns[0], change.columns[-1] + 1
        by_column = not sparse.issparse(self.matrix) and self.matrix.flags.f_contiguous
        in_a_row = by_column and change.columns == tuple(range(first, stop))
        own = self.matrix[:, slice(first, stop) if in_a_row else list(change.columns)]
        own = own.tocsr() if sparse.issparse(own) else own
        if change.values is None:
            return own, own
        offered = _matrix(change.values)
        return own, sparse.csr_array(offered) if sparse.issparse(own) else offered


def _matrix(columns: Sequence[Column]) -> Floats:
    matrix = np.array([as_numbers(column) for column in columns], np.float64).T
    require_finite(matrix)
    return matrix
