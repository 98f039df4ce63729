"""Which columns stand in for each other, among numbers and categories, in straight lines or not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sensiflow import limits
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.table import Table, factorize

CLOSE = 0.7
"""The part of one column's variance that another must explain, as at a correlation of 0.84."""
MOST_COLUMNS = 5_000
_BINS = 16
# Fewer rows than these coincide by chance.
_FEWEST_ROWS = 5
_FEWEST_IN_ALL = 30


@dataclass(frozen=True, eq=False)
class Coded:
    """A column made comparable with any other."""

    bins: Positions
    """A quantile bin, or one of the commonest categories."""
    axes: Floats
    """Shaped (axes, rows) with a total variance of 1, or 0: the rank, or an indicator for each bin."""


def coded(table: Table, column: int, rows: Positions) -> Coded:
    most = int(np.clip(len(rows) // (2 * _FEWEST_ROWS), 2, _BINS))
    if table.kinds[column] == "category":
        codes = factorize(table.column(column)[rows])
        counts = np.bincount(codes)
        rest = min(most - 1, int(np.count_nonzero(counts >= _FEWEST_ROWS)))
        bins = np.minimum(np.argsort(np.argsort(-counts, kind="stable"))[codes], rest)
        return Coded(bins, standardized(np.arange(bins.max() + 1)[:, np.newaxis] == bins))
    _, level, counts = np.unique(table.numbers(column)[rows], return_inverse=True, return_counts=True)
    rank = ((np.cumsum(counts) - counts / 2) / len(rows))[level]
    return Coded(
        level if len(counts) <= most else (rank * most).astype(np.intp), standardized(rank[np.newaxis])
    )


def standardized(axes: np.ndarray) -> Floats:
    centred = axes - axes.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.square(centred).sum() / axes.shape[1])
    return (centred / spread if (axes != axes[:, :1]).any() else centred * 0).astype(np.float32)


def association(columns: Sequence[Coded]) -> Floats:
    """For each pair, the most that either's bins explain of the other's variance, less what chance would."""
    rows = len(columns[0].bins)
    axes = np.ascontiguousarray(np.concatenate([each.axes for each in columns]).T)
    starts = np.cumsum([0, *(len(each.axes) for each in columns[:-1])])
    explained = np.empty((len(columns), len(columns)), np.float32)
    telling = np.empty(len(columns), bool)
    for position, each in enumerate(columns):
        counts = np.bincount(each.bins)
        members = sparse.csc_array((np.ones(rows, np.float32), each.bins, np.arange(rows + 1)))
        between = (1 / np.maximum(counts, 1) / rows) @ np.square(members @ axes)
        freedom = max(rows - np.count_nonzero(counts), 1)
        explained[position] = 1 - (1 - np.add.reduceat(between, starts)) * (rows - 1) / freedom
        telling[position] = rows >= _FEWEST_IN_ALL and rows - counts.max() >= _FEWEST_ROWS
    return np.clip(np.maximum(explained, explained.T), 0, 1) * np.outer(telling, telling)


def clusters(strength: Floats) -> list[list[int]]:
    """Sets whose members are, on average, close to each other. Joining by the average stops long chains."""
    close = np.flatnonzero((np.triu(strength, 1) + np.tril(strength, -1) >= CLOSE).any(axis=1))
    members = [[int(position)] for position in close]
    link = strength[np.ix_(close, close)].astype(np.float64)
    np.fill_diagonal(link, -np.inf)
    while link.size and link.max() >= CLOSE:
        kept, gone = np.unravel_index(link.argmax(), link.shape)
        sizes = len(members[kept]), len(members[gone])
        link[kept] = link[:, kept] = np.average(link[[kept, gone]], axis=0, weights=sizes)
        link[gone] = link[:, gone] = -np.inf
        members[kept], members[gone] = members[kept] + members[gone], []
    return [sorted(each) for each in members if len(each) > 1]


def find_groups(table: Table, rows: Positions) -> list[list[int]]:
    """One-hot blocks, and clusters among the other columns."""
    limits.refuse_past(MOST_COLUMNS, len(table.names), "columns for groups='auto'")
    blocks = list(_one_hot_blocks(table))
    others = sorted(set(range(len(table.names))).difference(*blocks))
    found = clusters(association([coded(table, column, rows) for column in others])) if others else []
    return sorted([*blocks, *([others[position] for position in each] for each in found)])


def _one_hot_blocks(table: Table) -> Iterator[list[int]]:
    """Sets of flags that are never set together, where chance would often have set two."""
    numeric = [column for column, dtype in enumerate(table.dtypes) if dtype.kind in "iufb"]
    flags = {
        column: values > 0
        for some, slab in table.slabs(numeric)
        for column, values in zip(some, slab, strict=True)
        if ((values == 0) | (values == 1)).all() and not values.all()
    }
    if not flags:
        return
    columns = list(flags)
    matrix = sparse.csr_array(np.stack(list(flags.values())), dtype=np.int32)
    clash = (matrix @ matrix.T).toarray() > 0
    counts = matrix.sum(axis=1)
    free = np.ones(len(columns), bool)
    for first in np.flatnonzero(counts).tolist():
        if not free[first]:
            continue
        block, covered, expected = [first], counts[first], 0.0
        barred = ~free | clash[first]
        for other in range(first + 1, len(columns)):
            by_chance = counts[other] * covered / len(table)
            beside = columns[other] == columns[block[-1]] + 1
            if covered < len(table) and not barred[other] and (beside or by_chance >= _FEWEST_ROWS):
                block.append(other)
                covered, expected = covered + counts[other], expected + by_chance
                barred |= clash[other]
        if expected >= _FEWEST_ROWS or covered == len(table):
            free[block] = False
            yield [columns[position] for position in block]
