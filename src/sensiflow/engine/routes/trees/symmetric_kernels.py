"""The compiled loops for symmetric trees.

A changed column changes some statistics, and with them some bits of some trees' leaf numbers. Only those are
worked out again, for a few hundred cells at a time, so that each question is one vector loop.
"""

from typing import Any

import numpy as np

from sensiflow.engine.routes.trees.catboost_file import EMPTY
from sensiflow.engine.routes.trees.jit import called, compiled, u

CELLS = 512
_MIXER = np.uint64(0x4906BA494954CB65)
_LOOKED_BACK = 8


@compiled
def distinct(x: Any, rows: Any, change: Any, picks: Any, cells: Any, cell_of: Any) -> Any:
    """List the (row, pick) pairs that differ from the table and from the row's last draws, and count them.

    `cell_of` gets each draw's place among them, or -1.
    """
    slots, pool, sources = change
    count = 0
    for at in range(len(rows)):
        row = u(rows[at])
        for draw in range(len(picks)):
            pick, gaps = u(picks[draw, at]), 0
            for each in range(len(slots)):
                gaps |= pool[u(sources[each]), pick] ^ x[u(slots[each]), row]
            cell = count if gaps else -1
            for earlier in range(max(0, draw - _LOOKED_BACK), draw):
                gaps = 0
                for each in range(len(slots)):
                    gaps |= pool[u(sources[each]), pick] ^ pool[u(sources[each]), u(picks[u(earlier), at])]
                cell = cell if gaps else cell_of[u(earlier), at]
            cells[0, u(count)], cells[1, u(count)], cell_of[draw, at] = row, pick, cell
            count += cell == count
    return count


@called
def _look_up(lookups: Any, table: Any, codes: Any, found: Any, count: Any) -> None:
    """Write the table's statistics to their slots."""
    ends, parts, keys, buckets, first_rank, ranks = lookups
    for cell in range(count):
        found[cell] = 0
    for part in range(ends[table, 0], ends[table + 1, 0]):
        own, low, high = codes[parts[part, 0]], parts[part, 1], parts[part, 2]
        if low > high:
            for cell in range(count):
                found[cell] = _MIXER * (found[cell] + _MIXER * u(np.int64(own[cell])))
        else:
            for cell in range(count):
                found[cell] = _MIXER * (found[cell] + _MIXER * u((own[cell] >= low) & (own[cell] <= high)))
    first, mask = u(ends[table, 1]), u(ends[table + 1, 1] - ends[table, 1] - 1)
    for cell in range(count):
        key = found[cell]
        at = key & mask
        while min(keys[first + at] ^ key, keys[first + at] ^ EMPTY):
            at = (at + u(1)) & mask
        found[cell] = buckets[first + at]
    for slot in range(ends[table, 2], ends[table + 1, 2]):
        own, first = codes[slot], u(first_rank[slot])
        for cell in range(count):
            own[cell] = ranks[first + found[cell]]


@compiled
def perturb(
    trees: Any,
    lookups: Any,
    x: Any,
    leaves: Any,
    reach: Any,
    change: Any,
    cells: Any,
    moves: Any,
    scratch: Any,
) -> None:
    """Add to `moves`, shaped (outputs, cells), what the change does to each cell's sums of leaves.

    A change of no columns settles `leaves` instead, and the moves are from the leaves that it held before.
    """
    (questions, tree_of, bit_of, first_leaf, values), (read, tables, splits) = trees, reach
    (slots, pool, sources), (codes, found, bits) = change, scratch
    for start in range(0, cells.shape[1], CELLS):
        count = min(CELLS, cells.shape[1] - start)
        rows, picks = cells[0][start:], cells[1][start:]
        for slot in read:
            own, given = codes[slot], x[slot]
            for cell in range(count):
                own[cell] = given[u(rows[cell])]
        for each in range(len(slots)):
            own, given = codes[slots[each]], pool[sources[each]]
            for cell in range(count):
                own[cell] = given[u(picks[cell])]
        for table in tables:
            _look_up(lookups, table, codes, found, count)
        asked = 0
        for at in range(len(splits)):
            split = splits[at]
            own, low, high = codes[questions[split, 0]], questions[split, 1], questions[split, 2]
            bit, kept, tree = np.int32(bit_of[split]), np.int32(asked), tree_of[split]
            for cell in range(count):
                bits[cell] = bits[cell] & kept | (bit if (own[cell] >= low) & (own[cell] <= high) else 0)
            asked |= bit_of[split]
            if at + 1 < len(splits) and tree_of[splits[at + 1]] == tree:
                continue
            held = leaves[tree]
            for output in range(len(values)):
                value, move = values[output][first_leaf[tree] :], moves[output][start:]
                for cell in range(count):
                    old = held[u(rows[cell])]
                    move[cell] += value[u(old & ~asked | bits[cell])] - value[old]
            if not len(slots):
                for cell in range(count):
                    held[u(rows[cell])] = bits[cell]
            asked = 0
