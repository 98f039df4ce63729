"""The compiled loops for small trees, which are quicker worked out for every row than walked.

A node's worth is the leaf that a row would reach from there, with its own numbers. On a changed row's path the
worth changes only where a split on a changed column sends it the other way, and then by the gap between that
split's children. So a draw's move is the sum of those gaps, which are the same for all draws. Which way a row
goes is a bit, and a block of rows is worked out eight at a time, without a branch.
"""

from typing import Any

import numpy as np

from sensiflow.engine.jit import called, compiled, inlined, u
from sensiflow.engine.routes.trees.lanes import LANES, above, add_gap_where, add_lanes_where, choose, fill

PLACE = np.dtype([("parent", "i4"), ("last", "i4"), ("slot", "i4"), ("question", "i4")], align=True)
"""By node. `last` is the last pair of children below it, and `slot` holds its worth: two for each depth."""

ROWS = 512
BYTES, WORDS = ROWS // 8, ROWS // 64
SLOT = ROWS + LANES
"""A leaf's worth is the same for all rows, and is kept once, in the lanes at its slot's end."""


@compiled
def place(nodes: Any, places: Any) -> None:
    """Parents lie before their children."""
    for at in range(len(nodes)):
        if nodes[at].column:
            for side in range(2):
                child = places[nodes[at].child + side]
                child.parent, child.slot = at, (places[at].slot | 1) + 1 + side
    for at in range(len(nodes) - 1, -1, -1):
        if nodes[at].column:
            first = np.int64(nodes[at].child)
            places[at].last = max(first, places[first].last, places[first + 1].last)


@inlined
def _ask(question: Any, numbers: Any, start: Any, bits: Any, at: Any, count: Any) -> None:
    sign, threshold = question.sign, question.threshold
    for each in range(count):
        bits[u(at + each)] = above(numbers, start + each * LANES, sign, threshold)


@inlined
def _worth(trees: Any, worths: Any, at: Any) -> Any:
    """Where the node's worth starts, and the step from one set of lanes to the next."""
    nodes, values, places = trees
    leaf, start = np.int64(nodes[u(at)].column == 0), np.int64(places[u(at)].slot) * SLOT
    fill(worths, start + ROWS, values[u(nodes[u(at)].child * leaf), 0])
    return start + ROWS * leaf, LANES * (1 - leaf)


@called
def _work_out(trees: Any, bits: Any, worths: Any, first: Any, last: Any, count: Any) -> None:
    """The worths of the parents of the pairs from `first` to `last`, from the bottom up."""
    places = trees[2]
    for pair in range(last, first - 1, -2):
        parent = places[u(places[u(pair)].parent)]
        to, asked = np.int64(parent.slot) * SLOT, np.int64(parent.question) * BYTES
        (no, no_step), (yes, yes_step) = _worth(trees, worths, pair), _worth(trees, worths, pair + 1)
        for each in range(count):
            choose(
                worths, to + each * LANES, no + each * no_step, yes + each * yes_step, bits[u(asked + each)]
            )


@compiled
def locate(trees: Any, roots: Any, questions: Any, x: Any, bits: Any, sums: Any, scratch: Any) -> None:
    """Answer every question for every row, and add up the leaves. `sums` is padded to whole blocks."""
    (nodes, _, places), (numbers, worths) = trees, scratch
    for block in range(len(bits)):
        low, own, column = block * ROWS, bits[block], 0
        rows = min(ROWS, x.shape[1] - low)
        count = (rows + LANES - 1) // LANES
        for at in range(len(questions)):
            if questions[at].column != column:
                column = questions[at].column
                for row in range(rows):
                    numbers[row] = x[column, u(low + row)]
            _ask(questions[at], numbers, 0, own, at * BYTES, count)
        for root in roots:
            if nodes[root].column:
                _work_out(trees, own, worths, np.int64(nodes[root].child), np.int64(places[root].last), count)
            start, step = _worth(trees, worths, root)
            leaf = nodes[root]
            while leaf.column:
                leaf = nodes[leaf.child]
            total = sums[int(leaf.threshold)]
            for each in range(count):
                add_lanes_where(total, low + each * LANES, 2**LANES - 1, worths, start + each * step)


@inlined
def _mark_reached(places: Any, words: Any, split: Any, changed: Any, marks: Any) -> Any:
    """Mark the rows that no unchanged column turns away above the split. Says whether a changed one may."""
    for word in range(WORDS):
        marks[word] = -1
    at, nested = places[split], False
    while at.slot:
        flip, at = np.int64(at.slot & 1) - 1, places[u(at.parent)]
        if changed[u(at.question)] >= 0:
            nested = True
            continue
        for word in range(WORDS):
            marks[word] &= words[u(np.int64(at.question) * WORDS + word)] ^ flip
    return nested


