"""Columns that follow the calendar or the clock, and so differ in every window by their nature."""

from collections.abc import Sequence
from itertools import pairwise

from sensiflow.drift.variation import RunSeries
from sensiflow.result_parts import Summary


def is_calendar(series: RunSeries, column: str) -> bool:
    """Whether most ordinary runs held one value each, and not always the same, as with a month or a season.

    Such a column has a share only in a window that happens to span a boundary, and then holds two values.
    """
    now = series.after.summaries.get(column)
    if now is None or now.distinct > 2:
        return False
    summaries = [run.summaries[column] for run in series.ordinary if column in run.summaries]
    values = [
        (each.quantiles, *each.categories) for each in summaries if each.distinct == 1 and not each.missing
    ]
    return len(set(values)) > 1 and 2 * len(values) >= len(summaries)


def is_clock(summaries: Sequence[Summary | None]) -> bool:
    """Whether the column holds times, or counts on evenly from where an earlier run left off."""
    spans = [each.quantiles for each in summaries if each and each.quantiles]
    holds_times = any(each and each.kind == "time" for each in summaries)
    return holds_times or any(_follows(*pair) for pair in pairwise(spans))


def _follows(earlier: Sequence[float], later: Sequence[float]) -> bool:
    low, first, _, third, high = later
    width = high - low
    # The middle half of an even spread takes 0.56 of this width, and of a bell curve 0.41.
    return width > 0 and 0.47 < (third - first) / width < 0.7 and 0 <= low - earlier[-1] < width / 2
