"""Columns that follow the calendar or the clock, and so differ in every window by their nature."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from sensiflow.result_parts import Summary

_TURN = 2
_RUNS_OF_A_FLAG = 3


def is_calendar(summaries: Sequence[Summary]) -> bool:
    """Whether most runs held one value, or two at its turn, as with a month, a season or a holiday.

    The run to judge comes last. Such a column has a share only in a window that spans a turn. A flag differs in
    that the same two values meet again and again.
    """
    if (now := _held(summaries[-1])) is None:
        return False
    past = [_held(each) for each in summaries[:-1]]
    few = [each for each in past if each is not None]
    if 2 * len(few) <= len(past):
        return False
    turns = Counter(held for held, each in zip(past, summaries, strict=False) if held and each.distinct > 1)
    if max(turns.values(), default=0) >= max(_RUNS_OF_A_FLAG, turns.total() / 2):
        return False
    mostly_one = 2 * sum(each.distinct == 1 for each in summaries[:-1]) >= len(past)
    return mostly_one or len(turns) > _TURN or any(_goes_on(*pair) for pair in pairwise([*few, now]))


def is_counter(summaries: Sequence[Summary]) -> bool:
    """Whether the column mostly counts on evenly from where the run before left off."""
    spans = [each.quantiles for each in summaries if each.quantiles and each.kind == "number"]
    return 2 * sum(_follows(*pair) for pair in pairwise(spans)) >= max(len(spans) - 1, 1)


def _held(summary: Summary) -> tuple[float | str, ...] | None:
    if summary.distinct - (summary.missing > 0) > _TURN:
        return None
    return tuple(sorted(summary.categories)) or summary.quantiles[::4]


def _goes_on(earlier: tuple[float | str, ...], later: tuple[float | str, ...]) -> bool:
    return len(set(earlier)) == len(set(later)) == _TURN and earlier[-1] == later[0]


def _follows(earlier: Sequence[float], later: Sequence[float]) -> bool:
    low, first, _, third, high = later
    width = high - low
    # The middle half of an even spread takes 0.56 of this width, and of a bell curve 0.41.
    alike = width / 2 < earlier[-1] - earlier[0] < 2 * width
    return alike and 0.47 < (third - first) / width < 0.7 and 0 <= low - earlier[-1] < width / 2
