"""A column whose values are the usual ones, but in the wrong rows: a bad join, new codes, a shifted clock."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from sensiflow.drift.past import ColumnHistory, Past, Seen
from sensiflow.drift.symptoms.places import BySegment
from sensiflow.drift.symptoms.symptom import Symptom
from sensiflow.drift.unusual import RECENT_RUNS, Gauge, unusual, usual
from sensiflow.engine.arrays import Floats

_STRENGTH = Gauge(prior=0.45, bar=2.2)
_PATTERN = Gauge(prior=0.15, bar=3.3)
# A column that is related to nothing has a strength of 1.
_UNRELATED = 3.0
_MANY_CATEGORIES = 8
_RELATED = 5.0
_RELATED_IN_ONE_RUN = 20.0
_PATTERN_KEPT = 0.15
_CORRELATION_PRIOR = 0.15


class Relations:
    """The correlations between the axes of the run to judge, in every run."""

    def __init__(self, past: Past) -> None:
        profile = past.now.result.profile
        self.axes = profile.axes if profile else ()
        self.columns = np.array([column for column, _ in self.axes], object)
        self._matrices: dict[Seen, Floats] = {}

    def symptoms(self, history: ColumnHistory, aside: Collection[str]) -> Iterator[Symptom]:
        """`aside` are the columns that have faults of their own."""
        own = self.columns == history.name
        others = ~own & ~np.isin(self.columns, list(aside))
        varied = 1 - history.figure("commonest")
        # Correlations shrink with the rows that differ from the rest, whose number a wrong join leaves alone.
        if not others.any() or varied[-1] < usual(varied) / 2:
            return
        values = np.array([self._matrix(run)[own][:, others].ravel() for run in history.runs])
        values = np.hstack([values, *_through_segments(history, set(self.columns[others]))])
        if not np.isfinite(values[:-1]).any():
            return
        with np.errstate(all="ignore"):
            strength = _strength(values, history.rows)
            kept, error = _pattern(values, history.rows)
            fall = -unusual(history.runs, np.log1p(strength), 0.2 + 0 * kept, _STRENGTH).item()
            turn = -unusual(history.runs, kept, error, _PATTERN.steady(history.steady)).item()
        # A lone earlier run is weighed by itself, which flatters its ties.
        if not usual(strength) >= (_RELATED if len(values) > 2 else _RELATED_IN_ONE_RUN):
            return
        if len(values) <= RECENT_RUNS and not history.steady:
            turn = 0  # A week or two say little of how far the pattern turns with the weather.
        lost = min(fall, _UNRELATED / max(strength[-1], 1e-9))
        if strength[-1] < _UNRELATED or lost > turn:
            score = max(lost, min(turn, (1 - kept[-1]) / (1 - _PATTERN_KEPT)))
            yield Symptom(
                "relation", score, "has lost its ties to the other columns, as if joined to the wrong rows"
            )
        else:
            words = "goes with the other columns in a new way, as if recoded, swapped or on another clock"
            yield Symptom("relation", min(turn, (1 - kept[-1]) / (1 - _PATTERN_KEPT)), words, natural=True)

    def _matrix(self, run: Seen) -> Floats:
        """NaN for an axis that the run lacks, or that had a fault."""
        if run not in self._matrices:
            profile = run.result.profile
            axes = profile.axes if profile else ()
            matrix = np.full((len(axes) + 1, len(axes) + 1), np.nan)
            above = np.triu_indices(len(axes), 1)
            matrix[above] = matrix.T[above] = np.array(profile.correlations if profile else ()) / 100
            broken = () if run.accepted else {fault.column for fault in run.faults if not fault.spares_values}
            places = {axis: at for at, axis in enumerate(axes) if axis[0] not in broken}
            at = [places.get(axis, -1) for axis in self.axes]
            self._matrices[run] = matrix[at][:, at]
        return self._matrices[run]


def _through_segments(history: ColumnHistory, partners: Collection[str]) -> Iterator[Floats]:
    """Of many categories only a few have axes, but the partners' ranks in each tell the same of all."""
    if history.now.kind != "category" or history.values_held[-1] <= _MANY_CATEGORIES:
        return
    for partner in sorted(partners):
        ranks = BySegment(replace(history, name=partner), "rank")
        own = [column == history.name for column, _ in ranks.names]
        if any(own) and ranks.values[-1].any():
            sizes = ranks.sizes[own]
            # The correlation with a category's flag. Ranks have the variance 1/12.
            yield np.where(ranks.values > 0, ranks.values - 0.5, np.nan)[:, own] * np.sqrt(
                12 * sizes / (1 - sizes)
            )


def _strength(values: Floats, rows: Floats) -> Floats:
    """The mean square of the correlations that are usually large, as a multiple of what chance gives."""
    known = np.isfinite(values)
    squares = np.where(known, values, 0) ** 2
    # Each earlier run is weighed by the others, as the last one is.
    own = np.append(np.ones(len(values) - 1), 0)[:, np.newaxis]
    counts = known[:-1].sum(axis=0) - own * known
    weight = known * (squares[:-1].sum(axis=0) - own * squares * (len(values) > 2)) / np.maximum(counts, 1)
    return rows * (weight * squares).sum(axis=1) / weight.sum(axis=1)


def _pattern(values: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """How much of the usual correlations each run has: 1 is all, 0 none and -1 the opposite. With its error."""
    known = np.isfinite(values)
    filled = np.where(known, values, 0)
    own = np.append(np.ones(len(values) - 1), 0)[:, np.newaxis] * (len(values) > 2)
    counts = known[:-1].sum(axis=0) - own * known
    sums, squares = (each[:-1].sum(axis=0) - own * each for each in (filled, filled**2))
    mean = sums / np.maximum(counts, 1)
    variance = (squares - mean * sums + 2 * _CORRELATION_PRIOR**2) / (counts + 1) + 1 / rows[-1]
    weight = known * mean / variance
    whole = (weight * mean).sum(axis=1)
    return (weight * filled).sum(axis=1) / whole, np.sqrt(np.square(weight).sum(axis=1) / rows) / whole
