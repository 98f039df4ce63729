"""The tree route's compiled loops.

Each tree's rows are sorted by leaf, so that a node owns a stretch of them. A feature then costs a visit to its
own nodes only. Where some of a row's draws go the other way, one walk takes them all down the other branch, and
parts only at another split on that feature. Many walks advance a step at a time without a branch, so the
processor overlaps their loads.

The loops allocate nothing, which halves the time to compile them. Indices are unsigned, which spares Numba's
test for negative ones.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numba import from_dtype, njit, types
from numba import uint64 as u

from sensiflow.engine.routes.lanes import LANES, above, add_where

NODE = np.dtype([("column", "u4"), ("child", "u4"), ("sign", "f4"), ("threshold", "f4")], align=True)
"""A row goes to `child + (number * sign > threshold)`. NaN fails every comparison, so the sign sets its side.
Sign 0 splits on categories, and `threshold` is then where the split's `sides` start.
Column 0 marks a leaf: `child` is its row of `values`, and `threshold` the first output that it adds to."""

VISIT = np.dtype([("node", "u4"), ("start", "u4"), ("firsts", "u2"), ("rows", "u2")], align=True)
"""A split that rows reach: their stretch, and how many of them go to its first child."""

# A walk is one integer: from the top, its node, its seed, its row, and a bit for each of its draws.
_ROW_AT, _SEED_AT, _NODE_AT = 8, 21, 32
_DRAW_BITS, _BELOW_NODE = 2**_ROW_AT - 1, 2**_NODE_AT - 1
MOST_ROWS = 2 ** (_SEED_AT - _ROW_AT)
SEEDS = 512


def _compiled(function: Callable[..., Any]) -> Any:
    kernel = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles
        kernel.enable_caching()
    return kernel


_helper = njit(error_model="numpy", no_cfunc_wrapper=True, no_cpython_wrapper=True, _nrt=False)


def is_cached() -> bool:
    folder, written = perturb.stats.cache_path, Path(__file__).stat().st_mtime
    return bool(folder) and any(
        at.stat().st_mtime >= written for at in Path(folder).glob("kernels.perturb*.nbi")
    )


@cache
def packer() -> Any:
    """`pack` for arrays of any layout, so that no kind of model compiles it again."""

    def given(kind: Any, dimensions: int = 1) -> Any:
        return types.Array(kind, dimensions, "A", readonly=True)

    whole, real = types.int64, types.float64
    trees = (*[given(whole)] * 5, given(real), given(types.uint8), given(real, 2))
    pack.compile((*trees, whole, whole, from_dtype(NODE)[::1], real[:, ::1], types.bool_[::1], whole[:, ::1]))
    pack.disable_compile()
    return pack


@_compiled
def pack(  # type: ignore[no-untyped-def]
    sizes, outputs, left, right, column, threshold, kind, value, root, leaf, nodes, values, used, stack
):
    """Lay trees out depth first with children side by side, from node `root` and value `leaf` on."""
    first = 0
    for tree in range(len(sizes)):
        stack[0, 0], stack[0, 1] = first, root
        depth, free, held = 1, root + 1, leaf
        while depth:
            depth -= 1
            at, node = u(stack[depth, 0]), nodes[u(stack[depth, 1])]
            if left[at] < 0:
                node.column, node.child, node.sign, node.threshold = 0, held, 1, outputs[tree]
                for output in range(value.shape[1]):
                    values[u(held), output] = value[at, output]
                held += 1
                continue
            # The float32 numbers that go left are those up to `edge`.
            edge = np.float32(threshold[at])
            lower = np.nextafter(edge, np.float32(-np.inf))
            edge = lower if edge > threshold[at] else edge
            flipped = int(kind[at] == 0)
            node.column, node.child = column[at] + 1, free
            node.sign = 0 if kind[at] == 2 else 1 - 2 * flipped
            node.threshold = -np.nextafter(edge, np.float32(np.inf)) if flipped else edge
            used[node.column] = True
            stack[depth, 0], stack[depth, 1] = first + right[at], free + 1 - flipped
            stack[depth + 1, 0], stack[depth + 1, 1] = first + left[at], free + flipped
            depth, free = depth + 2, free + 2
        first, root, leaf = first + sizes[tree], root + sizes[tree], leaf + (sizes[tree] + 1) // 2


@_helper
def _side(node, number, sides):  # type: ignore[no-untyped-def]
    if node.sign == 0:
        return np.int64(sides[u(node.threshold) + u(number)])
    return np.int64(number * node.sign > node.threshold)


@_helper
def _sides(node, lanes, at, draws, sides):  # type: ignore[no-untyped-def]
    if node.sign != 0:
        return above(lanes, at, node.sign, node.threshold)
    bits = 0
    for lane in range(LANES):
        code = lanes[u(at + lane)] if draws >> lane & 1 else np.float32(0)  # the other lanes hold anything
        bits |= np.int64(sides[u(node.threshold) + u(code)]) << lane
    return bits


@_compiled
def locate(  # type: ignore[no-untyped-def]
    nodes, values, sides, roots, x, low, rows, order, leaves, visits, columns, sums, stack
):
    """Sort each tree's rows by leaf, and add up the leaves. Lists the visits, parents first, and counts them."""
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


