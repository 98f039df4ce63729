"""The compiled loops for symmetric trees.

A changed column changes some statistics, and with them some bits of some trees' leaf numbers. Only those are
worked out again, for a few hundred cells at a time, so that each question is one vector loop.
"""

from typing import Any

import numpy as np

from sensiflow.engine.jit import called, compiled, u

CELLS = 512
EMPTY = np.uint64(2**64 - 1)
BORDERS, BUCKETS, MEAN_OF_CLASSES, MEAN = range(4)
"""The kinds of statistic. Later ones count how common a combination is."""
_MIXER = np.uint64(0x4906BA494954CB65)
_LOOKED_BACK = 8


@compiled
def rank(tables: Any, statistics: Any, borders: Any, first_rank: Any, ranks: Any) -> None:
    """For each statistic and bucket, how many of its borders it passes. In float32, as CatBoost has it.

    A table has `width` counts for each bucket but the last, which is for combinations that were not seen.
    """
    (shapes, counts, sums), (order, table_of, targets, terms), (edges, edge_ends) = (
        tables,
        statistics,
        borders,
    )
    for place in range(len(order)):
        at, buckets = order[place], first_rank[place + 1] - first_rank[place]
        shape, term = shapes[table_of[at]], terms[at]
        kind, width = shape[0], shape[1]
        for bucket in range(buckets):
            start, seen = shape[2] + bucket * width, bucket < buckets - 1
            counted, total = np.float32(0), 0 if kind <= MEAN else shape[3]
            if seen and kind <= BUCKETS:
                chosen = 0
                for each in range(width):
                    total += counts[start + each]
                    chosen += counts[start + each] * (
                        each > targets[at] if kind == BORDERS else each == targets[at]
                    )
                counted = np.float32(chosen)
            elif seen and kind <= MEAN:
                counted, total = sums[start], counts[start + 1]
            elif seen:
                counted = np.float32(counts[start])
            value = ((counted + term[0]) / (np.float32(total) + term[1]) + term[2]) * term[3]
            passed = 0
            for edge in range(edge_ends[at], edge_ends[at + 1]):
                passed += value > edges[u(edge)]
            ranks[first_rank[place] + bucket] = passed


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
def _look_up(lookups: Any, table: Any, codes: Any, found: Any, sought: Any, count: Any) -> None:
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
    # In rounds, since whether a key lies at its first place is a branch that no processor foresees.
    bucket, left, step = codes[ends[table + 1, 2] - 1], count, u(0)
    for cell in range(count):
        sought[cell] = cell
    while left:
        kept = np.int64(0)
        for each in range(left):
            at = u(sought[each])
            place = first + ((found[at] + step) & mask)
            bucket[at], sought[u(kept)] = buckets[place], at
            kept += (keys[place] != found[at]) & (keys[place] != EMPTY)
        left, step = kept, step + u(1)
    for slot in range(ends[table, 2], ends[table + 1, 2]):
        own, first = codes[slot], u(first_rank[slot])
        for cell in range(count):
            own[cell] = ranks[first + u(bucket[cell])]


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
            _look_up(lookups, table, codes, found, bits, count)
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
