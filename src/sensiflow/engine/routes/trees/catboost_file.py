"""CatBoost's trees out of its binary format, which Treelite does not read. Its JSON takes twenty times as long.

A tree asks one question at each depth, and the answers are the bits of a leaf's number. A question is about a
slot: a column, or a statistic (CatBoost's "CTR") that a hash table holds for a combination of columns.
The fields' numbers follow the schemas in CatBoost's `libs/model/flatbuffers`.
"""

from dataclasses import dataclass
from struct import iter_unpack, unpack_from
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.routes.route import Unsupported
from sensiflow.engine.routes.trees import symmetric_kernels as kernels
from sensiflow.engine.routes.trees.flat import Flat

_ENTRY = np.dtype([("key", "<u8"), ("bucket", "<u4")])
_HIGHEST = 2**31 - 1
_NAN_AS_TRUE = 2

Question = tuple[int, int, int]
"""Whether a slot's code lies from a lowest to a highest."""


class Symmetric(NamedTuple):
    questions: NDArray[np.int32]
    """A `Question` for each split, tree after tree."""
    tree: Positions
    bit: Positions
    """By split, its bit of the leaf's number."""
    first_leaf: Positions
    values: Floats
    """Shaped (outputs, leaves)."""


class Lookups(NamedTuple):
    """The hash tables, end to end."""

    ends: Positions
    """By table, where its `parts`, its `keys` and its statistics end, after a row of starts."""
    parts: NDArray[np.int32]
    """What a key is made of: the answers to questions, or the slot's own code where the range is empty."""
    keys: NDArray[np.uint64]
    buckets: NDArray[np.uint32]
    """Beside each key. An empty one has the bucket for combinations that training did not see."""
    first_rank: Positions
    """By slot, where its buckets start among the `ranks`."""
    ranks: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class CatBoostFile:
    """The first slots are the table's columns. A category's code is its hash, and a number's its rank."""

    trees: Symmetric
    lookups: Lookups
    borders: dict[int, Floats]
    """For each column of numbers."""
    high_nan: set[int]
    """The columns whose missing values pass every border."""
    categories: list[int]


def read_file(data: bytes, columns: int) -> CatBoostFile:
    size, start = _size(data, len(b"CBM1"))
    model = Flat(data, np.array([start])).table(1)
    if model.lengths(10).any():
        raise Unsupported("CatBoost's trees are not symmetric")
    numbers, one_hot, statistics = model.tables(5), model.tables(6), model.tables(7)
    numeric, categories = numbers.scalar(2, "<i4", -1), model.tables(4).scalar(1, "<i4", -1)
    if max([*numeric, *categories]) >= columns:
        raise Unsupported("the trees split on columns that the table lacks")
    borders = {
        at: np.frombuffer(each, "<f4") for at, each in zip(numeric.tolist(), numbers.raw(3, 4), strict=True)
    }
    lookups, slots = _lookups(statistics, _tables(data, start + size), borders, categories.tolist(), columns)

    matched, codes = (
        categories[one_hot.scalar(0, "<i4", -1)].repeat(one_hot.lengths(1)),
        one_hot.joined(1, "<i4"),
    )
    # Splits are numbered in this order.
    questions = [
        _above(numeric, numbers.lengths(3)),
        (matched, codes, codes),
        _above(slots, statistics.lengths(1)),
    ]
    high_nan = numeric[(numbers.scalar(0, "u1") > 0) & (numbers.scalar(5, "i1") == _NAN_AS_TRUE)]
    trees = _trees(model, np.hstack(questions, dtype=np.int32).T)
    return CatBoostFile(trees, lookups, borders, set(high_nan.tolist()), categories.tolist())


def _size(data: bytes, at: int) -> tuple[int, int]:
    """A size, and the place after it."""
    size = unpack_from("<I", data, at)[0]
    return (size, at + 4) if size < 2**32 - 1 else (unpack_from("<Q", data, at + 4)[0], at + 12)


def _ends(lengths: Positions) -> Positions:
    return np.concatenate([[0], np.cumsum(lengths)])


def _above(slots: Positions, borders: Positions) -> tuple[Positions, ...]:
    """A question for each of each slot's borders."""
    ranks = np.arange(borders.sum()) - _ends(borders)[:-1].repeat(borders)
    return slots.repeat(borders), ranks + 1, np.full(len(ranks), _HIGHEST)


