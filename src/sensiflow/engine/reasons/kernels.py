"""The compiled loops for a tree's exact reasons.

Mix a row with a background row. The mixture reaches a leaf if, for each feature on the path, it takes that
feature from one of the two that passes the path's splits on it. So all that matters of either is its pattern:
the features in which it fails. Two patterns reach the leaf only if they share none. If the background row fails
in `a` features and the row in `b`, each of the `a` gains the leaf's value over `a * comb(a + b, a)`, and each of
the `b` loses it over `b * comb(a + b, a)`.

The loops walk down each tree once, and keep the rows and the background sorted into their distinct patterns.
So pairs of patterns are compared and never pairs of rows. A pattern with no partner is dropped, with its rows.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers

from sensiflow.engine.jit import called, compiled, inlined, u

_lowest_bit: Any = numbers.trailing_zeros
_PATTERNS_WORTH_MERGING = 16
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Side(NamedTuple):
    """The rows, or the background, on the way down. What has a first axis of levels is kept for each depth."""

    x: Any
    weight: Any
    members: Any
    """By level, the rows that are left."""
    keys: Any
    """Beside each member: twice its pattern, plus the child that the level's split sends it to."""
    held: Any
    """By level and key, the members' weight."""
    patterns: Any
    """By level, word and pattern: a bit for each feature on the path, in the order in which they came."""
    sizes: Any
    """By level and pattern, how many bits are set."""
    counts: Any
    """By level, the members and the patterns."""
    renamed: Any
    """By key, its pattern in the child that is being entered."""
    mass: Any
    """By that child's pattern, its weight."""
    alive: Any
    """By that child's pattern, 1 if it has a partner."""


@compiled
def depths(nodes: Any, depth: Any) -> None:
    """A node lies after its parent."""
    for at in range(len(nodes)):
        if nodes[at].column:
            depth[nodes[at].child] = depth[nodes[at].child + 1] = depth[at] + 1


@inlined
def _descend(side: Any, level: Any, node: Any, sides: Any) -> None:
    """Take the members that are alive from the level above to this one, and put its split to them."""
    above, above_keys, members, keys = (
        side.members[level - 1],
        side.keys[level - 1],
        side.members[level],
        side.keys[level],
    )
    held, numbers, renamed, alive = side.held[level], side.x[node.column], side.renamed, side.alive
    sign, threshold, kept = node.sign, node.threshold, u(0)
    for at in range(side.counts[level - 1, 0]):
        row, pattern = above[at], renamed[above_keys[at]]
        second = numbers[row] * sign > threshold if sign else sides[u(threshold) + u(numbers[row])] > 0
        members[kept], keys[kept] = row, u(2) * pattern + u(second)
        kept += alive[pattern]
    side.counts[level, 0] = kept
    for key in range(2 * side.counts[level, 1]):
        held[key] = 0
    if len(side.weight):
        for at in range(kept):
            held[keys[at]] += side.weight[members[at]]
    else:
        for at in range(kept):
            held[keys[at]] = 1


@inlined
def _refine(side: Any, level: Any, child: Any, bit: Any) -> None:
    """Make the next level's patterns: who goes to the other child fails in the feature of this `bit`."""
    held, old, new = side.held[level], side.patterns[level], side.patterns[level + 1]
    old_sizes, sizes, mass, renamed = side.sizes[level], side.sizes[level + 1], side.mass, side.renamed
    parents, word, flag, count = u(side.counts[level, 1]), u(bit >> 6), u(1) << u(bit & 63), u(0)
    for parent in range(parents):
        own, size = old[word, parent], old_sizes[parent]
        for fails in range(2):
            key, added = u(2) * parent + u(child ^ fails), flag * u(fails) & ~own
            new[word, count], sizes[count] = own | added, size + u(added > 0)
            mass[count], renamed[key] = held[key], count
            count += u(held[key] > 0)
    side.counts[level + 1, 1] = count
    for other in range(len(old)):
        if other != bit >> 6:
            # A key without members has the name of the next with some, which so overwrites it.
            for key in range(u(2) * parents):
                new[other, renamed[key]] = old[other, key >> u(1)]


@called
def _merge(side: Any, level: Any, hashed: Any, merged: Any) -> None:
    """Where a feature comes again on the path, two patterns may have become the same."""
    patterns, sizes, mass = side.patterns[level], side.sizes[level], side.mass
    count, spots = np.int64(0), 1
    while spots < 4 * side.counts[level, 1]:
        spots *= 2
    for spot in range(spots):
        hashed[spot] = -1
    for at in range(side.counts[level, 1]):
        for word in range(len(patterns)):
            patterns[word, count] = patterns[word, at]
        sizes[count], own = sizes[at], mass[at]
        merged[at] = same = _first_like(patterns, count, hashed, spots)
        mass[same] = own + mass[same] * (same < count)
        count += same == count
    merged[side.counts[level, 1]] = count
    for key in range(2 * side.counts[level - 1, 1]):
        side.renamed[key] = merged[side.renamed[key]]
    side.counts[level, 1] = count


