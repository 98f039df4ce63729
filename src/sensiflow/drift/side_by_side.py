"""The gate's two models side by side: row by row where both are at hand, and else from what was stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from sensiflow.drift.scores import Comparison, Side, Worse
from sensiflow.drift.worse_segments import between_models
from sensiflow.engine.analyses.paired import Change, around, paired_change
from sensiflow.engine.analyses.predictions import Labelled, Predictions, decisions
from sensiflow.engine.arrays import Floats
from sensiflow.engine.columns.segments import Split
from sensiflow.engine.execution.job import Job
from sensiflow.engine.metrics.metric import divide
from sensiflow.result import Result
from sensiflow.result_parts import Performance

_PART_OF_THE_RISE = 0.25
_RANKING_RISE = (0.02, 0.1)


@dataclass(frozen=True, eq=False, repr=False)
class Answers:
    """One model on the gate's rows. It holds rows, so it is never stored."""

    result: Result
    predictions: Predictions
    decisions: NDArray[Any] | None

    @classmethod
    def of(cls, result: Result, job: Job) -> "Answers":
        return cls(result, Predictions.of(job), decisions(job))


def row_by_row(old: Answers, new: Answers, splits: Sequence[Split]) -> Comparison:
    found = replace(_unpaired(old.result, new.result), same_rows=True)
    if old.predictions.kind == new.predictions.kind == "clusters":
        old = _renumbered(old, new.predictions)
    if old.decisions is not None and new.decisions is not None and old.decisions.shape == new.decisions.shape:
        found = replace(found, flipped=_flipped(old.decisions, new.decisions, new.predictions.weight))
    before, after = old.predictions, new.predictions
    if before.labelled and after.labelled and new.result.scores.can_be_judged:
        found = _with_loss(found, before.labelled.loss_blocks, after.labelled.loss_blocks)
    if (outputs := _aligned(before, after)) is None:
        return found
    moves = after.outputs - outputs
    found = _with_moves(found, moves, outputs, after)
    if not (before.labelled and after.labelled and found.loss_change):
        return found
    if (
        before.labelled.errors is None
        or after.labelled.errors is None
        or before.are_like_labels != after.are_like_labels
    ):
        return found
    return replace(
        found,
        segments=between_models(splits, before.labelled.errors, after.labelled.errors, after),
        error_to_recover=_to_recover(moves, after, after.labelled) if after.estimates_labels else None,
    )


def from_stored(old: Result, new: Result) -> Comparison:
    """Runs of the same rows and labels are paired all the same, by the parts of their losses."""
    found = _unpaired(old, new)
    before, after = found.in_service.performance, found.candidate.performance
    if not (before and after):
        return found
    found = replace(found, same_rows=old.data_fingerprint == new.data_fingerprint)
    if found.same_rows and (shift := mean_shift(found)) is not None:
        error = float(np.sqrt(2 / new.scores.rows)) if new.scores.rows < new.scores.table_rows else 0.0
        found = replace(found, mean_shift=around(shift, error, new.scores.rows))
    # The same labels in the same order will do, as the new model may read other columns of these rows.
    if can_be_paired(before, after) and new.scores.can_be_judged:
        found = _with_loss(found, np.array(before.loss_blocks), np.array(after.loss_blocks))
    return found


def can_be_paired(one: Performance, other: Performance) -> bool:
    return one.labels_digest == other.labels_digest and len(one.loss_blocks) == len(other.loss_blocks) > 0


def loss_change(old: Side, new: Side, old_blocks: Floats, new_blocks: Floats) -> Change | None:
    if old.loss is None or new.loss is None:
        return None
    return paired_change(old.loss, new.loss, old.constant_loss, old_blocks, new_blocks)


def mean_shift(comparison: Comparison) -> float | None:
    """From the sides' own means, of the output that moves most."""
    before, after = comparison.in_service.performance, comparison.candidate.performance
    if not (before and after and (names := [name for name in before.means if name in after.means])):
        return None
    units = _units(*(np.array([each.deviations[name] for name in names]) for each in (before, after)))
    shifts = divide(np.array([after.means[name] - before.means[name] for name in names]), units)
    return float(shifts[np.abs(shifts).argmax()])


def _unpaired(old: Result, new: Result) -> Comparison:
    return Comparison(
        metric=str(new.settings.metric), in_service=_side(old), candidate=_side(new), same_rows=False
    )