def _trees(model: Flat, questions: NDArray[np.int32]) -> Symmetric:
    depths = model.joined(2, "<i4").astype(np.int64)
    tree = np.repeat(np.arange(len(depths)), depths)
    leaves = 2**depths
    values = model.joined(8, "<f8").reshape(leaves.sum(), -1).T
    return Symmetric(
        questions.take(model.joined(1, "<i4"), axis=0),
        tree,
        2 ** (np.arange(len(tree)) - _ends(depths)[tree]),
        _ends(leaves)[:-1],
        np.array(values, order="C"),
    )


def _bases(owners: Flat) -> list[tuple[bytes, bytes, bytes, int, int]]:
    """What hash tables are known by: their categories, borders and matches, their kind and their target."""
    bases = owners.table(0)
    parts, kinds, targets = bases.table(0), bases.scalar(1, "i1").tolist(), bases.scalar(2, "<i4").tolist()
    return list(zip(parts.raw(0, 4), parts.raw(1, 8), parts.raw(2, 8), kinds, targets, strict=True))


def _tables(data: bytes, at: int) -> Flat:
    count, at = _size(data, at) if at < len(data) else (0, at)
    pointers = np.empty(count, np.int64)
    for table in range(count):
        size, at = _size(data, at)
        pointers[table], at = at, at + size
    return Flat(data, pointers)


def _lookups(
    statistics: Flat, tables: Flat, borders: dict[int, Floats], categories: list[int], columns: int
) -> tuple[Lookups, Positions]:
    """With each statistic's slot. Those of one table lie side by side."""
    bases, numbers = _bases(tables), list(borders)
    parts: list[Question] = []
    part_ends = [0]
    for own_categories, own_borders, matches, _, _ in bases:
        parts += [(categories[at], 1, 0) for (at,) in iter_unpack("<i", own_categories)]
        for at, border in iter_unpack("<if", own_borders):
            parts.append((numbers[at], int(borders[numbers[at]].searchsorted(border)) + 1, _HIGHEST))
        parts += [(categories[at], code, code) for at, code in iter_unpack("<ii", matches)]
        part_ends.append(len(parts))
    known = {base: at for at, base in enumerate(bases)}
    table = np.array([known[base] for base in _bases(statistics.table(0))], np.int64)
    order = np.argsort(table, kind="stable")
    slot_ends = columns + _ends(np.bincount(table, minlength=len(tables)))

    unseen, first_rank, ranks = _ranks(statistics, tables, table, order)
    entries, sizes = np.frombuffer(b"".join(tables.raw(1, 1)), _ENTRY), tables.lengths(1) // _ENTRY.itemsize
    last = unseen.astype(np.uint32).repeat(sizes)
    lookups = Lookups(
        np.column_stack([part_ends, _ends(sizes), slot_ends]),
        np.array(parts, np.int32).reshape(-1, 3),
        entries["key"].copy(),
        np.where(entries["key"] == kernels.EMPTY, last, np.minimum(entries["bucket"], last)),
        np.concatenate([np.zeros(columns, np.int64), first_rank]),
        ranks,
    )
    return lookups, columns + np.argsort(order)


def _ranks(statistics: Flat, tables: Flat, table: Positions, order: Positions) -> tuple[NDArray[Any], ...]:
    """Each table's bucket for what training did not see, and the statistics' starts and ranks, in `order`."""
    kind = tables.table(0).scalar(1, "i1")
    width = np.where(kind <= kernels.BUCKETS, tables.scalar(4, "<i4"), np.where(kind <= kernels.MEAN, 2, 1))
    counts = tables.lengths(2) // 4
    unseen = counts // width
    first_rank = _ends(unseen[table[order]] + 1)
    ranks, formulas = np.empty(first_rank[-1], np.int32), statistics.table(0)
    terms = [formulas.scalar(field, "<f4", default) for field, default in ((2, 0), (3, 1), (4, 0), (5, 1))]
    counted = np.frombuffer(b"".join(tables.raw(2, 1)), "<i4")
    kernels.rank(
        (
            np.column_stack([kind, width, _ends(counts)[:-1], tables.scalar(3, "<i4")]),
            counted,
            counted.view("<f4"),
        ),
        (order, table, formulas.scalar(1, "<i4"), np.column_stack(terms)),
        (statistics.joined(1, "<f4"), _ends(statistics.lengths(1))),
        first_rank,
        ranks,
    )
    return unseen, first_rank, ranks
