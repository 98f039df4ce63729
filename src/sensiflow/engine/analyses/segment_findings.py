"""The segments in which the model leans on other features, or does worse, than in the column's other segments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from sensiflow.engine.analyses.fold import Fold
from sensiflow.engine.analyses.intervals import Estimate, shares
from sensiflow.engine.analyses.segment_scoring import SQUARED_ERROR, without_spread
from sensiflow.engine.analyses.segment_tally import IMPORTANCE, SENSITIVITY
from sensiflow.engine.analyses.segments import InSegment
from sensiflow.engine.arrays import Flags, Floats, Positions
from sensiflow.engine.columns.disclosure import LEAST_UNITS
from sensiflow.engine.execution.job import Job
from sensiflow.engine.metrics.metric import divide
from sensiflow.engine.sampling.sample import Sample
from sensiflow.errors import listed
from sensiflow.result_parts import Finding

# For each of the two findings, over all columns, segments and features together.
_BY_CHANCE = 0.02
_LEAST_POINTS = 10
_LEAST_RISE = 0.25


@dataclass(frozen=True, eq=False)
class _Gaps:
    """Each of a column's segments against the mean of the others. All are shaped (segments, figures)."""

    inside: Floats
    outside: Floats
    is_sure: Flags

    @property
    def gap(self) -> Floats:
        return self.inside - self.outside


def segment_findings(job: Job, test: Fold) -> Iterator[Finding]:
    """At most two for a column."""
    chance = _BY_CHANCE / max(len(test.segments), 1)
    for cut in job.sample.cuts:
        own = [each for each in test.segments if each.column == cut.column]
        moved = [each for each in own if np.nansum(each.sensitivity.value) > 0]
        scored = [each for each in own if each.error and np.isfinite(each.error.value).all()]
        yield from _leaning(job.sample, moved, chance) if len(moved) > 1 else ()
        yield from _worse(job, scored, chance) if len(scored) > 1 else ()


def _leaning(sample: Sample, segments: Sequence[InSegment], chance: float) -> Iterator[Finding]:
    column, names = segments[0].column, sample.table.names
    # The values in a column's outer bands lie far from the new ones. That lifts its share there in any model.
    others = np.array([all(names[at] != column for at in each.columns) for each in sample.features])
    apart = [
        shares(Estimate(each.sensitivity.value * others, each.sensitivity.blocks * others[:, np.newaxis]))
        for each in segments
    ]
    large = np.flatnonzero((np.array([each.value for each in apart]) >= _LEAST_POINTS).any(axis=0))
    if not len(large):
        return
    # Which shares come out large is partly chance too, so more count as tried, and each in both directions.
    chance /= 2 * max(2 * len(large), 10)
    whole = [shares(each.sensitivity) for each in segments]
    tested, shown = (
        _gaps(segments, [_some(each, large) for each in found], SENSITIVITY, chance)
        for found in (apart, whole)
    )
    moves_others = np.array([[np.nansum(each.value) > 0] for each in apart])
    matters = (np.abs(tested.gap) >= _LEAST_POINTS) & (shown.gap * np.sign(tested.gap) >= _LEAST_POINTS)
    gaps = np.where(tested.is_sure & matters & moves_others, shown.gap, 0)
    sizes = np.abs(gaps).max(axis=1).round(6)
    if not sizes.any():
        return
    first, *rest = sorted(np.flatnonzero(sizes).tolist(), key=lambda at: (-sizes[at], segments[at].part))
    ends = {"more": gaps[first].argmax(), "less": gaps[first].argmin()}
    ends = {way: at for way, at in ends.items() if gaps[first, at] * (1 if way == "more" else -1) > 0}
    features = tuple(sample.features[large[at]].name for at in ends.values())
    leanings = (
        f"{way} on '{name}' (a share of {shown.inside[first, at]:.0f} against {shown.outside[first, at]:.0f})"
        for name, (way, at) in zip(features, ends.items(), strict=True)
    )
    also = [segments[at].value for at in rest] if len(segments) > 2 else []
    yield Finding(
        "segment",
        features,
        f"Where '{column}' is '{segments[first].value}', the model leans {' and '.join(leanings)} than in the "
        f"other segments.{f' It also leans differently in {listed(also, 3)}.' if also else ''}",
    )


def _worse(job: Job, segments: Sequence[InSegment], chance: float) -> Iterator[Finding]:
    whole = job.references(len(job.sample.table)).labels
    assert whole
    found = _gaps(segments, [each.error for each in segments if each.error], IMPORTANCE, chance)
    inside, outside = found.inside[:, 0], found.outside[:, 0]
    is_worse = found.is_sure[:, 0] & (inside - outside > _LEAST_RISE * np.abs(outside))
    metric = without_spread(whole)
    if metric is not SQUARED_ERROR:
        # A metric that sums over the rows is worst in the largest segment, but never worse than in the table.
        is_worse &= inside > whole.before.value.mean()
    if not is_worse.any():
        return
    first, *rest = sorted(np.flatnonzero(is_worse).tolist(), key=lambda at: -inside[at])
    score, usual = (
        each[first] if metric is SQUARED_ERROR else metric.score(each[first]) for each in (inside, outside)
    )
    also = f" It also does worse in {listed((segments[at].value for at in rest), 3)}." if rest else ""
    yield Finding(
        "segment",
        (),
        f"Where '{segments[0].column}' is '{segments[first].value}', the model does worse: {metric.name} is "
        f"{score:.3g}, against {usual:.3g} in the other segments.{also}",
    )


def _gaps(segments: Sequence[InSegment], figures: Sequence[Estimate], of: str, chance: float) -> _Gaps:
    """`chance` is how often noise alone may make one gap look sure, in one direction."""
    part = np.array([each.part for each in segments])
    units = np.array([[each.evidence[of]] for each in segments])
    value, blocks = np.stack([each.value for each in figures]), np.stack([each.blocks for each in figures])
    others = part * (1 - np.eye(len(part)))
    others = divide(others, others.sum(axis=1, keepdims=True))
    outside, outside_blocks = others @ value, np.tensordot(others, blocks, 1)
    # A small segment that lacks the rare large losses looks both different and sure of it. If it were like the
    # others, its noise would be theirs, scaled to its size.
    if_alike = np.square(outside_blocks).sum(axis=-1) * divide(units.sum(), units)
    variance = np.maximum(np.square(blocks - outside_blocks).sum(axis=-1), if_alike)
    fewer = np.minimum(units, units.sum() - units)
    bar = -stdtrit(np.clip(fewer, 2, max(blocks.shape[-1], 2)) - 1, chance)
    is_beyond = np.abs(value - outside) > bar * np.sqrt(variance)
    return _Gaps(value, outside, is_beyond & (fewer.round(6) >= LEAST_UNITS))


def _some(figures: Estimate, at: Positions) -> Estimate:
    return Estimate(figures.value[at], figures.blocks[at])