@_helper
def _finish(  # type: ignore[no-untyped-def]
    nodes, values, sides, x, low, rows, slots, lanes, moves, outputs, walks, halted, left_leaves, count
):
    """Take the walks down to their leaves, and add to `moves` what each changes."""
    while count:
        stopped = 0
        while count:
            kept = 0
            for each in range(count):
                walk = walks[u(each)]
                node = nodes[u(walk >> _NODE_AT)]
                stops = np.int64(slots[node.column] >= 0)
                side = _side(node, x[node.column, u(low + ((walk >> _ROW_AT) & (MOST_ROWS - 1)))], sides)
                walks[u(kept)] = (node.child + side) << _NODE_AT | walk & _BELOW_NODE
                halted[u(stopped)] = walk
                kept, stopped = kept + 1 - stops, stopped + stops
            count = kept
        ended = parted = 0
        for each in range(stopped):
            walk = halted[u(each)]
            ends = np.int64(nodes[u(walk >> _NODE_AT)].column == 0)
            walks[u(ended)] = halted[u(parted)] = walk
            ended, parted = ended + ends, parted + 1 - ends
        for each in range(ended):
            walk = walks[u(each)]
            node = nodes[u(walk >> _NODE_AT)]
            old = left_leaves[u((walk & _BELOW_NODE) >> _SEED_AT)]
            at = ((walk >> _ROW_AT) & (MOST_ROWS - 1)) * outputs + np.int64(node.threshold)
            for output in range(values.shape[1]):
                add_where(
                    moves, (at + output) * LANES, walk, values[node.child, output] - values[old, output]
                )
        for each in range(parted):
            walk = halted[u(each)]
            node = nodes[u(walk >> _NODE_AT)]
            at = slots[node.column] * rows + ((walk >> _ROW_AT) & (MOST_ROWS - 1))
            second = _sides(node, lanes, at * LANES, walk, sides) & walk
            first = (np.int64(node.child) << _NODE_AT | walk & _BELOW_NODE) ^ second
            walks[u(count)] = first
            count += (first & _DRAW_BITS) != 0
            walks[u(count)] = (first & ~_DRAW_BITS) + (1 << _NODE_AT) + second
            count += second != 0


@_compiled
def perturb(  # type: ignore[no-untyped-def]
    nodes, values, sides, x, sums, low, rows, order, leaves, visits,
    chosen, chosen_ends, columns, column_ends, pool, sources, picks, out,
    slots, lanes, moves, undecided, walks, halted, left_leaves,
):  # fmt: skip
    """Write the sums of leaves under each change to `out`, shaped (changes, outputs, draws, rows).

    A change has its stretch of `chosen` visits and of `columns`, whose new numbers it picks from the rows
    `sources` of `pool`. The last seven arrays are scratch space.
    """
    outputs = len(sums)
    for change in range(len(out)):
        first_column, last_column = column_ends[change], column_ends[change + 1]
        for draw in range(0, len(picks), LANES):
            draws = min(LANES, len(picks) - draw)
            for slot in range(last_column - first_column):
                slots[columns[first_column + slot]] = slot
                source = u(sources[first_column + slot])
                for lane in range(draws):
                    for row in range(rows):
                        number = pool[source, u(picks[u(draw + lane), u(low + row)])]
                        lanes[u((slot * rows + row) * LANES + lane)] = number
            count = outer_stop = np.int64(0)
            for each in range(chosen_ends[change], chosen_ends[change + 1] + 1):
                last = each == chosen_ends[change + 1]
                if last:
                    _finish(nodes, values, sides, x, low, rows, slots, lanes, moves, outputs, walks, halted, left_leaves, count)  # fmt: skip
                    break
                visit = visits[chosen[u(each)]]
                node, start = nodes[visit.node], np.int64(visit.start)
                middle, stop = start + visit.firsts, start + visit.rows
                # A draw that left the row's path at a split above is no longer on it here.
                fresh = (1 << draws) - 1 if start >= outer_stop else 0
                outer_stop = max(outer_stop, stop)
                at, child = slots[node.column] * rows, np.int64(node.child)
                for place in range(start, stop):
                    row, own = np.int64(order[u(place)]), np.int64(place >= middle)
                    on_path = undecided[u(row)] | fresh
                    leaving = (_sides(node, lanes, (at + row) * LANES, on_path, sides) ^ -own) & on_path
                    undecided[u(row)] = on_path ^ leaving
                    walks[u(count)] = (
                        (child + 1 - own) << _NODE_AT | count << _SEED_AT | row << _ROW_AT | leaving
                    )
                    left_leaves[u(count)] = leaves[u(place)]
                    count += leaving != 0
                    if count == SEEDS:
                        _finish(nodes, values, sides, x, low, rows, slots, lanes, moves, outputs, walks, halted, left_leaves, count)  # fmt: skip
                        count = np.int64(0)
            for output in range(outputs):
                for lane in range(draws):
                    target = out[change, output, draw + lane]
                    for row in range(rows):
                        moved = moves[u((row * outputs + output) * LANES + lane)]
                        target[u(low + row)] = sums[u(output), u(low + row)] + moved
            for at in range(len(moves)):
                moves[at] = 0
            for row in range(rows):
                undecided[row] = 0
        for at in range(first_column, last_column):
            slots[columns[at]] = -1
