"""A column's values in two runs, as paired bars. They are drawn from stored statistics, since no row is kept."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sensiflow.drawing import words
from sensiflow.drawing.curve_figures import NO_VALUE
from sensiflow.drawing.figures import Figure, Row, plain
from sensiflow.drawing.long_names import with_briefs
from sensiflow.result_parts import LEVELS, SUMMARY_LEVELS, Sketch, Summary

MOST_BARS = 8
_LARGE_PILE = 0.1
_MOST_PILES = 5
_SLIGHT = 0.006
_FAR = 3
_STAND_INS = 1000


@dataclass(frozen=True)
class Values:
    """What one run keeps of a column."""

    summary: Summary
    sketch: Sketch | None

    @property
    def quantiles(self) -> tuple[Sequence[float], Sequence[float]]:
        """The levels, and the values at them."""
        if self.sketch and self.sketch.quantiles:
            return LEVELS, self.sketch.quantiles
        return SUMMARY_LEVELS, self.summary.quantiles

    @property
    def piles(self) -> dict[float, float]:
        """The part of the rows on each number that many share."""
        if self.sketch:
            return dict(self.sketch.piles)
        summary = self.summary
        repeated = [value for value, count in Counter(summary.quantiles).most_common(1) if count > 1]
        return dict.fromkeys(repeated, summary.commonest) if summary.commonest > summary.missing else {}

    def between(self, edges: Sequence[float], apart: Sequence[float]) -> list[float]:
        """The parts of the rows below, between and above the edges, without the piles that are drawn `apart`."""
        levels, quantiles = self.quantiles
        if not quantiles:
            return [0.0] * (len(edges) + 1)
        # Evenly spread numbers stand in for the rows, and those nearest to a pile give way to it.
        numbers = np.interp((np.arange(_STAND_INS) + 0.5) / _STAND_INS, levels, quantiles)
        if quantiles[0] < quantiles[1]:  # Those beyond the first quantile lie below it.
            numbers[numbers == quantiles[0]] = np.nextafter(quantiles[0], -np.inf)
        each = (1 - self.summary.missing) / _STAND_INS
        for value, part in self.piles.items():
            numbers = numbers[np.argsort(np.abs(numbers - value))[round(part / each) :]]
        rest = {value: part for value, part in self.piles.items() if value not in apart}
        places = np.searchsorted(edges, [*numbers, *rest], side="right")
        return list(np.bincount(places, [*[each] * len(numbers), *rest.values()], len(edges) + 1))


def value_bars(column: str, sides: Mapping[str, Values], at_fault: bool) -> Figure:
    """Two runs by their titles: the one to compare with, then the one that matters."""
    both = list(sides.values())
    parts = {**_numbers(both), **_categories(both), NO_VALUE: [each.summary.missing for each in both]}
    unknown = [each.sketch.unknown or 0 if each.sketch else 0 for each in both]
    parts["(of all these, new to the model)"] = unknown
    shown = {name: pair for name, pair in parts.items() if max(pair) >= _SLIGHT}
    return part_bars(f"The part of the rows by the value of {column}", list(sides), shown, at_fault)


def part_bars(
    description: str, titles: Sequence[str], parts: Mapping[str, Sequence[float | None]], at_fault: bool
) -> Figure:
    """For each name, two parts from 0 to 1."""
    rows: list[Row] = []
    for at, (name, pair) in enumerate(parts.items()):
        for lane, (title, part) in enumerate(zip(titles, pair, strict=True)):
            length = plain(100 * (part or 0))
            label = f"{words.MISSING if part is None else format(part, '.0%')} {title}"
            role = ("drifted" if at_fault else "main") if lane else "other"
            rows.append(
                {"at": at, "lane": lane, "name": words.visible(name), "label": label, "role": role}
                | {"value": length, "end": length}
            )
    return Figure("parts", description, with_briefs(rows))


def _numbers(both: Sequence[Values]) -> dict[str, list[float]]:
    """Ranges that the first run's quantiles mark off, and among them the large piles."""
    first = next((each.summary for each in both if each.summary.quantiles), None)
    if first is None:
        return {}
    shown: Callable[[float], str] = words.day if first.kind == "time" else words.amount
    largest = {value: max(each.piles.get(value, 0) for each in both) for one in both for value in one.piles}
    few = len(largest) <= MOST_BARS and all(each.summary.distinct <= MOST_BARS for each in both)
    large = sorted((value for value in largest if largest[value] >= _LARGE_PILE), key=lambda at: -largest[at])
    apart = list(largest) if few else large[:_MOST_PILES]
    edges = sorted({shown(edge): edge for edge in (*first.quantiles, *_far(first, both[-1]))}.values())
    names = [
        f"under {shown(edges[0])}",
        *(f"{shown(low)} to under {shown(high)}" for low, high in pairwise(edges)),
        f"{shown(edges[-1])} or more",
    ]
    ranges = zip([-np.inf, *edges], names, *(each.between(edges, apart) for each in both), strict=True)
    bars = [
        (value, f"exactly {shown(value)}", [each.piles.get(value, 0) for each in both]) for value in apart
    ]
    for place, (start, name, *pair) in enumerate(ranges):
        but = [
            shown(value) for value in sorted(apart) if np.searchsorted(edges, value, side="right") == place
        ]
        bars.append((start, f"{name}, but for {', '.join(but)}" if but else name, pair))
    return {name: pair for _, name, pair in sorted(bars, key=lambda bar: bar[0])}


def _far(first: Summary, later: Values) -> list[float]:
    """Further edges, if many of the later run's values lie far outside the first's, as after a change of unit."""
    low, *_, high = first.quantiles
    quantiles, reach = later.quantiles[1], _FAR * (high - low)
    below = [each for each in quantiles if each < low - reach]
    above = [each for each in quantiles if each > high + reach]
    return [edge for edge, beyond in ((low - reach, below), (high + reach, above)) if len(beyond) > 1]


def _categories(both: Sequence[Values]) -> dict[str, list[float]]:
    """Those that moved most, and the rest summed."""
    summaries = [each.summary for each in both]
    names = dict.fromkeys(name for summary in summaries for name in summary.categories)
    parts = {name: [summary.categories.get(name, 0) for summary in summaries] for name in names}
    moved = sorted(parts, key=lambda name: -np.ptp(parts[name]))[: MOST_BARS - 2]
    rest = [
        0 if summary.quantiles else 1 - summary.missing - sum(parts[name][at] for name in moved)
        for at, summary in enumerate(summaries)
    ]
    return {f"'{name}'": parts[name] for name in parts if name in moved} | {"(other values)": rest}
