"""The tree route's compiled loops.

Each tree's rows are sorted by leaf, so that a node owns a stretch of them. A feature then costs a visit to its
own nodes only. Where some of a row's draws go the other way, one walk takes them all down the other branch, and
parts only at another split on that feature. A thousand walks advance a step at a time without a branch, and
each asks for its next node and number a pass ahead, since waiting for memory is most of the cost.
"""

from typing import Any

import numpy as np

from sensiflow.engine.jit import called, compiled, inlined, u
from sensiflow.engine.routes.trees.lanes import LANES, above, add_where, fetch

VISIT = np.dtype([("node", "u4"), ("start", "u4"), ("firsts", "u2"), ("rows", "u2")], align=True)
"""A split that rows reach: their stretch, and how many of them go to its first child."""

# A walk is one integer: from the top, its node, its seed, its row, and a bit for each of its draws.
_ROW_AT, _SEED_AT, _NODE_AT = 8, 21, 32
_DRAW_BITS, _BELOW_NODE = 2**_ROW_AT - 1, 2**_NODE_AT - 1
MOST_ROWS = 2 ** (_SEED_AT - _ROW_AT)
SEEDS = 1024
_AHEAD = 6


@inlined
def _side(node: Any, number: Any, sides: Any) -> Any:
    if sides is not None and node.sign == 0:
        return np.int64(sides[u(node.threshold) + u(number)])
    return np.int64(number * node.sign > node.threshold)


@inlined
def _sides(node: Any, lanes: Any, at: Any, draws: Any, sides: Any) -> Any:
    if sides is not None and node.sign == 0:
        bits = np.int64(0)
        for lane in range(LANES):
            code = (
                lanes[u(at + lane)] if draws >> lane & 1 else np.float32(0)
            )  # the other lanes hold anything
            bits |= np.int64(sides[u(node.threshold) + u(code)]) << lane
        return bits
    return above(lanes, at, node.sign, node.threshold)


@compiled
def locate(trees: Any, roots: Any, x: Any, sums: Any, block: Any, columns: Any, stack: Any) -> Any:
    """Sort each tree's rows by leaf, and add up the leaves. Lists the visits, parents first, and counts them."""
    (nodes, values, sides), (low, rows, order, leaves, visits) = trees, block
    count = 0
    for tree in range(len(roots)):
        for row in range(rows):
            order[u(tree * rows + row)] = row
        stack[0, 0], stack[0, 1], stack[0, 2] = roots[tree], tree * rows, (tree + 1) * rows
        depth = 1
        while depth:
            depth -= 1
            at, start, stop = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            node = nodes[u(at)]
            child, column = np.int64(node.child), node.column
            if column == 0:
                for place in range(start, stop):
                    leaves[u(place)] = child
                continue
            fetch(nodes, child)
            middle = start
            for place in range(start, stop):
                row = order[u(place)]
                order[u(place)] = order[u(middle)]
                order[u(middle)] = row
                middle += 1 - _side(node, x[column, u(low + row)], sides)
            visit = visits[u(count)]
            visit.node, visit.start, visit.firsts, visit.rows = at, start, middle - start, stop - start
            columns[u(count)] = column
            count += 1
            stack[depth, 0], stack[depth, 1], stack[depth, 2] = child + 1, middle, stop
            depth += middle < stop
            stack[depth, 0], stack[depth, 1], stack[depth, 2] = child, start, middle
            depth += start < middle
        while node.column:
            node = nodes[node.child]
        for output in range(values.shape[1]):
            total = sums[int(node.threshold) + output]
            for place in range(tree * rows, (tree + 1) * rows):
                total[u(low + order[u(place)])] += values[leaves[u(place)], output]
    return count


@inlined
def _row(walk: Any) -> Any:
    return (walk >> _ROW_AT) & (MOST_ROWS - 1)


@inlined
def _descend(trees: Any, x: Any, low: Any, scratch: Any, count: Any) -> Any:
    """Move the walks on until each halts, at a leaf or at a split on a changed column."""
    (nodes, _, sides), (slots, _, _, _, walks, halted, _) = trees, scratch
    stopped = np.int64(0)
    while count:
        kept = np.int64(0)
        for each in range(count):
            walk = walks[u(each)]
            column = nodes[u(walk >> _NODE_AT)].column
            stops = np.int64(slots[column] >= 0)
            fetch(x, column * x.shape[1] + low + _row(walk))
            walks[u(kept)] = halted[u(stopped)] = walk
            kept, stopped = kept + 1 - stops, stopped + stops
        count = kept
        for each in range(count):
            walk = walks[u(each)]
            node = nodes[u(walk >> _NODE_AT)]
            child = node.child + _side(node, x[node.column, u(low + _row(walk))], sides)
            fetch(nodes, child)
            walks[u(each)] = child << _NODE_AT | walk & _BELOW_NODE
    return stopped


