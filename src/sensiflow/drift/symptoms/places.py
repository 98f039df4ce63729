"""Where a fault lies: the segments in which a column's figure has moved, if it has nowhere else."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sensiflow.drift.fault import Segment
from sensiflow.drift.past import ColumnHistory
from sensiflow.drift.unusual import PRIOR_STEPS, RECENT_RUNS, Gauge, angle, unusual, usual
from sensiflow.drift.wording import percent
from sensiflow.engine.arrays import Flags, Floats
from sensiflow.result_parts import pile_name

_GAUGE = Gauge(prior=0.15, bar=5)
_EVEN = Gauge(prior=0.06, bar=1.6)
_EVEN_RISE = 0.35
_LEAST_RISE = 0.15
_ERRORS = 3
_NOVEL = 0.25
_MOST_OF_A_RISE = 0.6
_LEAST_ROOM = 0.02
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
    inside: Flags
    """Which of the run's segments it is made of."""

    def explains(self, rise: float) -> bool:
        """Whether it holds most of the figure's rise over all rows, some of which may lie in no segment."""
        return self.rows >= _MOST_OF_A_RISE * rise

    @property
    def words(self) -> str:
        return f"{percent(self.now)} of the rows where {self.segment}, against {percent(self.before)} before"


class BySegment:
    """One figure of a column in each segment of the run to judge, through the column's history."""

    def __init__(self, history: ColumnHistory, figure: str) -> None:
        now = history.runs[-1]
        listed = now.result.profile.segments if now.result.profile and history.sketches[-1] else ()
        others = [at for at, (column, _, _) in enumerate(listed) if column != history.name]
        self.history = history
        # A fault may fill a segment, but ranks can only share the top between them.
        self._sharpness = 2 if figure == "rank" else 4
        self.names = [listed[at][:2] for at in others]
        self.sizes = np.array([listed[at][2] for at in others])
        values = np.full((len(history.runs), len(listed)), np.nan)
        # A pile is left out where it is small, and any other figure where it is 0.
        absent = np.nan if figure.startswith(pile_name("")) else 0
        for row, run, sketch in zip(values, history.runs, history.sketches, strict=True):
            if sketch and listed:
                here, there = run.segments_of(now)
                row[there] = (
                    np.array(sketch.by_segment[figure])[here] if figure in sketch.by_segment else absent
                )
        self.values = values[:, others] / 100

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
        sure = (angle(now) - angle(before)) * np.sqrt(self.history.rows[-1] * self.sizes) > _ERRORS
        # As a part of the rows that could have been hit.
        rise = np.where(sure, (now - before) / np.maximum(1 - before, 1e-9), 0)
        if not (rise >= _LEAST_RISE).any():
            return None
        novel = np.where(np.isnan(usual(self.values)), 1, -self.scores if falling else self.scores)
        columns = np.array([column for column, _ in self.names])
        best, found = 0.0, None
        for column in dict.fromkeys(columns[rise >= _LEAST_RISE].tolist()):
            own = columns == column
            inside = own & (rise >= max(rise[own].max() / 2, _LEAST_RISE))
            is_novel = np.average(novel[inside], weights=self.sizes[inside]) > _NOVEL
            if is_novel and (merit := self._merit(now, before, inside, own & ~inside)) > best:
                best, found = merit, inside
        return None if found is None else self._place(found, now, before)

    def _merit(self, now: Floats, before: Floats, inside: Flags, outside: Flags) -> float:
        """How well these segments account for the rise: 0 unless the others were surely spared."""
        moved, room = self.sizes * (now - before), self.sizes * (1 - before)
        if room[outside].sum() < _LEAST_ROOM:
            return 0.0
        hit, spared = (moved[each].sum() / room[each].sum() for each in (inside, outside))
        error = np.sqrt((room * before)[outside].sum() / self.history.rows[-1]) / room[outside].sum()
        if (
            moved[outside].sum() > moved[inside].sum() / 2
            or spared > _ELSEWHERE * hit
            or spared + _ERRORS * error > hit
        ):
            return 0.0
        return float(hit**self._sharpness * room[inside].sum() * (1 - _PER_VALUE * np.log(inside.sum())))

    def _place(self, inside: Flags, now: Floats, before: Floats) -> Place:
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
