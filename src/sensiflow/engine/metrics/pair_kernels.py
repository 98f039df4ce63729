"""Counts concordant pairs in n log n steps, with a binary indexed tree over the risks' ranks."""

from typing import Any

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.jit import compiled


@compiled
def ordered_pairs(
    rank: Positions, turn: Positions, failed: Any, weight: Floats, found: Floats, spare: Floats
) -> None:
    """Adds to each row the weight of those with which it is in the right order; half for a tie.

    `turn` ascends. `spare` is zeros, shaped (2, 2, rows + 1).
    """
    rows = len(rank)
    # Forwards, a row meets the failures before it. Backwards, a failure meets all that outlived it.
    for sweep in range(2):
        forwards, tree, level, entered = sweep == 0, spare[sweep, 0], spare[sweep, 1], 0
        for step in range(rows):
            row = step if forwards else rows - 1 - step
            while turn[other := entered if forwards else rows - 1 - entered] != turn[row]:
                entered += 1
                if failed[other] or not forwards:
                    level[rank[other]] += weight[other]
                    node = rows - rank[other] if forwards else rank[other] + 1
                    while node <= rows:
                        tree[node] += weight[other]
                        node += node & -node
            if forwards or failed[row]:
                found[row] += level[rank[row]] / 2
                node = rows - 1 - rank[row] if forwards else rank[row]
                while node:
                    found[row] += tree[node]
                    node -= node & -node
