"""Which columns stand in for each other, among numbers and categories, in straight lines or not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sensiflow import limits
from sensiflow.engine import memory
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.table import Table, factorize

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

    bins: NDArray[np.uint8]
    """A quantile bin, or one of the commonest categories."""
    axes: Floats
    """Shaped (axes, rows) with a total variance of 1, or 0: the rank, or an indicator for each bin."""


def coded(table: Table, column: int, rows: Positions) -> Coded:
    if table.kinds[column] == "category":
        return _indicators(_category_bins(table, column, rows))
    most = _most_bins(rows)
    _, level, counts = np.unique(table.numbers(column)[rows], return_inverse=True, return_counts=True)
    rank = ((np.cumsum(counts) - counts / 2) / len(rows))[level]
    return Coded(
        (level if len(counts) <= most else rank * most).astype(np.uint8), standardized(rank[np.newaxis])
    )


def axis_counts(table: Table, columns: Sequence[int], rows: Positions) -> list[int]:
    return [
        int(_category_bins(table, column, rows).max()) + 1 if table.kinds[column] == "category" else 1
        for column in columns
    ]


def _most_bins(rows: Positions) -> int:
    return min(max(len(rows) // (2 * _FEWEST_ROWS), 2), _BINS)


def _category_bins(table: Table, column: int, rows: Positions) -> NDArray[np.uint8]:
    codes = factorize(table.column(column)[rows])
    counts = np.bincount(codes)
    rest = min(_most_bins(rows) - 1, int(np.count_nonzero(counts >= _FEWEST_ROWS)))
    return np.minimum(np.argsort(np.argsort(-counts, kind="stable")), rest).astype(np.uint8)[codes]


def _indicators(bins: NDArray[np.uint8]) -> Coded:
    return Coded(bins, standardized(np.arange(bins.max() + 1)[:, np.newaxis] == bins))


def standardized(axes: np.ndarray) -> Floats:
    centred = axes - axes.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.square(centred).sum() / axes.shape[1])
    return (centred / spread if (axes != axes[:, :1]).any() else centred * 0).astype(np.float32)


def association(table: Table, columns: Sequence[int], rows: Positions) -> Floats:
    """For each pair, the most that either's bins explain of the other's variance, less what chance would."""
    binned = {each: _category_bins(table, each, rows) for each in columns if table.kinds[each] == "category"}
    size = len(rows)
    ends = np.cumsum([int(binned[each].max()) + 1 if each in binned else 1 for each in columns])
    starts = np.concatenate([[0], ends[:-1]])
    axes, bins = np.empty((size, ends[-1]), np.float32), np.empty((len(columns), size), np.uint8)
    for position, column in enumerate(columns):
        each = _indicators(binned[column]) if column in binned else coded(table, column, rows)
        axes[:, starts[position] : ends[position]], bins[position] = each.axes.T, each.bins
    explained = np.empty((len(columns), len(columns)), np.float32)
    informative = np.empty(len(columns), bool)
    cells = np.ones(size, np.float32), np.zeros(size, np.intp), np.arange(size + 1)
    members = sparse.csc_array(cells, shape=(_BINS, size))
    for position, own in enumerate(bins):
        counts, members.indices[:] = np.bincount(own, minlength=_BINS), own
        between = (1 / np.maximum(counts, 1) / size) @ np.square(members @ axes)
        freedom = max(size - np.count_nonzero(counts), 1)
        explained[position] = 1 - (1 - np.add.reduceat(between, starts)) * (size - 1) / freedom
        informative[position] = size >= _FEWEST_IN_ALL and size - counts.max() >= _FEWEST_ROWS
    del axes
    strength = np.maximum(explained, explained.T)
    strength[~informative] = strength[:, ~informative] = 0
    return strength.clip(0, 1, out=strength)


def clusters(strength: Floats) -> list[list[int]]:
    """Sets whose members are, on average, close to each other. Joining by the average stops long chains."""
    close = np.flatnonzero(np.count_nonzero(strength >= CLOSE, axis=1) > (strength.diagonal() >= CLOSE))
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


def find_groups(table: Table, rows: Positions, memory_limit: str | int | None) -> list[list[int]]:
    """One-hot blocks, and clusters among the other columns."""
    limits.refuse_past(MOST_COLUMNS, len(table.names), "columns for groups='auto'")
    width = len(table.names)
    axes = sum(axis_counts(table, range(width), rows))
    needed = max(len(rows) * (4 * axes + width) + 4 * width**2, 16 * width**2, len(table) * width // 2)
    memory.require(needed, memory_limit, f"Finding groups among {width:,} columns", "name the groups")
    blocks = list(_one_hot_blocks(table))
    others = sorted(set(range(len(table.names))).difference(*blocks))
    found = clusters(association(table, others, rows)) if others else []
    return sorted([*blocks, *([others[position] for position in each] for each in found)])


def _one_hot_blocks(table: Table) -> Iterator[list[int]]:
    """Sets of flags that are never set together, where chance would often have set two."""
    numeric = [column for column, dtype in enumerate(table.dtypes) if dtype.kind in "iufb"]
    flags = {
        column: np.packbits(values > 0)
        for some, slab in table.slabs(numeric)
        for column, values in zip(some, slab, strict=True)
        if ((values == 0) | (values == 1)).all() and not values.all()
    }
    if not flags:
        return
    columns = list(flags)
    bits = np.stack(list(flags.values()))
    counts = np.bitwise_count(bits).sum(axis=1, dtype=np.intp)

    def clash(position: int) -> NDArray[np.bool_]:
        return (bits & bits[position]).any(axis=1)

    free = np.ones(len(columns), bool)
    for first in np.flatnonzero(counts).tolist():
        if not free[first]:
            continue
        block, covered, expected = [first], counts[first], 0.0
        barred = ~free | clash(first)
        for other in range(first + 1, len(columns)):
            by_chance = counts[other] * covered / len(table)
            beside = columns[other] == columns[block[-1]] + 1
            if covered < len(table) and not barred[other] and (beside or by_chance >= _FEWEST_ROWS):
                block.append(other)
                covered, expected = covered + counts[other], expected + by_chance
                barred |= clash(other)
        if expected >= _FEWEST_ROWS or covered == len(table):
            free[block] = False
            yield [columns[position] for position in block]
