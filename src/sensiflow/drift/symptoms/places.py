"""Where a fault lies: the segments in which a column's figure has moved, if it has nowhere else."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sensiflow.drift.fault import Segment
from sensiflow.drift.past import ColumnHistory
from sensiflow.drift.symptoms.symptom import percent
from sensiflow.drift.unusual import PRIOR_STEPS, RECENT_RUNS, Gauge, angle, unusual, usual
from sensiflow.engine.arrays import Floats

_GAUGE = Gauge(prior=0.15, bar=5)
_EVEN = Gauge(prior=0.06, bar=1.3)
_EVEN_RISE = 0.35
_LEAST_RISE = 0.15
_ERRORS = 3
_NOVEL = 0.25
# The other segments may have moved by this part of what those at fault did.
_ELSEWHERE = 0.25
# Of two columns that point at the same rows, the one that needs fewer values is named.
_PER_VALUE = 0.04


@dataclass(frozen=True)
class Place:
    segment: Segment
    size: float
    """The segment's part of the rows."""
    rows: float
    """The part of all the rows by which the figure has risen."""
    now: float
    before: float
    inside: NDArray[np.bool_]
    """Which of the run's segments it is made of."""

    @property
    def words(self) -> str:
        return f"{percent(self.now)} of the rows where {self.segment}, against {percent(self.before)} before"


class BySegment:
    """One figure of a column in each segment of the run to judge, through the column's history."""

    def __init__(self, history: ColumnHistory, figure: str) -> None:
        profile = history.runs[-1].result.profile
        listed = profile.segments if profile and history.sketches[-1] else ()
        self.history = history
        self.names = [(column, value) for column, value, _ in listed if column != history.name]
        self.sizes = np.array([size for column, _, size in listed if column != history.name])
        self.values = np.full((len(history.runs), len(self.names)), np.nan)
        # A pile is left out where it is small, and any other figure where it is 0.
        absent = np.nan if figure.startswith("=") else 0
        for row, run, sketch in zip(self.values, history.runs, history.sketches, strict=True):
            if sketch and self.names:
                figures = [*sketch.by_segment.get(figure, [absent] * len(run.segments)), np.nan]
                row[:] = np.take(figures, [run.segments.get(name, -1) for name in self.names]) / 100

    @cached_property
    def scores(self) -> Floats:
        errors = 1 / np.sqrt(np.outer(self.history.rows, self.sizes))
        return unusual(self.history.runs, angle(self.values), errors, _GAUGE)

    def before(self, overall: float) -> Floats:
        """`overall` stands in for a segment that has no history."""
        return np.nan_to_num(usual(self.values), nan=overall)

    def even_rise(self) -> float:
        """How unusual it is for all segments to rise together, in bars.

        Nature moves a few segments, but a default hits them all alike. The calmest segments count most.
        """
        known = np.isfinite(self.values)
        runs = known[:-1].sum(axis=0)
        used = known[-1] & (runs >= max(len(self.values) // 2, RECENT_RUNS))
        if not used.any():
            return 0.0
        values, known, rows = self.values[:, used], known[:, used], self.history.rows
        middle = np.nanmedian(values[:-1], axis=0)
        moves = np.nan_to_num(angle(values) - angle(middle))
        prior = _GAUGE.prior**2 + 1 / (rows[-1] * self.sizes[used])
        variance = (np.square(moves[:-1]).sum(axis=0) + PRIOR_STEPS * prior) / (runs[used] + PRIOR_STEPS)
        typical = angle(middle + _EVEN_RISE * (1 - middle)) - angle(middle)
        weight = known * typical / variance
        with np.errstate(invalid="ignore"):
            rise = _EVEN_RISE * (weight * moves).sum(axis=1) / (weight @ typical)
        score = unusual(self.history.runs, rise, 0.5 / np.sqrt(rows), _EVEN).item()
        return min(score, float(np.nan_to_num(rise[-1])) / _EVEN_RISE)

    def place(self, overall: float, falling: bool = False) -> Place | None:
        """The segments of one column that account for the figure's rise, or fall."""
        now, before = self.values[-1], self.before(overall)
        if falling:
            now, before = 1 - now, 1 - before
        # As a part of the rows that could have been hit. A segment with no such rows tells nothing.
        room = np.maximum(1 - before, 1e-9)
        rise = (now - before) / room
        sure = (angle(now) - angle(before)) * np.sqrt(self.history.rows[-1] * self.sizes) > _ERRORS
        novel = np.where(np.isnan(usual(self.values)), 1, -self.scores if falling else self.scores)
        columns = np.array([column for column, _ in self.names])
        best, found = 0.0, None
        for column in dict.fromkeys(columns.tolist()):
            own = columns == column
            inside = own & sure & (rise >= max(rise[own & sure].max(initial=0) / 2, _LEAST_RISE))
            weight, outside = self.sizes * room, own & ~inside
            if not inside.any():
                continue
            hit = np.average(rise[inside], weights=weight[inside])
            spared = (
                np.average(rise[outside], weights=weight[outside]) if weight[outside].sum() > 0.02 else hit
            )
            merit = hit**4 * weight[inside].sum() * (1 - _PER_VALUE * np.log(inside.sum()))
            if (
                spared < _ELSEWHERE * hit
                and merit > best
                and np.average(novel[inside], weights=weight[inside]) > _NOVEL
            ):
                best, found = merit, inside
        return None if found is None else self._place(found, now, before)

    def _place(self, inside: NDArray[np.bool_], now: Floats, before: Floats) -> Place:
        names, sizes = [self.names[at] for at in np.flatnonzero(inside)], self.sizes[inside]
        new, old = (float(np.average(each[inside], weights=sizes)) for each in (now, before))
        size = float(sizes.sum())
        return Place(
            Segment(names[0][0], tuple(value for _, value in names)),
            size,
            size * (new - old),
            new,
            old,
            inside,
        )
