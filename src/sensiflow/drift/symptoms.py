"""Gross changes in a column's summary: why a share moved, and faults that leave the share where it was."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sensiflow.drift.variation import Prior, Timeline, angle
from sensiflow.result import Summary

_PART = Prior(rows=0.1, windows=1.2)
_RARE_PART = Prior(rows=0.1, windows=0.6)
_SPREAD = Prior(rows=0.1, windows=0.7)
_LEVEL = Prior(rows=0.1, windows=1.3)
_MIX = Prior(rows=0.02, windows=0.1)
_DISTINCT = Prior(rows=0.1, windows=0.5)

_MISSING_POINTS = 0.1
_VARIETY_KEPT = 0.75
_SPREAD_FACTOR = 2
_LEVEL_DEVIATIONS = 1
_MIX_PART = 0.25
_DISTINCT_FACTOR = 4
_MOSTLY_ONE_VALUE = 0.8


@dataclass(frozen=True, eq=False)
class Course:
    """One column through a timeline's runs."""

    timeline: Timeline
    summaries: Sequence[Summary | None]
    tests: int

    @property
    def before(self) -> Summary:
        return next(each for each in self.summaries[-2::-1] if each)

    @property
    def after(self) -> Summary:
        return next(each for each in self.summaries[::-1] if each)

    def change(self, figure: Callable[[Summary], tuple[float, float]], prior: Prior) -> float:
        """How far a figure moved, or 0 if that is ordinary. `figure` gives it, and its error in a single row."""
        with np.errstate(all="ignore"):
            pairs = np.array([figure(each) if each else (np.nan, np.nan) for each in self.summaries], float)
        values, errors = np.hsplit(np.where(np.isfinite(pairs), pairs, np.nan), 2)
        rows = np.array([[run.scores.rows] for run in self.timeline.runs])
        shift = self.timeline.shift(values, errors / np.sqrt(rows), prior, self.tests)
        return shift.change.item() if shift.beyond().item() else 0.0


def symptom(timeline: Timeline, column: str, tests: int) -> str:
    """The plainest gross change in a column, worded to follow its name or "it". Empty if there is none."""
    if not all(column in run.summaries for run in (timeline.baseline[-1], timeline.after)):
        return ""
    course = Course(timeline, [run.summaries.get(column) for run in timeline.runs], tests)
    checks = [_missing] if is_calendar(timeline, column) else _CHECKS
    return next(filter(None, (check(course) for check in checks)), "")


def is_calendar(timeline: Timeline, column: str) -> bool:
    """Whether ordinary runs held one value each, and not always the same, as with a month or a season.

    Such a column varies only in a window that happens to span a boundary.
    """
    summaries = (run.summaries.get(column) for run in timeline.ordinary)
    steady = (each for each in summaries if each and each.distinct == 1 and not each.missing)
    return len({(each.quantiles, *each.categories) for each in steady}) > 1


def _kind(course: Course) -> str:
    before, after = course.before, course.after
    if before.kind == after.kind or 1 in (before.missing, after.missing):
        return ""
    plural = {"number": "numbers", "category": "categories", "time": "times"}
    return f"now holds {plural[after.kind]}, where it held {plural[before.kind]}"


def _missing(course: Course) -> str:
    before, after = course.before.missing, course.after.missing
    if abs(after - before) < _MISSING_POINTS or not course.change(
        lambda each: _part(each.missing), _RARE_PART
    ):
        return ""
    return f"is now missing in {after:.0%} of the rows, against {before:.0%} before"


def _one_value(course: Course) -> str:
    before, after = course.before, course.after
    if (before.distinct == 1) == (after.distinct == 1):
        return ""
    # A rare value may be absent from a window by chance.
    if not course.change(lambda each: _part(each.commonest), _RARE_PART):
        return ""
    return "now holds one value" if after.distinct == 1 else "held one value and now varies"


def _pile(course: Course) -> str:
    before, after = course.before.commonest, course.after.commonest
    least, most = sorted((1 - before, 1 - after))
    if least > _VARIETY_KEPT * most or not course.change(lambda each: _part(each.commonest), _PART):
        return ""
    return f"now has its commonest value in {after:.0%} of the rows, against {before:.0%} before"