def _side(result: Result) -> Side:
    scores, performance = result.scores, result.profile and result.profile.performance
    brief = replace(performance, segment_errors=()) if performance else None
    return Side(None, None, scores.score, scores.loss, scores.constant_loss, brief)


def _with_loss(found: Comparison, old_blocks: Floats, new_blocks: Floats) -> Comparison:
    # A metric that we only call has fewer blocks for a model of many classes, each a sum of the finer ones.
    count = min(len(old_blocks), len(new_blocks))
    old, new = (np.bincount(np.arange(len(each)) % count, each) for each in (old_blocks, new_blocks))
    change = loss_change(found.in_service, found.candidate, old, new)
    is_worse = change is not None and change.low > 0
    worse = _what_got_worse(found.in_service.performance, found.candidate.performance) if is_worse else None
    return replace(found, loss_change=change, worse=worse)


def _what_got_worse(before: Performance | None, after: Performance | None) -> Worse | None:
    """An error is what recalibrating would remove, and the rest, which only a better ranking can."""
    if not (before and after) or before.calibration_error is None or after.calibration_error is None:
        return None
    assert before.error is not None and after.error is not None
    rise = after.error - before.error
    of_scale = after.error * after.calibration_error - before.error * before.calibration_error
    least, most = (part * before.error for part in _RANKING_RISE)
    if rise - of_scale < np.clip(_PART_OF_THE_RISE * rise, least, most) and of_scale > rise / 2:
        return "scale"
    return "both" if of_scale > _PART_OF_THE_RISE * abs(rise) else "ranking"


def _renumbered(old: Answers, new: Predictions) -> Answers:
    """Each cluster under the number of the new one with which it shares most rows."""
    before = old.predictions
    matched, partners = linear_sum_assignment((before.outputs * new.weight) @ new.outputs.T, maximize=True)
    numbers = np.full(len(before.names), -1)
    numbers[matched] = partners
    names = tuple(new.names[number] if number >= 0 else f"gone {at}" for at, number in enumerate(numbers))
    assert old.decisions is not None
    return Answers(old.result, replace(before, names=names), numbers[old.decisions])


def _flipped(old: NDArray[Any], new: NDArray[Any], weight: Floats) -> float:
    """As text where the types differ, as those of a model that was exported may."""
    alike = old.dtype.kind in "biuf" and new.dtype.kind in "biuf"
    differ = old != new if alike else old.astype(str) != new.astype(str)
    return float(weight @ np.atleast_2d(differ).any(axis=0))


def _aligned(before: Predictions, after: Predictions) -> Floats | None:
    """The earlier model's outputs in the order of the later one's; 0 for a class that it lacks."""
    if before.response != after.response:
        return None
    if before.response == "value" or not set(before.names) & set(after.names):
        return before.outputs if len(before.names) == len(after.names) else None
    own = dict(zip(before.names, before.outputs, strict=True))
    return np.array([own.get(name, np.zeros(len(before.weight))) for name in after.names])


def _with_moves(found: Comparison, moves: Floats, outputs: Floats, after: Predictions) -> Comparison:
    weight = after.weight
    units = _units(*(_deviations(each, weight) for each in (outputs, after.outputs)))
    scaled = divide(moves, units[:, np.newaxis])
    shifts = scaled @ weight
    at = int(np.abs(shifts).argmax())
    blocks = np.bincount(after.block, weight * (scaled[at] - shifts[at]))
    return replace(
        found,
        mean_shift=around(float(shifts[at]), float(np.linalg.norm(blocks)), len(blocks)),
        distance=float(np.sqrt((np.square(scaled) @ weight).mean())),
    )


def _deviations(outputs: Floats, weight: Floats) -> Floats:
    varies = np.ptp(outputs, axis=1) > 0
    return varies * np.sqrt(np.square(outputs - (outputs @ weight)[:, np.newaxis]) @ weight)


def _units(before: Floats, after: Floats) -> Floats:
    """An output that hardly varied, as a rare class's, would make any move look vast."""
    return np.maximum(before, after / 2)


def _to_recover(moves: Floats, after: Predictions, labelled: Labelled) -> float:
    """The best blend of the two models takes the errors' projection on their difference."""
    assert labelled.errors is not None
    along = (((after.outputs - labelled.truth) * moves) @ labelled.weight).sum()
    lengths = (np.square(moves) @ labelled.weight).sum() * (labelled.errors @ labelled.weight)
    return float(divide(max(along, 0) ** 2, lengths))
