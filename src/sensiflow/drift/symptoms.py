"""Gross changes in a column's summary: why a share moved, and faults that leave the share where it was."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sensiflow.drift.clocks import is_calendar, is_clock
from sensiflow.drift.variation import Prior, RunSeries, angle
from sensiflow.result_parts import Summary

_PART = Prior(rows=0.03, windows=0.35)
# Which of a few states prevails, such as the weather, differs much from window to window.
_STATE = Prior(rows=0.03, windows=1.2)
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
_FEW_STATES = 4
_INFORMATIVE_ROWS = 8
_MILD_FACTOR = 1.3
_MILD_DEVIATIONS = 0.5

Figure = Callable[[Summary], tuple[float, float]]
"""A value, and the standard error that it would have in a run of one row."""


@dataclass(frozen=True, eq=False)
class ColumnHistory:
    """One column through a series of runs."""

    series: RunSeries
    summaries: Sequence[Summary | None]
    tests: int

    @property
    def before(self) -> Summary:
        return next(each for each in self.summaries[-2::-1] if each)

    @property
    def after(self) -> Summary:
        return next(each for each in self.summaries[::-1] if each)

    def change(self, figure: Figure, prior: Prior, sudden: bool = False) -> float:
        """How far a figure moved, or 0 if that is ordinary. A `sudden` move is far from the last run too."""
        with np.errstate(all="ignore"):
            pairs = np.array([figure(each) if each else (np.nan, np.nan) for each in self.summaries], float)
        values, errors = np.hsplit(np.where(np.isfinite(pairs), pairs, np.nan), 2)
        shift = self.series.shift(values, errors / np.sqrt(self.series.rows), prior, self.tests)
        last = values[max(len(self.series.ordinary) - 1, 0)]
        gradual = sudden and (np.abs(shift.after - last) <= shift.tolerance).item()
        return shift.change.item() if shift.beyond().item() and not gradual else 0.0


def symptom(series: RunSeries, column: str, tests: int, thorough: bool) -> str:
    """The plainest gross change in a column, worded to follow its name or "it". Empty if there is none.

    Unless `thorough`, only whether the column has values at all is looked at.
    """
    if not all(column in run.summaries for run in (series.baseline[-1], series.after)):
        return ""
    history = ColumnHistory(series, [run.summaries.get(column) for run in series.runs], tests)
    checks = [_kind, _missing]
    if not is_calendar(series, column):
        checks += [_one_value, _pile, _spread, _mix, _level, _distinct] if thorough else [_one_value]
    return next(filter(None, (check(history) for check in checks)), "")


def hint(before: Summary | None, after: Summary | None) -> str:
    """A milder change, which is no fault in itself but may explain a share that moved."""
    if before is None or after is None:
        return ""
    if (before.distinct == 1) != (after.distinct == 1):
        return _one_value_words(after)
    if not (before.std and after.std) or before.mean is None or after.mean is None:
        return ""
    if not _alike(before.std, after.std, _MILD_FACTOR):
        return _spread_words(after.std / before.std)
    level = (after.mean - before.mean) / max(before.std, after.std)
    return _level_words(level) if abs(level) >= _MILD_DEVIATIONS else ""


def _kind(history: ColumnHistory) -> str:
    before, after = history.before, history.after
    if before.kind == after.kind or 1 in (before.missing, after.missing):
        return ""
    plural = {"number": "numbers", "category": "categories", "time": "times"}
    return f"now holds {plural[after.kind]}, where it held {plural[before.kind]}"


def _missing(history: ColumnHistory) -> str:
    before, after = history.before.missing, history.after.missing
    if abs(after - before) < _MISSING_POINTS or not history.change(lambda each: _part(each.missing), _PART):
        return ""
    return f"is now missing in {after:.0%} of the rows, against {before:.0%} before"


def _one_value(history: ColumnHistory) -> str:
    before, after = history.before, history.after
    if (before.distinct == 1) == (after.distinct == 1):
        return ""
    # A window that spans a holiday or the turn of a season does this.
    if history.series.dated and (before.distinct, after.distinct) == (1, 2):
        return ""
    # A rare value may be absent from a window by chance.
    if not history.change(lambda each: _part(each.commonest), _PART):
        return ""
    return _one_value_words(after)


def _pile(history: ColumnHistory) -> str:
    before, after = history.before.commonest, history.after.commonest
    least, most = sorted((1 - before, 1 - after))
    if not least or least > _VARIETY_KEPT * most:
        return ""
    few = max(history.before.distinct, history.after.distinct) <= _FEW_STATES
    if not history.change(lambda each: _part(each.commonest), _STATE if few else _PART):
        return ""
    return f"now has its commonest value in {after:.0%} of the rows, against {before:.0%} before"


def _spread(history: ColumnHistory) -> str:
    before, after = history.before, history.after
    # Quantiles jump in a column of few values, and one outlier multiplies a deviation: both must agree.
    if (
        not (before.std and after.std)
        or after.kind == "time"
        or _alike(before.std, after.std, _SPREAD_FACTOR)
    ):
        return ""
    sparse = max(before.commonest, after.commonest) > _MOSTLY_ONE_VALUE
    rows = history.series.rows[-2:].min()

    def width(each: Summary) -> tuple[float, float]:
        if not each.quantiles or each.mean is None or each.std is None:
            return np.nan, np.nan
        low, first, median, third, high = each.quantiles
        if sparse:
            reach = np.abs(each.mean - median)
            # The mean tells nothing where a handful of rows make it.
            informative = rows * (reach / each.std) ** 2 >= _INFORMATIVE_ROWS
            return (np.log(reach), each.std / reach) if informative else (np.nan, np.nan)
        # The longer the tails, the less sure their quantiles.
        tails = np.clip(np.divide(high - low, third - first), 2, 6)
        return np.log(high - low), tails / np.sqrt(1 - each.missing)

    factor = np.exp(history.change(width, _SPREAD))
    if _alike(factor, 1, _SPREAD_FACTOR):
        return ""
    if before.mean and after.mean and _alike(after.mean / before.mean, factor, _MILD_FACTOR):
        return f"now holds values about {_times(after.mean / before.mean)} as large, as if in another unit"
    return _spread_words(factor)


def _level(history: ColumnHistory) -> str:
    before, after = history.before, history.after
    deviation = max(before.std or 0, after.std or 0)
    # The mean of a column with one value is a cell of the data.
    if not deviation or 1 in (before.distinct, after.distinct) or is_clock(history.summaries):
        return ""

    if abs((after.mean or 0) - (before.mean or 0)) < _LEVEL_DEVIATIONS * deviation:
        return ""

    def level(each: Summary) -> tuple[float, float]:
        if each.mean is None or each.std is None:
            return np.nan, np.nan
        return each.mean / deviation, np.divide(each.std / deviation, np.sqrt(1 - each.missing))

    # Temperatures and prices trend. That is a fault only once it changes the shares.
    change = history.change(level, _LEVEL, sudden=True)
    return _level_words(change) if change else ""


def _mix(history: ColumnHistory) -> str:
    before = history.before
    if before.kind != "category":
        return ""

    def distance(each: Summary) -> tuple[float, float]:
        return max(_lost(before, each), _lost(each, before)), np.sqrt(max(len(before.categories), 4)) / 4

    change = history.change(distance, _MIX)
    return f"now has at least {change:.0%} of its rows in other categories" if change >= _MIX_PART else ""


def _distinct(history: ColumnHistory) -> str:
    before, after = history.before.distinct, history.after.distinct
    # More rows hold more values.
    rows = abs(np.log(history.series.after.scores.rows / history.series.baseline[-1].scores.rows))
    if 1 in (before, after) or abs(np.log(after / before)) < np.log(_DISTINCT_FACTOR) + rows:
        return ""
    moved = history.change(lambda each: (np.log(each.distinct), 2), _DISTINCT)
    return f"now holds {after:,} different values, against {before:,} before" if moved else ""


def _part(part: float) -> tuple[float, float]:
    return float(angle(np.asarray(part))), 5


def _lost(one: Summary, other: Summary) -> float:
    """The least part of the rows that must have left `one`'s categories, given that rare ones are not listed."""
    fewer = sum(max(part - other.categories.get(name, 0), 0) for name, part in one.categories.items())
    unlisted = 1 - other.missing - sum(other.categories.values())
    return max(fewer - unlisted, 0)


def _alike(one: float, other: float, factor: float) -> bool:
    return 1 / factor < one / other < factor


def _one_value_words(after: Summary) -> str:
    return "now holds one value" if after.distinct == 1 else "held one value and now varies"


def _spread_words(factor: float) -> str:
    return f"now spreads about {_times(factor)} as wide"


def _level_words(deviations: float) -> str:
    return (
        f"now lies {_rounded(abs(deviations))} standard deviations {'higher' if deviations > 0 else 'lower'}"
    )


def _times(factor: float) -> str:
    return f"{_rounded(factor)} times" if factor > 0.1 else f"1/{_rounded(1 / factor)}"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.12g}"
