"""The compiled loops of the route for nearest neighbours."""

from typing import Any

import numpy as np

from sensiflow.engine.jit import compiled, inlined, u

GROUP = 32
"""So many points in a row are passed over together, if none of them can be near enough."""
_SORTED_TURNS = 4


@inlined
def _outside(value: float, low: float, high: float, squared: bool) -> float:
    """What one column adds to the distance from a group's box."""
    gap = max(low - value, value - high, 0.0)
    return gap * gap if squared else gap


@compiled
def bound_groups(rows: Any, distances: Any, ends: Any, squared: bool, least: Any) -> None:
    """Into `least`, shaped (2, rows, groups): the distance to a group's nearest point, and to its box."""
    for row in range(len(rows)):
        for group in range(least.shape[2]):
            low = np.inf
            for point in range(group * GROUP, min(group * GROUP + GROUP, distances.shape[1])):
                low = min(low, distances[row, u(point)])
            least[0, row, group], least[1, row, group] = low, 0
        for column in range(rows.shape[1]):
            value = rows[row, column]
            for group in range(least.shape[2]):
                least[1, row, group] += _outside(
                    value, ends[0, column, group], ends[1, column, group], squared
                )


@inlined
def _rise(old: float, new: float, point: float, squared: bool) -> float:
    """How much one column adds to a distance. It is monotonic in `point`, so a group's least is at an end."""
    return (new - old) * (new + old - 2 * point) if squared else abs(new - point) - abs(old - point)


@inlined
def _keep(distance: float, point: int, cell: int, nearest: Any, found: Any) -> None:
    """Into the ascending list, without a branch, which would be mispredicted."""
    for at in range(nearest.shape[1]):
        held, index = nearest[cell, at], found[cell, at]
        swaps = distance < held
        nearest[cell, at], found[cell, at] = min(distance, held), index + swaps * (point - index)
        distance, point = max(distance, held), point + swaps * (index - point)


@inlined
def _lowest(bounds: Any, waiting: Any, count: int) -> int:
    best, low = 0, np.inf
    for at in range(count):
        if bounds[u(waiting[at])] < low:
            best, low = at, bounds[u(waiting[at])]
    return best


@inlined
def _sift(bounds: Any, waiting: Any, count: int, limit: float) -> int:
    """Keep the waiting groups whose bound is under the limit, without a branch. Gives their number."""
    kept = 0
    for at in range(count):
        group = waiting[at]
        waiting[u(kept)] = group
        kept += bounds[u(group)] < limit
    return kept


@compiled
def perturb(
    distances: Any,
    least: Any,
    points: Any,
    ends: Any,
    squared: bool,
    rows: Any,
    columns: Any,
    old: Any,
    new: Any,
    bounds: Any,
    boxes: Any,
    waiting: Any,
    moved: Any,
    hits: Any,
    nearest: Any,
    found: Any,
) -> None:
    """Each cell's `nearest` distances, ascending, and the points `found` there.

    `bounds`, `boxes`, `waiting`, `moved` and `hits` are scratch.
    """
    groups, last = len(bounds), nearest.shape[1] - 1
    for cell in range(len(rows)):
        row = u(rows[cell])
        for group in range(groups):
            bounds[group], boxes[group] = least[0, row, group], least[1, row, group]
        for at in range(len(columns)):
            column, was, now = u(columns[at]), old[cell, at], new[cell, at]
            if was != now:
                # A rising value comes nearest to the group's highest point.
                end = u(now > was)
                for group in range(groups):
                    bounds[group] += _rise(was, now, ends[end, column, group], squared)
                for group in range(groups):
                    low, high = ends[0, column, group], ends[1, column, group]
                    boxes[group] += _outside(now, low, high, squared) - _outside(was, low, high, squared)
        for group in range(groups):
            bounds[group], waiting[group] = max(bounds[group], boxes[group]), group
        for at in range(last + 1):
            nearest[cell, at], found[cell, at] = np.inf, 0

        # The likeliest groups first, whose points then rule out most others.
        farthest, left, turn = np.inf, groups, 0
        while left:
            if turn < _SORTED_TURNS:
                best = u(_lowest(bounds, waiting, left))
                waiting[best], waiting[u(left - 1)] = waiting[u(left - 1)], waiting[best]
            left, turn = left - 1, turn + 1
            if bounds[u(waiting[u(left)])] >= farthest:
                continue
            start = waiting[u(left)] * GROUP
            count = min(GROUP, distances.shape[1] - start)
            for point in range(count):
                moved[point] = distances[row, u(start + point)]
            for at in range(len(columns)):
                column, was, now = u(columns[at]), old[cell, at], new[cell, at]
                if was != now:
                    for point in range(count):
                        moved[point] += _rise(was, now, points[column, u(start + point)], squared)
            nearer = 0
            for point in range(count):
                nearer += moved[point] < farthest
            if not nearer:
                continue
            nearer = 0
            for point in range(count):
                hits[u(nearer)] = point
                nearer += moved[point] < farthest
            for at in range(nearer):
                _keep(moved[u(hits[at])], start + hits[at], cell, nearest, found)
            farthest = nearest[cell, last]
            if turn <= _SORTED_TURNS:
                left = _sift(bounds, waiting, left, farthest)
