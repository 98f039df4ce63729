"""Counts concordant pairs in n log n steps, with a binary indexed tree over the risks' ranks."""

from contextlib import suppress
from typing import Any

import numba
import numpy as np

from sensiflow.engine.arrays import Floats, Positions


@numba.njit(nogil=True)
def ordered_pairs(rank: Positions, turn: Positions, failed: Any, weight: Floats) -> Floats:
    """For each row, the weight of those with which it is in the right order; half for a tie. `turn` ascends."""
    rows = len(rank)
    found = np.zeros(rows)
    # Forwards, a row meets the failures before it. Backwards, a failure meets all that outlived it.
    for forwards in (True, False):
        tree, level, entered = np.zeros(rows + 1), np.zeros(rows), 0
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
    return found


with suppress(RuntimeError):  # no folder is writable, so each process compiles
    ordered_pairs.enable_caching()  # type: ignore[attr-defined]
