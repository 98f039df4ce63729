"""The segments in which a model's error rose by more than it did elsewhere."""

from collections.abc import Sequence
from math import comb

import numpy as np
from scipy.special import stdtrit

from sensiflow.drift.fault import Segment
from sensiflow.drift.scores import WorseSegment
from sensiflow.drift.unusual import usual
from sensiflow.engine.analyses.predictions import Predictions
from sensiflow.engine.arrays import Flags, Floats
from sensiflow.engine.columns.disclosure import LEAST_UNITS
from sensiflow.engine.columns.segments import Split
from sensiflow.engine.metrics.metric import divide
from sensiflow.result import Result

_MOST_NAMED = 3
_BY_CHANCE = 0.02
_LEAST_RISE = 0.1
# The rise within a segment, as a multiple of that outside it.
_STANDS_OUT = 2
_LEAST_WEATHER = 0.05
_RUNS = 12


def between_models(
    splits: Sequence[Split], before: Floats, after: Floats, predictions: Predictions
) -> tuple[WorseSegment, ...]:
    """From each row's errors. A segment's rows are set aside once it is named, so that its likes are not."""
    assert predictions.labelled
    whole, block = predictions.labelled.weight, predictions.block
    segments = [(split, at) for split in splits for at in range(len(split.values))]
    left = whole
    found: list[WorseSegment] = []
    while segments and len(found) < _MOST_NAMED:
        scores, blocks = np.hstack([_excess(split, before, after, left, block) for split in splits])
        # A small segment's standard error is itself unsure, so its bar is Student's.
        scores[scores < -stdtrit(np.maximum(blocks - 1, 1), _BY_CHANCE / len(scores))] = 0
        if not scores.any():
            break
        split, at = segments[int(scores.argmax())]
        inside = whole * (split.codes == at)
        change = float(divide(inside @ after, inside @ before, np.inf)) - 1
        found.append(WorseSegment(Segment(split.column, (split.values[at],)), float(inside.sum()), change))
        left = left * (split.codes != at)
    return tuple(each for each in found if _LEAST_RISE <= each.change < np.inf)


def _excess(split: Split, before: Floats, after: Floats, weight: Floats, block: np.ndarray) -> Floats:
    """By how many standard errors each segment's error is above what the rise outside it would make it.

    A second row has the number of blocks that this rests on.
    """
    shape = len(split.values) + 1, int(block.max()) + 1
    old, new, rows = (
        np.bincount(split.codes * shape[1] + block, weight * each, shape[0] * shape[1]).reshape(shape)
        for each in (before, after, 1)
    )
    old_outside, new_outside = old.sum(axis=0) - old, new.sum(axis=0) - new
    ratio, outside = (
        divide(new.sum(axis=1), old.sum(axis=1)),
        divide(new_outside.sum(axis=1), old_outside.sum(axis=1)),
    )

    def variance(new: Floats, old: Floats, ratio: Floats) -> Floats:
        return divide(np.square(new - ratio[:, np.newaxis] * old).sum(axis=1), old.sum(axis=1) ** 2)

    error = np.sqrt(variance(new, old, ratio) + variance(new_outside, old_outside, outside))
    blocks = np.count_nonzero(rows, axis=1)
    shown = (blocks >= LEAST_UNITS) & _stands_out(ratio, outside)
    return np.array([shown * divide(ratio - np.maximum(outside, 1), error), blocks])[:, :-1]


def between_runs(earlier: Sequence[Result], now: Result) -> tuple[WorseSegment, ...]:
    """From the stored errors. They are of the one column whose segments part the rise from the rest best."""
    performance = now.profile and now.profile.performance
    if not (now.profile and performance and performance.error and performance.segment_errors):
        return ()
    segments, known = now.profile.segments, [_errors(run) for run in (*earlier[-_RUNS:], now)]
    errors = np.array([[each.get(segment[:2]) for segment in segments] for each in known], float)
    columns, values, parts = (np.array(each) for each in zip(*segments, strict=True))
    sampling = (
        (performance.error_deviation or 0) / performance.error / np.sqrt(parts * now.scores.labelled_rows)
    )
    before, after = usual(errors), errors[-1]
    names = list(dict.fromkeys(columns.tolist()))
    best = np.log(len(names) / _BY_CHANCE)
    found: tuple[WorseSegment, ...] = ()
    for column in names:
        own = np.flatnonzero((columns == column) & (before > 0) & (after > 0))
        own = own[np.argsort(before[own] / after[own])]
        noise = np.maximum(np.hypot(sampling[own], _LEAST_WEATHER), _weather(errors[:-1, own]))
        for count in range(1, len(own)):
            worse, rest = own[:count], own[count:]
            inside, outside = (parts[at] @ after[at] / (parts[at] @ before[at]) for at in (worse, rest))
            variance = sum(1 / (each**-2).sum() for each in np.split(noise, [count]))
            # Among many segments some are always the worst, so each way to choose them counts against it.
            evidence = np.log(inside / max(outside, 1)) ** 2 / variance / 2 - np.log(
                float(comb(len(own), count))
            )
            if evidence > best and _stands_out(after[worse[-1]] / before[worse[-1]], outside):
                segment = Segment(column, tuple(values[worse].tolist()))
                best, found = evidence, (WorseSegment(segment, float(parts[worse].sum()), float(inside) - 1),)
    return found


def _weather(errors: Floats) -> float:
    """How much the logarithm of a segment's error varies from run to run, beyond what all share."""
    logs = np.log(errors[(errors > 0).all(axis=1)])
    if min(logs.shape) < 2:
        return 0.0
    logs -= logs.mean(axis=0)
    logs -= logs.mean(axis=1, keepdims=True)
    return float(np.sqrt(np.square(logs).sum() / (len(logs) - 1) / (logs.shape[1] - 1)))


def _errors(run: Result) -> dict[tuple[str, str], float | None]:
    if not (run.profile and run.profile.performance):
        return {}
    names = [segment[:2] for segment in run.profile.segments]
    return dict(zip(names, run.profile.performance.segment_errors, strict=False))


def _stands_out(inside: Floats, outside: Floats) -> Flags:
    return inside - 1 >= np.maximum(_STANDS_OUT * (outside - 1), _LEAST_RISE)
