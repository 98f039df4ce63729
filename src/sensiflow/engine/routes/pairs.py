"""The cells of a change that need a prediction: each (row, value) pair once, and none that the table holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow.engine.arrays import Column, Positions
from sensiflow.engine.columns.table import Edit, Table, cast, factorize
from sensiflow.engine.routes.route import Change


@dataclass(frozen=True, eq=False)
class Pairs:
    columns: tuple[int, ...]
    values: tuple[Column, ...]
    rows: Positions
    picks: Positions
    chosen: Positions
    """One of each pair's cells, as a position in the flattened (draws, rows)."""
    cells: Positions
    """All the changed cells."""
    pairs: Positions
    """Which pair each of these cells is."""

    def by_row(self) -> "Pairs":
        order = np.argsort(self.rows, kind="stable")
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        rows, picks, chosen = self.rows[order], self.picks[order], self.chosen[order]
        return replace(self, rows=rows, picks=picks, chosen=chosen, pairs=place[self.pairs])

    def write(self, predicted: NDArray[Any], outputs: NDArray[Any]) -> None:
        """From (outputs, pairs) into the change's own contiguous (outputs, draws, rows)."""
        for plane, values in zip(outputs, predicted, strict=True):
            plane.ravel()[self.cells] = values[self.pairs]


def pairs_of(table: Table, rows: Positions, change: Change, among: NDArray[np.bool_] | None = None) -> Pairs:
    """`among`, shaped (draws, rows), leaves the other cells out."""
    own = tuple(table.column(column) for column in change.columns)
    if change.values is None:
        held = offered = _joint_codes(own)
    else:
        codes = _joint_codes([_joined(*pair) for pair in zip(own, change.values, strict=True)])
        held, offered = codes[: len(table)], codes[len(table) :]
    new = offered[change.picks]
    changed = new != held[rows]
    cells = np.flatnonzero(changed if among is None else changed & among)
    pairs, distinct = pd.factorize((new * len(rows) + np.arange(len(rows))).ravel()[cells])
    chosen = np.empty(len(distinct), np.intp)
    chosen[pairs] = cells
    picks = change.picks.ravel()[chosen]
    return Pairs(change.columns, change.values or own, rows[chosen % len(rows)], picks, chosen, cells, pairs)


def edits_of(
    columns: tuple[int, ...], values: tuple[Column, ...], picks: Positions, at: slice | Positions
) -> list[Edit]:
    return [Edit(column, at, pool[picks]) for column, pool in zip(columns, values, strict=True)]


def _joined(own: Column, offered: Column) -> Column:
    own = cast(own, offered.dtype)
    if isinstance(own, np.ndarray):
        return np.concatenate([own, offered])
    return pd.concat([pd.Series(own), pd.Series(offered)]).array


def _joint_codes(columns: Sequence[Column]) -> Positions:
    codes = factorize(columns[0])
    for column in columns[1:]:
        codes = factorize(codes * len(codes) + factorize(column))
    return codes
