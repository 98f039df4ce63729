"""The segments' part of a tally, from the tally's own predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from sensiflow.engine import memory
from sensiflow.engine.analyses.segment_scoring import BLOCKS, Figures, Scorer, scorer, without_spread
from sensiflow.engine.arrays import Positions
from sensiflow.engine.columns.disclosure import LEAST_UNITS
from sensiflow.engine.execution.job import Job
from sensiflow.engine.metrics.scoring import Predicted, Rise
from sensiflow.engine.routes.route import Change
from sensiflow.engine.sampling.sample import Sample

SENSITIVITY, IMPORTANCE = "sensitivity", "importance"
# For each segment and feature, two figures' blocks in a few copies; for each cell and column, two sparse sums.
_FIGURE_BYTES, _CELL_BYTES = 96 * BLOCKS, 120


@dataclass(frozen=True, eq=False)
class Segment:
    column: str
    value: str
    rows: Positions


def segments_in(sample: Sample) -> list[Segment]:
    return [
        Segment(cut.column, value, np.flatnonzero(cut.split.codes == code))
        for cut in sample.cuts
        if cut.split
        for code, value in enumerate(cut.split.values)
    ]


class _OnRows:
    """Some segments, each on those of its rows that are among these."""

    def __init__(self, job: Job, rows: Positions, within: Sequence[Positions]) -> None:
        sample, whole = job.sample, job.references(len(job.sample.table))
        self.rows, self._reads = rows, {SENSITIVITY: whole.own.metric, IMPORTANCE: sample.metric}
        self.scorers = {SENSITIVITY: scorer(sample, whole.own, without_spread(whole.own), rows, within)}
        if whole.labels:
            self.scorers[IMPORTANCE] = scorer(sample, whole.labels, sample.metric, rows, within)

    def rises(self, predicted: Predicted, changes: Sequence[Change]) -> dict[str, Figures]:
        donors = [change.picks if change.values is None else None for change in changes]
        return {
            name: each.rises(predicted.read_by(self._reads[name]), donors)
            for name, each in self.scorers.items()
        }


class BySegment:
    """All segments, on so many of the sample's rows.

    A screen's few rows may miss a small segment. That one is screened on rows of its own, which are the only
    further predictions that segments cost.
    """

    def __init__(self, job: Job, size: int) -> None:
        sample, rows, segments = job.sample, job.rows(size), segments_in(job.sample)
        needed = len(segments) * len(sample.features) * _FIGURE_BYTES
        needed += len(sample.cuts) * len(rows) * job.draws * _CELL_BYTES
        memory.require(
            needed, sample.settings.memory, "Measuring the segments", "name fewer columns in `segments`"
        )
        within = [each.rows[np.isin(each.rows, rows, kind="table")] for each in segments]
        is_missed = np.array([len(np.unique(sample.unit[each])) < LEAST_UNITS for each in within])
        seen = [within[at] for at in np.flatnonzero(~is_missed)]
        missed = [_some_of(sample, segments[at].rows) for at in np.flatnonzero(is_missed).tolist()]
        self._seen = _OnRows(job, rows, seen) if seen else None
        self._missed = _OnRows(job, np.unique(np.concatenate(missed)), missed) if missed else None
        self._order = np.argsort(np.argsort(is_missed, kind="stable"))

    @property
    def scorers(self) -> dict[str, Scorer]:
        """Where the size is the whole sample's, so that no segment is missed."""
        assert self._seen
        return self._seen.scorers

    def rises(self, job: Job, predicted: Predicted, changes: Sequence[Change]) -> tuple[dict[str, Rise], int]:
        """Each with a segment in place of a draw; and how many further rows were predicted."""
        found, predicted_rows = [self._seen.rises(predicted, changes)] if self._seen else [], 0
        if missed := self._missed:
            pieces, count = [], len(job.batches(changes, job.draws * len(missed.rows)))
            for some in np.array_split(np.arange(len(changes)), count):
                further = job.changes([changes[at].columns for at in some], missed.rows)
                predicted, more = job.predict_for([job.sample.metric], missed.rows, further)
                pieces.append(missed.rises(predicted, further))
                predicted_rows += more
            found.append(_joined(pieces, axis=0))
        return {
            name: Rise(np.zeros(len(values)), values[:, self._order], blocks[:, self._order])
            for name, (values, blocks) in _joined(found, axis=1).items()
        }, predicted_rows


_MADE: WeakKeyDictionary[Job, dict[int, BySegment]] = WeakKeyDictionary()


def by_segment(job: Job, size: int) -> BySegment | None:
    """Made once in each process that has the job. None without segments."""
    if not any(cut.split for cut in job.sample.cuts):
        return None
    made = _MADE.setdefault(job, {})
    if size not in made:
        made[size] = BySegment(job, size)
    return made[size]


def _joined(parts: Sequence[dict[str, Figures]], axis: int) -> dict[str, Figures]:
    def joined(name: str, at: int) -> np.ndarray:
        return np.concatenate([part[name][at] for part in parts], axis)

    return parts[0] if len(parts) == 1 else {name: (joined(name, 0), joined(name, 1)) for name in parts[0]}


def _some_of(sample: Sample, rows: Positions) -> Positions:
    """Twenty or more of these rows, spread over the strata, in which there are ten units."""
    design, size = sample.design, 2 * LEAST_UNITS
    own = replace(design, order=design.order[np.isin(design.order, rows)])
    while len(np.unique(sample.unit[some := own.subset(size)])) < LEAST_UNITS:
        size *= 2
    return some
