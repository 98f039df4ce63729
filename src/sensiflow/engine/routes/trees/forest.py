"""Packed trees, and the index of which rows reach which split."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.routes.links import round_to_grid
from sensiflow.engine.routes.route import Unsupported
from sensiflow.engine.routes.trees import kernels, packing
from sensiflow.engine.routes.trees.importing import Ensemble
from sensiflow.engine.routes.trees.lanes import LANES, aligned
from sensiflow.engine.routes.trees.threads import each_in_threads

_BLOCK_BYTES = 4_000_000
_LEAST_BLOCK_ROWS = 256
_NODES_WORTH_THREADS = 200_000

packing.load_pack()


class Forest:
    """Its columns are those that some tree splits on, numbered from 1."""

    def __init__(self, ensemble: Ensemble, columns: int, workers: int) -> None:
        parts = ensemble.parts
        sizes = np.concatenate([part.sizes for part in parts])
        self.roots, leaves = (np.concatenate([[0], np.cumsum(each)]) for each in (sizes, (sizes + 1) // 2))
        self.nodes = np.zeros(self.roots[-1], packing.NODE)
        width = parts[0].value.shape[1]
        leaves += width + 1  # past the rows that pure leaves share
        self.values = np.zeros((leaves[-1], width))
        # Without sides, the loops are compiled without their test for a split on categories.
        self.trees = self.nodes, self.values, ensemble.sides if len(ensemble.sides) else None
        self.roots, self.outputs = self.roots[:-1], len(ensemble.link.offset)
        self.deepest = int(sizes.max()) // 2 + 2
        used = np.zeros(columns + 2, bool)
        firsts = list(accumulate((len(part.sizes) for part in parts), initial=0))

        def lay_out(at: int) -> None:
            places = self.roots[firsts[at]], leaves[firsts[at]]
            packing.pack(
                tuple(parts[at]),
                *places,
                self.nodes,
                self.values,
                used,
                np.empty((self.deepest, 2), np.int64),
            )

        each_in_threads(lay_out, range(len(parts)), workers if len(self.nodes) > _NODES_WORTH_THREADS else 1)
        if used[-1]:
            raise Unsupported("the trees split on columns that the table lacks")
        # On this grid every sum of leaves is exact. So cells that reach the same leaves tie, as in the model.
        round_to_grid(self.values, 4 * len(sizes) * max(self.values.max(), -self.values.min()), 51)
        self.columns = np.flatnonzero(used[1:])
        self.number = (np.cumsum(used) * used)[:-1]
        """By the table's column plus 1, the forest's column, or 0."""
        if len(self.columns) < columns:
            self.nodes["column"] = self.number[self.nodes["column"]]

    def block_rows(self, room: int) -> int:
        """As many as keep a block's numbers and sums in the processor's cache, and its index in the room."""
        cached = _BLOCK_BYTES // (4 * len(self.columns) + 8 * LANES * (self.outputs + 1))
        fits = room // (64 * len(self.roots) + 4 * LANES * len(self.columns) + 8 * LANES * self.outputs)
        return max(1, min(max(cached, _LEAST_BLOCK_ROWS), fits, kernels.MOST_ROWS, 2**31 // len(self.roots)))


@dataclass(frozen=True, eq=False)
class _Block:
    order: NDArray[np.uint16]
    leaves: NDArray[np.uint32]
    visits: NDArray[Any]
    by_column: NDArray[np.uint32]
    ends: list[int]

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in (self.order, self.leaves, self.visits, self.by_column))

    def visits_to(self, columns: Sequence[int]) -> NDArray[np.uint32]:
        """Parents first."""
        each = [self.by_column[self.ends[column] : self.ends[column + 1]] for column in columns]
        return each[0] if len(each) == 1 else np.sort(np.concatenate([self.by_column[:0], *each]))


class Index:
    """In blocks of rows, so that time grows with the rows and no faster. Blocks past the room are made anew."""

    def __init__(self, forest: Forest, x: Floats, room: int, workers: int, threads: int = 1) -> None:
        self.forest, self.x = forest, x
        rows = x.shape[1]
        self.block_rows = forest.block_rows(room // (2 * workers))
        count = max(-(-rows // self.block_rows), min(threads, rows // _LEAST_BLOCK_ROWS))
        self.spans = [(rows * at // count, rows * (at + 1) // count) for at in range(count)]
        self.sums = np.zeros((forest.outputs, rows))
        held: list[int] = []

        def kept(span: tuple[int, int]) -> _Block | None:
            block = self._locate(*span, self.sums)
            held.append(block.nbytes)
            return block if sum(held) <= room // 2 else None

        self.blocks = each_in_threads(kept, self.spans, threads)

    def _locate(self, low: int, high: int, sums: Floats) -> _Block:
        forest, rows = self.forest, high - low
        order = np.empty(len(forest.roots) * rows, np.uint16)
        leaves = np.empty(len(order), np.uint32)
        visits = np.empty(len(forest.nodes) // 2 + 1, kernels.VISIT)
        columns = np.empty(len(visits), np.uint32)
        stack = np.empty((forest.deepest, 3), np.int64)
        block = low, rows, order, leaves, visits
        count = kernels.locate(forest.trees, forest.roots, self.x, sums, block, columns, stack)
        visits.resize(count, refcheck=False)
        columns = columns[:count].astype(np.min_scalar_type(len(self.x)))  # short integers get a radix sort
        ends = [0, *np.cumsum(np.bincount(columns, minlength=len(self.x))).tolist()]
        return _Block(order, leaves, visits, np.argsort(columns, kind="stable").astype(np.uint32), ends)

    def perturb(
        self,
        features: Sequence[Sequence[int]],
        pool: Floats,
        sources: Positions,
        picks: Positions,
        out: Floats,
    ) -> None:
        """Each of the features' columns in turn picks its new numbers from the next of the pool's `sources`."""
        forest = self.forest
        columns = np.array([column for feature in features for column in feature], np.int64)
        column_ends = np.array([0, *accumulate(map(len, features))])
        rows = max(high - low for low, high in self.spans)
        slots = np.full(len(self.x), -1, np.int32)
        slots[0] = 0  # a walk halts at a leaf as at a changed column
        scratch = (
            slots,
            aligned(max(map(len, features)) * rows * LANES, np.float32),
            aligned(rows * forest.outputs * LANES, np.float64),
            np.zeros(rows, np.uint8),
            *np.empty((2, (kernels.SEEDS + 1) * LANES), np.int64),
            np.empty(kernels.SEEDS, np.uint32),
        )
        picks = np.require(picks, np.int64, ("C", "W"))
        for (low, high), block in zip(self.spans, self.blocks, strict=True):
            block = block or self._locate(low, high, np.zeros(self.sums.shape))
            chosen = [block.visits_to(feature) for feature in features]
            chosen_ends = np.array([0, *accumulate(map(len, chosen))])
            changes = np.concatenate(chosen), chosen_ends, columns, column_ends, pool, sources, picks
            located = low, high - low, block.order, block.leaves, block.visits
            kernels.perturb(forest.trees, self.x, self.sums, located, changes, out, scratch)
