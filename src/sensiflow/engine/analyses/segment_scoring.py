"""Scores a tally's predictions once more within each segment, as if its rows were the table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from sensiflow.engine import memory
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.design import Design
from sensiflow.engine.columns.disclosure import LEAST_UNITS
from sensiflow.engine.execution.job import Job
from sensiflow.engine.metrics.metric import Metric, divide
from sensiflow.engine.metrics.rowwise import Mean, Unexplained, squared_error
from sensiflow.engine.metrics.scoring import Predicted, Reference, Rise
from sensiflow.engine.routes.route import Change
from sensiflow.engine.sampling.sample import Sample

# A segment has fewer rows than the table, and each block is kept for each segment and feature.
_BLOCKS = 64
_FIGURE_BYTES = 64 * _BLOCKS
_CELL_BYTES = 120
SQUARED_ERROR = Mean(name="the mean squared error", reads="value", best=0.0, of=squared_error)

Rises = dict[int, Rise]
"""By a segment's position among all."""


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


def without_spread(reference: Reference) -> Metric:
    """R² divides by the spread within a segment, which may be none, and makes a narrow segment look bad."""
    metric = reference.metric
    is_r2 = isinstance(metric, Unexplained) and not metric.centred and len(reference.truth) == 1
    return SQUARED_ERROR if is_r2 else metric


class Scored:
    """Some of the sample's rows against the whole sample's truth. New values still come from any row."""

    def __init__(self, sample: Sample, whole: Reference, rows: Positions, metric: Metric) -> None:
        weight, unit = whole.weight[rows], sample.unit[rows]
        by_unit = np.bincount(unit, weight)
        counted = (weight > 0) & (np.count_nonzero(by_unit) >= LEAST_UNITS)
        design = replace(sample.design, block=sample.design.block % _BLOCKS)
        truth, unperturbed = (each.take(rows, axis=-1) for each in (whole.truth, whole.unperturbed))
        self.reference = Reference(metric, design, rows, truth, unperturbed, counted)
        # An interval takes every block for a piece of evidence, but a small segment leaves most of them empty.
        units = max(float(divide(by_unit.sum() ** 2, by_unit @ by_unit)), 2)
        student = stdtrit(units - 1, 0.975) / stdtrit(_BLOCKS - 1, 0.975)
        self._widening = max(student * np.sqrt(units / (units - 1)), 1)

    def rise(self, predicted: NDArray[Any], donors: Sequence[Positions | None]) -> Rise:
        rise = self.reference.rise(predicted, donors)
        return replace(rise, blocks=rise.blocks * self._widening)

    @property
    def loss(self) -> tuple[float, Floats]:
        """On unperturbed rows, and each block's part in its error."""
        return float(self.reference.before.value.mean()), self.reference.blocks_before * self._widening


class _Slice:
    """A segment's rows among those that are predicted."""

    def __init__(self, job: Job, rows: Positions, among: Positions) -> None:
        sample, whole = job.sample, job.references(len(job.sample.table))
        self._at, self._metrics = np.searchsorted(among, rows), (whole.own.metric, sample.metric)
        self.own = Scored(sample, whole.own, rows, without_spread(whole.own))
        self.labels = whole.labels and Scored(sample, whole.labels, rows, sample.metric)
        self._last_donors: tuple[Positions, Positions] | None = None

    def rises(self, predicted: Predicted, changes: Sequence[Change]) -> tuple[Rise, Rise | None]:
        donors = [self._donors(each.picks) if each.values is None else None for each in changes]
        for_own, for_labels = (predicted.read_by(metric) for metric in self._metrics)
        taken = for_own.take(self._at, axis=-1)
        sensitivity = self.own.rise(taken, donors)
        if not self.labels:
            return sensitivity, None
        taken = taken if for_labels is for_own else for_labels.take(self._at, axis=-1)
        return sensitivity, self.labels.rise(taken, donors)

    def _donors(self, picks: Positions) -> Positions:
        """A reference does its sums once for the changes that share one array of donors."""
        known = self._last_donors
        if known is None or known[0] is not picks:
            known = self._last_donors = picks, picks.take(self._at, axis=1)
        return known[1]


class Slices:
    """All segments, on so many of the sample's rows.

    A screen's few rows may miss a small segment. That one is screened on rows of its own, the only further
    predictions that segments cost.
    """

    def __init__(self, job: Job, size: int) -> None:
        sample, rows = job.sample, job.rows(size)
        segments = segments_in(sample)
        needed = len(segments) * len(sample.features) * _FIGURE_BYTES
        needed += len(sample.cuts) * len(rows) * job.draws * _CELL_BYTES
        memory.require(
            needed, sample.settings.memory, "Measuring the segments", "name fewer columns in `segments`"
        )
        within = dict(enumerate(np.intersect1d(each.rows, rows, assume_unique=True) for each in segments))
        missed = {
            at: _some_of(segments[at].rows, sample.design, sample.unit)
            for at, held in within.items()
            if len(np.unique(sample.unit[held])) < LEAST_UNITS
        }
        self._further_rows = np.unique(np.concatenate([np.empty(0, np.intp), *missed.values()]))
        self._further = {at: _Slice(job, held, self._further_rows) for at, held in missed.items()}
        self.seen = {at: _Slice(job, held, rows) for at, held in within.items() if at not in missed}

    def rises(self, job: Job, predicted: Predicted, changes: Sequence[Change]) -> tuple[Rises, Rises, int]:
        """The sensitivities, the importances, and how many further rows were predicted."""
        found = {at: each.rises(predicted, changes) for at, each in self.seen.items()}
        features, predicted_rows = [change.columns for change in changes], 0
        if self._further:
            rows, pieces = self._further_rows, []
            batches = job.batches(features, job.draws * len(rows))
            for some in batches:
                changes = job.changes(some, rows)
                predicted, count = job.predict_for([job.sample.metric], rows, changes)
                pieces.append({at: each.rises(predicted, changes) for at, each in self._further.items()})
                predicted_rows += count
            done = [feature for some in batches for feature in some]
            order = [done.index(feature) for feature in features]
            for at in self._further:
                own, labelled = zip(*(piece[at] for piece in pieces), strict=True)
                found[at] = Rise.join(own, order), labelled[0] and Rise.join(labelled, order)
        importances = {at: importance for at, (_, importance) in found.items() if importance}
        return {at: sensitivity for at, (sensitivity, _) in found.items()}, importances, predicted_rows


_SLICES: WeakKeyDictionary[Job, dict[int, Slices]] = WeakKeyDictionary()


def slices(job: Job, size: int) -> Slices:
    """Made once in each process that has the job."""
    by_size = _SLICES.setdefault(job, {})
    if size not in by_size:
        by_size[size] = Slices(job, size)
    return by_size[size]


def _some_of(rows: Positions, design: Design, unit: Positions) -> Positions:
    """Twenty or more of these rows, spread over the strata, in which there are ten units."""
    own, size = replace(design, order=design.order[np.isin(design.order, rows)]), 2 * LEAST_UNITS
    while len(np.unique(unit[some := own.subset(size)])) < LEAST_UNITS:
        size *= 2
    return some