@called
def _finish(trees: Any, x: Any, low: Any, rows: Any, outputs: Any, scratch: Any, count: Any) -> None:
    """Take the walks down to their leaves, and add to `moves` what each changes."""
    (nodes, values, sides), (slots, lanes, moves, _, walks, halted, old_leaves) = trees, scratch
    width = values.shape[1]
    while count:
        ended = parted = np.int64(0)
        for each in range(_descend(trees, x, low, scratch, count)):
            walk = halted[u(each)]
            node = nodes[u(walk >> _NODE_AT)]
            ends, old = np.int64(node.column == 0), old_leaves[u((walk & _BELOW_NODE) >> _SEED_AT)]
            fetch(values, node.child * width * ends)
            fetch(values, old * width)
            walks[u(ended)] = halted[u(parted)] = walk
            ended, parted = ended + (ends & (node.child != old)), parted + 1 - ends
        for each in range(ended):
            walk = walks[u(each)]
            node, old = nodes[u(walk >> _NODE_AT)], old_leaves[u((walk & _BELOW_NODE) >> _SEED_AT)]
            at, new = _row(walk) * outputs + np.int64(node.threshold), node.child
            for output in range(width):
                add_where(moves, (at + output) * LANES, walk, values[new, output] - values[old, output])
        count = 0
        for each in range(parted):
            walk = halted[u(each)]
            node = nodes[u(walk >> _NODE_AT)]
            child = np.int64(node.child)
            fetch(nodes, child)
            second = _sides(node, lanes, (slots[node.column] * rows + _row(walk)) * LANES, walk, sides) & walk
            first = (child << _NODE_AT | walk & _BELOW_NODE) ^ second
            walks[u(count)] = first
            count += (first & _DRAW_BITS) != 0
            walks[u(count)] = (first & ~_DRAW_BITS) + (1 << _NODE_AT) + second
            count += second != 0


@called
def _visit(trees: Any, x: Any, block: Any, chosen: Any, draws: Any, outputs: Any, scratch: Any) -> None:
    """Start a walk for each row whose draws leave its path at one of the chosen visits."""
    (nodes, _, sides), (low, rows, order, leaves, visits) = trees, block
    slots, lanes, _, undecided, walks, _, old_leaves = scratch
    count = outer_stop = np.int64(0)
    for each in range(len(chosen)):
        # A feature's splits lie far apart in memory.
        fetch(visits, chosen[u(min(each + 2 * _AHEAD, len(chosen) - 1))])
        soon = visits[chosen[u(min(each + _AHEAD, len(chosen) - 1))]]
        fetch(nodes, soon.node)
        fetch(order, soon.start)
        fetch(leaves, soon.start)
        visit = visits[chosen[u(each)]]
        node, start = nodes[visit.node], np.int64(visit.start)
        middle, stop = start + visit.firsts, start + visit.rows
        # Within an earlier visit's stretch, only the draws that have kept to the row's path are still on it.
        fresh = ((1 << draws) - 1) * (start >= outer_stop)
        outer_stop = max(outer_stop, stop)
        at, child = slots[node.column] * rows, np.int64(node.child)
        fetch(nodes, child)
        for place in range(start, stop):
            row, own = np.int64(order[u(place)]), np.int64(place >= middle)
            on_path = undecided[u(row)] | fresh
            leaving = (_sides(node, lanes, (at + row) * LANES, on_path, sides) ^ -own) & on_path
            undecided[u(row)] = on_path ^ leaving
            walks[u(count)] = (child + 1 - own) << _NODE_AT | count << _SEED_AT | row << _ROW_AT | leaving
            old_leaves[u(count)] = leaves[u(place)]
            count += leaving != 0
            if count == SEEDS:
                _finish(trees, x, low, rows, outputs, scratch, count)
                count = np.int64(0)
    _finish(trees, x, low, rows, outputs, scratch, count)


@compiled
def perturb(trees: Any, x: Any, sums: Any, block: Any, changes: Any, out: Any, scratch: Any) -> None:
    """Write the block's sums of leaves under each change to `out`, shaped (changes, outputs, draws, rows).

    A change has its stretch of the `chosen` visits and of the `columns`, whose new numbers it picks from the
    pool's rows `sources`.
    """
    chosen, chosen_ends, columns, column_ends, pool, sources, picks = changes
    slots, lanes, moves, undecided, _, _, _ = scratch
    low, rows, outputs = block[0], block[1], len(sums)
    for change in range(len(out)):
        first, last = column_ends[change], column_ends[change + 1]
        for draw in range(0, len(picks), LANES):
            draws = min(LANES, len(picks) - draw)
            for slot in range(last - first):
                slots[columns[first + slot]], source = slot, u(sources[first + slot])
                for row in range(rows):
                    for lane in range(draws):
                        number = pool[source, u(picks[u(draw + lane), u(low + row)])]
                        lanes[u((slot * rows + row) * LANES + lane)] = number
            _visit(
                trees,
                x,
                block,
                chosen[chosen_ends[change] : chosen_ends[change + 1]],
                draws,
                outputs,
                scratch,
            )
            for row in range(rows):
                undecided[row], at = 0, u(low + row)
                for output in range(outputs):
                    before, start = sums[u(output), at], (row * outputs + output) * LANES
                    for lane in range(draws):
                        out[u(change), u(output), u(draw + lane), at] = before + moves[u(start + lane)]
                    for lane in range(LANES):
                        moves[u(start + lane)] = 0
        for slot in range(first, last):
            slots[columns[slot]] = -1