@inlined
def _mark_turning(places: Any, words: Any, split: Any, nested: Any, draw: Any, scratch: Any) -> None:
    """Mark the rows whose draw goes the other way at the split, and if it is `nested`, comes down to it."""
    changed, _, _, _, (_, new), (_, marks) = scratch
    at = places[split]
    start = (changed[u(at.question)] * LANES + draw) * WORDS
    for word in range(WORDS):
        marks[word] = new[u(start + word)] ^ words[u(np.int64(at.question) * WORDS + word)]
    while nested and at.slot:
        flip, at = np.int64(at.slot & 1) - 1, places[u(at.parent)]
        if changed[u(at.question)] >= 0:
            start = (changed[u(at.question)] * LANES + draw) * WORDS
            for word in range(WORDS):
                marks[word] &= new[u(start + word)] ^ flip


@inlined
def _output(trees: Any, split: Any) -> Any:
    return np.int64(trees[0][u(trees[2][split].last)].threshold)


@called
def _move(trees: Any, bits: Any, words: Any, splits: Any, draws: Any, count: Any, scratch: Any) -> None:
    """Add the gaps at some splits on changed columns to the moves of the cells that turn there.

    The same cells turn at all splits that ask one question, so their gaps are added up first, in slot 0. A split
    that is nested in another changed one is reached by cells of its own, and has slot 1.
    """
    (nodes, _, places), (changed, _, worths, moves, _, (marks, marked_words)) = trees, scratch
    pending = False
    for at in range(len(splits)):
        split, following = splits[at], splits[min(at + 1, len(splits) - 1)]
        pair, question = np.int64(nodes[split].child), np.int64(places[split].question)
        nested, output = _mark_reached(places, words, split, changed, marked_words), _output(trees, split)
        _work_out(trees, bits, worths, pair + 2, np.int64(places[split].last), count)
        (no, no_step), (yes, yes_step) = _worth(trees, worths, pair), _worth(trees, worths, pair + 1)
        for each in range(count):
            to, own = nested * SLOT + each * LANES, bits[u(question * BYTES + each)]
            add_gap_where(worths, to, marks[each], no + each * no_step, yes + each * yes_step, own)
        pending |= not nested
        alike = places[following].question == question and _output(trees, following) == output
        due = pending and not (alike and following != split)
        pending &= not due
        for slot in range(1 - due, 1 + nested):
            for draw in range(draws):
                _mark_turning(places, words, split, slot, draw, scratch)
                start = (output * LANES + draw) * SLOT
                for each in range(count):
                    add_lanes_where(
                        moves, start + each * LANES, marks[each], worths, slot * SLOT + each * LANES
                    )
            for each in range(count):
                fill(worths, slot * SLOT + each * LANES, 0.0)


@compiled
def perturb(
    trees: Any, by_column: Any, bitmaps: Any, sums: Any, changes: Any, out: Any, scratch: Any
) -> None:
    """Write the sums of leaves under each change to `out`, shaped (changes, outputs, draws, rows).

    A change has its stretch of the `columns`, whose new numbers it picks from the pool's rows `sources`.
    """
    (questions, question_ends, splits, split_ends), (bits, words) = by_column, bitmaps
    (columns, column_ends, pool, sources, picks), (changed, numbers, _, moves, (new, _), _) = changes, scratch
    for block in range(len(bits)):
        low, own_bits, own_words = block * ROWS, bits[block], words[block]
        rows = min(ROWS, out.shape[3] - low)
        count = (rows + LANES - 1) // LANES
        for change in range(len(out)):
            first, last = column_ends[change], column_ends[change + 1]
            for start in range(0, len(picks), LANES):
                draws, asked = min(LANES, len(picks) - start), 0
                for slot in range(first, last):
                    column, given = columns[slot], pool[sources[slot]]
                    for draw in range(draws):
                        for row in range(rows):
                            numbers[u(draw * ROWS + row)] = given[u(picks[u(start + draw), u(low + row)])]
                    for at in range(question_ends[column], question_ends[column + 1]):
                        for draw in range(draws):
                            _ask(
                                questions[at],
                                numbers,
                                draw * ROWS,
                                new,
                                (asked * LANES + draw) * BYTES,
                                count,
                            )
                        changed[at], asked = asked, asked + 1
                for output in range(len(sums)):
                    for draw in range(draws):
                        for row in range(rows):
                            moves[u((output * LANES + draw) * SLOT + row)] = sums[u(output), u(low + row)]
                for column in columns[first:last]:
                    own = splits[split_ends[column] : split_ends[column + 1]]
                    _move(trees, own_bits, own_words, own, draws, count, scratch)
                for output in range(len(sums)):
                    for draw in range(draws):
                        total = out[change, output, start + draw]
                        for row in range(rows):
                            total[u(low + row)] = moves[u((output * LANES + draw) * SLOT + row)]
            for column in columns[first:last]:
                for at in range(question_ends[column], question_ends[column + 1]):
                    changed[at] = -1
