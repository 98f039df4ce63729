"""CatBoost's trees out of its binary format, which Treelite does not read. Its JSON takes twenty times as long.

A tree asks one question at each depth, and the answers are the bits of a leaf's number. A question is about a
slot: a column, or a statistic (CatBoost's "CTR") that a hash table holds for a combination of columns.
The fields' numbers follow the schemas in CatBoost's `libs/model/flatbuffers`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from struct import iter_unpack, unpack_from
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.routes.route import Unsupported
from sensiflow.engine.routes.trees.flat import Flat

EMPTY = np.uint64(2**64 - 1)
_ENTRY = np.dtype([("key", "<u8"), ("bucket", "<u4")])
_HIGHEST = 2**31 - 1
_BORDERS, _BUCKETS, _MEAN_OF_CLASSES, _MEAN = range(4)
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
    model = Flat(data, start).table(1)
    if model.raw(10, 4):
        raise Unsupported("CatBoost's trees are not symmetric")
    numbers = {each.scalar(2, "<i", -1): each for each in model.tables(5)}
    borders = {column: each.array(3, "<f4") for column, each in numbers.items()}
    categories = [each.scalar(1, "<i", -1) for each in model.tables(4)]
    if max([*numbers, *categories]) >= columns:
        raise Unsupported("the trees split on columns that the table lacks")
    statistics = [(_base(each.table(0).table(0)), each) for each in model.tables(7)]
    lookups, slots = _lookups(statistics, dict(_tables(data, start + size)), borders, categories, columns)

    # Splits are numbered in this order.
    questions = [question for column, each in borders.items() for question in _above(column, len(each))]
    for each in model.tables(6):
        column = categories[each.scalar(0, "<i", -1)]
        questions += [(column, code, code) for code in each.array(1, "<i4").tolist()]
    for slot, (_, each) in zip(slots, statistics, strict=True):
        questions += _above(slot, len(each.array(1, "<f4")))
    high_nan = {
        at for at, each in numbers.items() if each.scalar(0, "?") and each.scalar(5, "b") == _NAN_AS_TRUE
    }
    return CatBoostFile(_trees(model, questions), lookups, borders, high_nan, categories)


def _size(data: bytes, at: int) -> tuple[int, int]:
    """A size, and the place after it."""
    size = unpack_from("<I", data, at)[0]
    return (size, at + 4) if size < 2**32 - 1 else (unpack_from("<Q", data, at + 4)[0], at + 12)


def _above(slot: int, borders: int) -> list[Question]:
    return [(slot, rank + 1, _HIGHEST) for rank in range(borders)]


def _trees(model: Flat, questions: list[Question]) -> Symmetric:
    depths = model.array(2, "<i4").astype(np.int64)
    tree = np.repeat(np.arange(len(depths)), depths)
    leaves = 2**depths
    values = model.array(8, "<f8").reshape(leaves.sum(), -1).T
    return Symmetric(
        np.array(questions, np.int32).reshape(-1, 3)[model.array(1, "<i4")],
        tree,
        2 ** (np.arange(len(tree)) - (np.cumsum(depths) - depths)[tree]),
        np.cumsum(leaves) - leaves,
        np.array(values, order="C"),
    )


class _Base(NamedTuple):
    """What a hash table is known by."""

    categories: bytes
    borders: bytes
    matches: bytes
    kind: int
    target: int


def _base(base: Flat) -> _Base:
    parts = base.table(0)
    return _Base(parts.raw(0, 4), parts.raw(1, 8), parts.raw(2, 8), base.scalar(1, "b"), base.scalar(2, "<i"))


def _tables(data: bytes, at: int) -> Iterator[tuple[_Base, Flat]]:
    count, at = _size(data, at) if at < len(data) else (0, at)
    for _ in range(count):
        size, at = _size(data, at)
        table = Flat(data, at)
        yield _base(table.table(0)), table
        at += size


def _lookups(
    statistics: list[tuple[_Base, Flat]],
    tables: dict[_Base, Flat],
    borders: dict[int, Floats],
    categories: list[int],
    columns: int,
) -> tuple[Lookups, list[int]]:
    """With each statistic's slot. Those of one table lie side by side."""
    readers: dict[_Base, list[int]] = {}
    for at, (base, _) in enumerate(statistics):
        readers.setdefault(base, []).append(at)
    numbers, slots = list(borders), [0] * len(statistics)
    parts: list[Question] = []
    ranks: list[Positions] = []
    entries, unseen, ends = [], [], [(0, 0, columns)]
    for base, members in readers.items():
        parts += [(categories[at], 1, 0) for (at,) in iter_unpack("<i", base.categories)]
        for at, border in iter_unpack("<if", base.borders):
            parts.append((numbers[at], int(borders[numbers[at]].searchsorted(border)) + 1, _HIGHEST))
        parts += [(categories[at], code, code) for at, code in iter_unpack("<ii", base.matches)]
        counts = _counts(base.kind, tables[base])
        for at in members:
            slots[at] = columns + len(ranks)
            ranks.append(_ranks(base.kind, statistics[at][1], *counts))
        entries.append(tables[base].raw(1, 1))
        unseen.append(len(ranks[-1]) - 1)
        ends.append((len(parts), ends[-1][1] + len(entries[-1]) // _ENTRY.itemsize, columns + len(ranks)))
    joined, bounds = np.frombuffer(b"".join(entries), _ENTRY), np.array(ends, np.int64)
    last = np.repeat(np.array(unseen, np.uint32), np.diff(bounds[:, 1]))
    lookups = Lookups(
        bounds,
        np.array(parts, np.int32).reshape(-1, 3),
        joined["key"].copy(),
        np.where(joined["key"] == EMPTY, last, np.minimum(joined["bucket"], last)),
        np.array([0] * columns + list(accumulate(map(len, ranks), initial=0)), np.int64),
        np.concatenate([np.zeros(0, np.int32), *ranks], dtype=np.int32),
    )
    return lookups, slots


def _counts(kind: int, table: Flat) -> tuple[NDArray[Any], NDArray[Any]]:
    """What was counted for each bucket and out of how many, and then for combinations that were not seen."""

    def columns(width: int) -> NDArray[np.int32]:
        return np.frombuffer(table.raw(2, 1) + bytes(4 * width), "<i4").reshape(-1, width).T

    if kind in (_BORDERS, _BUCKETS):
        by_class = columns(table.scalar(4, "<i"))
        return by_class, sum(by_class[1:], by_class[0])
    if kind in (_MEAN_OF_CLASSES, _MEAN):
        sums, totals = columns(2)
        return sums.view("<f4"), totals
    return columns(1)[0], np.array(table.scalar(3, "<i"))


def _ranks(kind: int, statistic: Flat, counts: NDArray[Any], totals: NDArray[Any]) -> Positions:
    """For each bucket, how many of the statistic's borders it passes. In float32, as CatBoost has it."""
    formula = statistic.table(0)
    target = formula.scalar(1, "<i")
    if kind == _BORDERS:
        counts = totals - sum(counts[1 : target + 1], counts[0])
    elif kind == _BUCKETS:
        counts = counts[target]
    value = counts.astype(np.float32) + formula.scalar(2, "<f")
    value /= totals.astype(np.float32) + formula.scalar(3, "<f", 1)
    value += formula.scalar(4, "<f")
    value *= formula.scalar(5, "<f", 1)
    return statistic.array(1, "<f4").searchsorted(value)
