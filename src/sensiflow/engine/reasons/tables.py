"""The rows and the background as one table, so that a cell of either can stand in the other."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sensiflow.data.dataset import Dataset
from sensiflow.engine import memory
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.design import at_fractions
from sensiflow.engine.columns.table import Table
from sensiflow.errors import InputError, listed
from sensiflow.options.explaining import ExplainOptions

_CANDIDATES = 2000
_DRAW_CANDIDATES, _DRAW_BACKGROUND = range(2)


@dataclass(frozen=True, eq=False)
class Background:
    rows: Positions
    """In the joined table."""
    weight: Floats
    """It adds up to 1."""


@dataclass(frozen=True, eq=False)
class Joined:
    table: Table
    """The rows to explain, and then the candidates for the background."""
    explained: int
    weight: Floats
    """By candidate."""

    def background(self, predictions: Floats, options: ExplainOptions) -> Background:
        """Evenly spaced by prediction, so that a few rows have nearly the mean prediction of them all."""
        rows, weight = np.arange(self.explained, len(self.table)), self.weight
        if (most := options.background_rows) and len(rows) > most:
            order = np.argsort(predictions[rows], kind="stable")
            chosen, weight = _spaced(weight[order], most, [options.seed, _DRAW_BACKGROUND])
            rows = rows[order[chosen]]
        return Background(rows, weight / weight.sum())


def join(rows: Dataset, background: Dataset, options: ExplainOptions) -> Joined:
    weight = np.ones(background.X.shape[0])
    for factor in (background.weight, background.stands_for):
        weight = weight if factor is None else weight * factor
    kept = np.flatnonzero(weight)
    weight = weight[kept]
    if options.background_rows and len(kept) > (most := max(_CANDIDATES, options.background_rows)):
        order = np.random.default_rng([options.seed, _DRAW_CANDIDATES]).permutation(len(kept))
        chosen, weight = _spaced(weight[order], most, [options.seed, _DRAW_CANDIDATES, 1])
        kept = kept[order[chosen]]
    count = rows.X.shape[0]
    # The joined table, the values and their errors, and the rows that the result holds.
    cells = (4 * count + len(kept) * (not sparse.issparse(background.X))) * len(background.names)
    memory.require(8 * cells, options.memory, f"Explaining {count:,} rows", "explain fewer at a time")
    candidates = background.X
    if len(kept) < candidates.shape[0] or (np.diff(kept) < 0).any():
        candidates = Table(candidates, background.names).build(kept)
    return Joined(Table(_stacked(_aligned(rows, background), candidates), background.names), count, weight)


def _spaced(weight: Floats, count: int, seed: list[int]) -> tuple[Positions, Floats]:
    """Equal steps through the weights from a random start. A row that is met twice counts twice."""
    fractions = (np.arange(count) + np.random.default_rng(seed).random()) / count
    chosen, times = np.unique(at_fractions(weight, fractions), return_counts=True)
    return chosen, times.astype(np.float64)


def _aligned(rows: Dataset, background: Dataset) -> Any:
    """A model that does not know its columns has not put those of both tables in one order."""
    if rows.names == background.names:
        return rows.X
    if isinstance(rows.X, pd.DataFrame) and isinstance(background.X, pd.DataFrame):
        if odd := sorted(set(rows.names) ^ set(background.names)):
            raise InputError(
                f"Only one of the rows and the background has {listed(odd)}. Give both the same columns."
            )
    elif len(rows.names) != len(background.names):
        raise InputError(
            f"The rows have {len(rows.names):,} columns, and the background {len(background.names):,}. "
            "Give both the same columns."
        )
    if set(rows.names) != set(background.names):
        return rows.X
    order = pd.Index(rows.names).get_indexer(pd.Index(background.names))
    return rows.X.iloc[:, order] if isinstance(rows.X, pd.DataFrame) else rows.X[:, order]


def _stacked(rows: Any, background: Any) -> Any:
    """In the background's type, which a single row is too short to show."""
    if sparse.issparse(background):
        return sparse.vstack([type(background)(rows), background], format="csr")
    rows = rows.toarray() if sparse.issparse(rows) else rows
    if not isinstance(background, pd.DataFrame):
        return np.concatenate([np.asarray(rows), background])
    # Readers give a block for each column. A copy has one for each type, which speeds up every later step.
    rows, background = (
        (rows.copy() if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows)),
        background.copy(),
    )
    rows.columns = background.columns
    for at, (own, usual) in enumerate(zip(rows.dtypes, background.dtypes, strict=True)):
        if own == usual:
            continue
        column = rows.iloc[:, at]
        if isinstance(usual, pd.CategoricalDtype):
            new = pd.Index(column.dropna().unique().tolist()).difference(usual.categories)
            wider = background.iloc[:, at].cat.add_categories(new)
            background.isetitem(at, wider.array)
            rows.isetitem(at, column.astype(object).astype(wider.dtype).array)
        elif column.isna().all():
            rows.isetitem(at, background.iloc[:0, at].reset_index(drop=True).reindex(range(len(rows))).array)
        elif own.kind == "f" and usual.kind in "iu" and (column % 1 == 0).all():
            rows.isetitem(at, column.astype(np.int64).array)  # A row that is taken as a series has one type.
        elif own == np.dtype(object):
            rows.isetitem(at, column.infer_objects().array)
    return pd.concat([rows, background])