@inlined
def _first_like(patterns: Any, last: Any, hashed: Any, spots: Any) -> Any:
    code = u(0)
    for word in range(len(patterns)):
        code = (code ^ patterns[word, u(last)]) * _MIXER
    spot = (code ^ code >> u(32)) * _MIXER >> u(32) & u(spots - 1)
    while hashed[spot] >= 0:
        gaps = u(0)
        for word in range(len(patterns)):
            gaps |= patterns[word, u(last)] ^ patterns[word, u(hashed[spot])]
        if not gaps:
            return np.int64(hashed[spot])
        spot = spot + u(1) & u(spots - 1)
    hashed[spot] = last
    return last


@inlined
def _clashes(own: Any, count: Any, others: Any, other: Any, clash: Any) -> None:
    """For each of one side's patterns, the bits that it shares with one of the other side's."""
    first = others[0, other]
    for at in range(count):
        clash[at] = own[0, at] & first
    for word in range(1, len(own)):
        for at in range(count):
            clash[at] |= own[word, at] & others[word, other]


@inlined
def _pair_up(many: Any, few: Any, level: Any, clash: Any) -> Any:
    """Mark the patterns that have a partner, and say whether any has."""
    count, alive, any_alive = many.counts[level, 1], many.alive, u(0)
    for at in range(count):
        alive[at] = 0
    for other in range(few.counts[level, 1]):
        _clashes(many.patterns[level], count, few.patterns[level], other, clash)
        partnered = u(0)
        for at in range(count):
            alive[at] |= u(clash[at] == 0)
            partnered |= u(clash[at] == 0)
        few.alive[other] = partnered
        any_alive |= partnered
    return any_alive


@inlined
def _credit(rows: Any, usual: Any, level: Any, value: Any, features: Any, scratch: Any, out: Any) -> None:
    """Share out a leaf's value: first to the rows' patterns, a line of `gains` for each feature, then to the rows."""
    chances, clash, share, lost, gains, pattern_of = scratch
    own, others, sizes, count = (
        rows.patterns[level],
        usual.patterns[level],
        rows.sizes[level],
        rows.counts[level, 1],
    )
    for at in range(len(features) * count):
        gains[at] = 0
    for at in range(count):
        lost[at] = 0
    for other in range(usual.counts[level, 1]):
        _clashes(own, count, others, other, clash)
        size, worth = usual.sizes[level, other], value * usual.mass[other]
        chance = chances[size]
        for at in range(count):
            share[at] = chance[sizes[at]] * worth * (clash[at] == 0)
            lost[at] += share[at]
        part = 1 / size
        for word in range(len(others)):
            bits = others[word, other]
            while bits:
                line = gains[(64 * word + np.int64(_lowest_bit(bits))) * count :]
                for at in range(count):
                    line[at] += share[at] * part
                bits &= bits - u(1)
    for at in range(count):
        lost[at] /= max(sizes[at], 1)

    members, keys, left = rows.members[level - 1], rows.keys[level - 1], rows.counts[level - 1, 0]
    for at in range(left):
        pattern_of[at] = rows.renamed[keys[at]]
    for bit in range(len(features)):
        line, words, sums = gains[bit * count :], own[bit >> 6], out[features[bit]]
        for at in range(count):
            line[at] -= lost[at] * (words[at] >> u(bit & 63) & u(1))
        for at in range(left):
            sums[members[at]] += line[pattern_of[at]]


@inlined
def _start(side: Any) -> None:
    """Above a root, all rows have the empty pattern."""
    side.counts[1, 1], side.renamed[0], side.alive[0], side.sizes[1, 0] = 1, 0, 1, 0
    for word in range(side.patterns.shape[1]):
        side.patterns[1, word, 0] = 0


@compiled
def share_out(trees: Any, output: Any, rows: Any, usual: Any, walk: Any, scratch: Any, out: Any) -> None:
    """Add the trees' reasons to `out`, which is shaped (features, rows).

    `path` has for each level its node, the next child to enter, and the features on the path above it.
    """
    nodes, values, sides, roots, feature_of = trees
    path, features, hashed, merged = walk
    clash = scratch[1]
    for root in roots:
        _start(rows)
        _start(usual)
        level = np.int64(1)
        path[1, 0], path[1, 1], path[1, 2] = root, 0, 0
        while level:
            node, child, known = nodes[path[level, 0]], path[level, 1], path[level, 2]
            if child == 2:
                level -= 1
                continue
            if child == 0:
                _descend(rows, level, node, sides)
                _descend(usual, level, node, sides)
            path[level, 1] += 1
            below = nodes[node.child + child]
            value = 0.0 if below.column else values[below.child, output - np.int64(below.threshold)]
            if not (below.column or value):
                continue
            feature, bit = feature_of[node.column], np.int64(0)
            features[known] = feature
            while features[bit] != feature:
                bit += 1
            _refine(rows, level, child, bit)
            _refine(usual, level, child, bit)
            if bit < known and rows.counts[level + 1, 1] > _PATTERNS_WORTH_MERGING:
                _merge(rows, level + 1, hashed, merged)
                _merge(usual, level + 1, hashed, merged)
            known += bit == known
            if not below.column:
                _credit(rows, usual, level + 1, value, features[:known], scratch, out)
                continue
            if rows.counts[level + 1, 1] > usual.counts[level + 1, 1]:  # The longer side is the vector loop.
                any_alive = _pair_up(rows, usual, level + 1, clash)
            else:
                any_alive = _pair_up(usual, rows, level + 1, clash)
            if any_alive:
                level += 1
                path[level, 0], path[level, 1], path[level, 2] = node.child + child, 0, known
