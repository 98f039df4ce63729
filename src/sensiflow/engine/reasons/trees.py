"""A packed forest's exact reasons, in blocks of rows that fit the budget."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import binom

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.reasons import kernels
from sensiflow.engine.reasons.tables import Background
from sensiflow.engine.routes.route import Budget, Unsupported
from sensiflow.engine.routes.trees.forest import Forest
from sensiflow.engine.routes.trees.threads import each_in_threads

# Longer blocks share more patterns, and shorter ones stay in the processor's cache.
_MOST_BLOCK_ROWS = 4096
_LEAST_THREAD_ROWS = 256

Coded = Callable[[Positions], Floats]
"""Some of the table's rows as the forest reads them, shaped (its columns and one before them, rows)."""


def add_tree_reasons(
    forest: Forest,
    coded: Coded,
    feature_of: Positions,
    output: int,
    background: Background,
    budget: Budget,
    out: Floats,
) -> None:
    """For the sum of the leaves. `feature_of` is by the forest's column, and `out` is shaped (rows, features)."""
    nodes, values, sides = forest.trees
    depth = np.zeros(len(nodes), np.int32)
    kernels.depths(nodes, depth)
    levels = int(depth.max()) + 2
    bits = min(levels, out.shape[1])
    words = -(-bits // 64)
    sides = np.zeros(0, np.uint8) if sides is None else sides
    trees = nodes, values, sides, _roots_for(forest, output), np.concatenate([[0], feature_of])
    failing = np.arange(bits + 1)
    chances = 1 / binom(failing[:, np.newaxis] + failing, failing)

    workers = max(1, min(budget.workers, len(out) // _LEAST_THREAD_ROWS))
    row_bytes = levels * (28 + 8 * words) + 8 * (bits + out.shape[1] + len(feature_of)) + 100
    most = min(_MOST_BLOCK_ROWS, budget.room // (2 * workers * row_bytes))
    if most < 1:
        raise Unsupported("the trees' paths do not fit in the memory budget")

    def explain_block(rows: Positions) -> None:
        own, sums = _side(coded(rows), np.zeros(0), levels, words), np.zeros((out.shape[1], len(rows)))
        for some in _blocks(len(background.rows), most):
            usual = _side(coded(background.rows[some]), background.weight[some], levels, words)
            size = max(len(rows), len(some)) + 1
            path, hashed = np.empty((levels, 3), np.int64), np.empty(8 * size, np.int32)
            walk = path, np.empty(bits + 1, np.int64), hashed, np.empty(size, np.uint32)
            lines = np.empty(size), np.empty(size), np.empty(bits * size), np.empty(size, np.uint32)
            scratch = chances, np.empty(size, np.uint64), *lines
            kernels.share_out(trees, output, own, usual, walk, scratch, sums)
        out[rows] += sums.T

    each_in_threads(explain_block, _blocks(len(out), most, workers), workers)


def _blocks(count: int, most: int, least_blocks: int = 1) -> list[Positions]:
    return np.array_split(np.arange(count), max(-(-count // most), least_blocks))


def _roots_for(forest: Forest, output: int) -> Positions:
    """Of the trees that split, and that add to this output. A tree's last node is a leaf, which tells."""
    last = np.append(forest.roots[1:], len(forest.nodes)) - 1
    first_output = forest.nodes["threshold"][last]
    adds = (first_output <= output) & (output < first_output + forest.values.shape[1])
    return forest.roots[adds & (forest.nodes["column"][forest.roots] > 0)]


def _side(x: Floats, weight: Floats, levels: int, words: int) -> Any:
    """With room for one pattern more than there are rows, which is written before it is known to be needed."""
    rows = x.shape[1]
    side = kernels.Side(
        x=np.ascontiguousarray(x),
        weight=weight,
        members=np.empty((levels, rows + 1), np.uint32),
        keys=np.empty((levels, rows + 1), np.uint32),
        held=np.empty((levels, 2 * rows)),
        patterns=np.empty((levels, words, rows + 1), np.uint64),
        sizes=np.empty((levels, rows + 1), np.uint32),
        counts=np.empty((levels, 2), np.int64),
        renamed=np.empty(2 * rows, np.uint32),
        mass=np.empty(rows + 1),
        alive=np.empty(rows + 1, np.uint64),
    )
    side.members[0, :rows], side.keys[0], side.counts[0] = np.arange(rows), 0, rows
    return side
