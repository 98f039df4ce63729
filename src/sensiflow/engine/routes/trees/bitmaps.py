"""The index for small trees: a bit for each row and each distinct question that the splits ask."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.routes.trees import bitmap_kernels as kernels
from sensiflow.engine.routes.trees.bitmap_kernels import BYTES, ROWS, SLOT
from sensiflow.engine.routes.trees.forest import Forest
from sensiflow.engine.routes.trees.lanes import LANES, aligned

# Working out a tree takes time by its splits, and walking it by its depth.
MOST_SPLITS_A_TREE = 40


class Questions:
    """A forest's splits, and the distinct questions among them, each by column."""

    def __init__(self, forest: Forest) -> None:
        nodes, self.forest = forest.nodes, forest
        splits = np.flatnonzero(nodes["column"])
        asked = nodes.take(splits)
        keys = (2 * asked["column"].astype(np.int64) + (asked["sign"] < 0)) << 32 | asked["threshold"].view(
            "u4"
        )
        distinct, question = np.unique(keys, return_inverse=True)
        self.distinct = np.empty(len(distinct), nodes.dtype)
        self.distinct[question] = asked
        places = np.zeros(len(nodes), kernels.PLACE)
        places["question"][splits] = question
        kernels.place(nodes, places)
        self.trees, self.slots = (nodes, forest.values, places), int(places["slot"].max()) + 1

        def ends(records: NDArray[Any]) -> Positions:
            return np.cumsum(np.bincount(records["column"] + 1, minlength=len(forest.columns) + 2))

        output = nodes["threshold"][places["last"][splits]].astype(np.int64)
        order = np.argsort(question * forest.outputs + output)
        self.by_column = self.distinct, ends(self.distinct), splits[order], ends(asked)

    def bytes_for(self, rows: int, workers: int) -> int:
        scratch = len(self.distinct) * (LANES * BYTES + 8) + 8 * SLOT * (
            self.slots + LANES * self.forest.outputs
        )
        return (rows + ROWS) * (len(self.distinct) // 8 + 8 * self.forest.outputs) + workers * scratch


def questions_of(forest: Forest, rows: int, room: int, workers: int) -> Questions | None:
    """None unless the trees are small, split on numbers only, and have bitmaps that fit the room."""
    nodes, values, sides = forest.trees
    large = len(nodes) > (2 * MOST_SPLITS_A_TREE + 1) * len(forest.roots)
    if large or sides is not None or values.shape[1] > 1 or 4 * nodes.nbytes > room:
        return None
    questions = Questions(forest)
    return questions if 4 * nodes.nbytes + questions.bytes_for(rows, workers) <= room else None


class Bitmaps:
    def __init__(self, questions: Questions, x: Floats) -> None:
        forest, rows = questions.forest, x.shape[1]
        self.questions, self.x, self.block_rows = questions, x, ROWS
        blocks = -(-rows // ROWS)
        self._bits = aligned(blocks * len(questions.distinct) * BYTES, np.uint8).reshape(blocks, -1)
        self._sums = np.zeros((forest.outputs, blocks * ROWS))
        scratch = aligned(ROWS, np.float32), aligned(questions.slots * SLOT, np.float64)
        kernels.locate(questions.trees, forest.roots, questions.distinct, x, self._bits, self._sums, scratch)
        self.sums = self._sums[:, :rows]

    def perturb(
        self,
        features: Sequence[Sequence[int]],
        pool: Floats,
        sources: Positions,
        picks: Positions,
        out: Floats,
    ) -> None:
        """As `Index.perturb`."""
        questions = self.questions
        columns = np.array([column for feature in features for column in feature], np.int64)
        column_ends = np.array([0, *accumulate(map(len, features))])
        asked = np.cumsum([0, *np.diff(questions.by_column[1])[columns].tolist()])
        scratch = (
            np.full(len(questions.distinct), -1),
            aligned(LANES * ROWS, np.float32),
            aligned(questions.slots * SLOT, np.float64),
            aligned(len(self.sums) * LANES * SLOT, np.float64),
            _with_words(aligned(np.diff(asked[column_ends]).max() * LANES * BYTES, np.uint8)),
            _with_words(aligned(BYTES, np.uint8)),
        )
        changes = columns, column_ends, pool, sources, np.require(picks, np.int64, ("C", "W"))
        bitmaps = _with_words(self._bits)
        kernels.perturb(questions.trees, questions.by_column, bitmaps, self._sums, changes, out, scratch)


def _with_words(bits: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    return bits, bits.view(np.int64)