def _spread(course: Course) -> str:
    if not (course.before.quantiles and course.after.quantiles) or course.after.kind == "time":
        return ""
    sparse = max(course.before.commonest, course.after.commonest) > _MOSTLY_ONE_VALUE

    def width(each: Summary) -> tuple[float, float]:
        # Not the standard deviation, which a single outlier multiplies.
        if not each.quantiles or each.mean is None or each.std is None:
            return np.nan, np.nan
        low, _, median, _, high = each.quantiles
        if sparse:
            reach = np.abs(each.mean - median)
            return np.log(reach), each.std / reach
        return np.log(high - low), np.divide(2, np.sqrt(1 - each.missing))

    factor = np.exp(course.change(width, _SPREAD))
    if 1 / _SPREAD_FACTOR < factor < _SPREAD_FACTOR:
        return ""
    times = f"{_rounded(factor)} times" if factor > 1 else f"1/{_rounded(1 / factor)} of"
    return f"now has about {times} its former spread, as if in another unit"


def _level(course: Course) -> str:
    before, after = course.before, course.after
    deviation = max(before.std or 0, after.std or 0)
    # The mean of a column with one value is a cell of the data.
    if not deviation or 1 in (before.distinct, after.distinct) or _is_clock(course):
        return ""

    def level(each: Summary) -> tuple[float, float]:
        if each.mean is None or each.std is None:
            return np.nan, np.nan
        return each.mean / deviation, np.divide(each.std / deviation, np.sqrt(1 - each.missing))

    change = course.change(level, _LEVEL)
    if abs(change) < _LEVEL_DEVIATIONS:
        return ""
    return f"now lies {_rounded(abs(change))} standard deviations {'higher' if change > 0 else 'lower'}"


def _mix(course: Course) -> str:
    before = course.before
    if before.kind != "category":
        return ""

    def distance(each: Summary) -> tuple[float, float]:
        return max(_lost(before, each), _lost(each, before)), np.sqrt(max(len(before.categories), 4)) / 4

    change = course.change(distance, _MIX)
    return f"now has at least {change:.0%} of its rows in other categories" if change >= _MIX_PART else ""


def _distinct(course: Course) -> str:
    before, after = course.before.distinct, course.after.distinct
    # More rows hold more values.
    rows = abs(np.log(course.timeline.after.scores.rows / course.timeline.baseline[-1].scores.rows))
    if 1 in (before, after) or abs(np.log(after / before)) < np.log(_DISTINCT_FACTOR) + rows:
        return ""
    moved = course.change(lambda each: (np.log(each.distinct), 2), _DISTINCT)
    return f"now holds {after:,} different values, against {before:,} before" if moved else ""


_CHECKS = (_kind, _missing, _one_value, _pile, _spread, _mix, _level, _distinct)


def _part(part: float) -> tuple[float, float]:
    return float(angle(np.asarray(part))), 5


def _lost(one: Summary, other: Summary) -> float:
    """The least part of the rows that must have left `one`'s categories, given that rare ones are not listed."""
    fewer = sum(max(part - other.categories.get(name, 0), 0) for name, part in one.categories.items())
    unlisted = 1 - other.missing - sum(other.categories.values())
    return max(fewer - unlisted, 0)


def _is_clock(course: Course) -> bool:
    """Whether the column is a time, or counts on evenly from where an earlier run left off."""
    spans = [each.quantiles for each in course.summaries if each and each.quantiles]
    return course.after.kind == "time" or any(_follows(*pair) for pair in pairwise(spans))


def _follows(earlier: Sequence[float], later: Sequence[float]) -> bool:
    low, first, _, third, high = later
    width = high - low
    # The middle half of an even spread takes 0.56 of this width, and of a bell curve 0.41.
    return width > 0 and 0.47 < (third - first) / width < 0.7 and 0 <= low - earlier[-1] < width / 2


def _rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):,g}"
