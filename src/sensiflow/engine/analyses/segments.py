"""From tallies to each segment's shares, importances and score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow.engine.analyses.intervals import Estimate, columns_of, shares
from sensiflow.engine.analyses.segment_scoring import scorer, without_spread
from sensiflow.engine.analyses.segment_tally import IMPORTANCE, SENSITIVITY, by_segment, segments_in
from sensiflow.engine.analyses.sensitivity import Tally
from sensiflow.engine.arrays import Flags, Floats, Positions
from sensiflow.engine.execution.job import Job
from sensiflow.engine.metrics.confusion import Ratio
from sensiflow.engine.metrics.metric import Metric, divide
from sensiflow.engine.metrics.ranking import Ranking
from sensiflow.engine.sampling.sample import Sample
from sensiflow.errors import listed


@dataclass(frozen=True, eq=False)
class InSegment:
    """A segment's figures, in the order of the sample's features."""

    column: str
    value: str
    rows: int
    part: float
    """Of the table, by weight."""
    evidence: dict[str, float]
    """About how many units the sensitivity rests on, and how many the importance and the loss."""
    sensitivity: Estimate
    importance: Estimate | None = None
    loss: Estimate | None = None
    error: Estimate | None = None
    """The loss in a form that one segment can be set against another by."""


def measure_segments(job: Job, tally: Tally, at: Sequence[int]) -> tuple[InSegment, ...]:
    """`at` is each feature's place in the tally."""
    sample, scored = job.sample, by_segment(job, len(job.sample.table))
    if scored is None:
        return ()
    segments, whole = segments_in(sample), job.references(len(sample.table)).labels
    figures = {name: (rise.draws[at], rise.blocks[at]) for name, rise in tally.segments.items()}
    if whole:
        figures["loss"] = figures["error"] = scored.scorers[IMPORTANCE].losses()
        if (metric := without_spread(whole)) is not whole.metric:
            figures["error"] = scorer(
                sample, whole, metric, whole.rows, [each.rows for each in segments]
            ).losses()
    return tuple(
        InSegment(
            each.column,
            each.value,
            len(each.rows),
            float(sample.design.weight[each.rows].sum()),
            {name: own.evidence[place] for name, own in scored.scorers.items()},
            **{
                name: Estimate(values[:, place], blocks[:, place])
                for name, (values, blocks) in figures.items()
            },
        )
        for place, each in enumerate(segments)
    )


def segment_table(
    sample: Sample, segments: Sequence[InSegment], names: NDArray[Any], stage: Positions
) -> pd.DataFrame:
    """A row per segment and feature, best first within a segment."""
    count = len(names)
    columns: dict[str, Any] = {
        name: np.array([getattr(each, name) for each in segments], kind).repeat(count)
        for name, kind in {"column": object, "value": object, "rows": np.int64, "part": float}.items()
    }
    columns["feature"] = np.tile(names, len(segments))
    metric, moves = sample.metric, np.any([each.sensitivity.value > 0 for each in segments], axis=0)
    columns |= _joined([_shares(metric, each, moves) for each in segments], "share")
    columns["stage"] = np.tile(stage, len(segments))
    if sample.labels:
        importances = [_importances(metric, each, moves) for each in segments]
        scores = _joined([_score(metric, each) for each in segments], "score")
        columns |= _joined(importances, "importance") | {
            name: each.repeat(count) for name, each in scores.items()
        }
    # Rounded, so that features which tie keep their order on every route.
    order = np.lexsort((-np.round(columns["share"], 9), np.arange(len(segments)).repeat(count)))
    return pd.DataFrame({name: values[order] for name, values in columns.items()})


def segment_notes(sample: Sample, segments: Sequence[InSegment]) -> list[str]:
    notes, metric = [], sample.metric.name
    for cut in sample.cuts:
        own = [each for each in segments if each.column == cut.column]
        if not own:
            notes.append(f"'{cut.column}' has no segments: it would take two, of ten units each.")
        elif sum(each.rows for each in own) < len(sample.table):
            notes.append(
                f"The rarest values of '{cut.column}' lie in no segment, as under ten units hold them."
            )
        if lacking := [each.value for each in own if np.isnan(each.sensitivity.value).all()]:
            notes.append(
                f"Where '{cut.column}' is {listed(lacking)}, the metric {metric} is undefined on the model's "
                "predictions, as when they are all of one class, so shares are missing."
            )
        if lacking := [each.value for each in own if each.loss and np.isnan(each.loss.value).all()]:
            notes.append(
                f"Where '{cut.column}' is {listed(lacking)}, the labels are too few or too alike for the metric "
                f"{metric}, so the score and importances are missing."
            )
    return notes


def _unseen(metric: Metric, evidence: float) -> float:
    """The rule of three: a metric that counts rows may be this far off where a few rows show no spread."""
    counts = isinstance(metric, Ranking | Ratio) or metric.name == "accuracy"
    return 3 / max(evidence, 3) if counts else 0


def _shares(metric: Metric, segment: InSegment, moves: Flags) -> dict[str, Floats]:
    """`moves` marks the features that move a prediction in some segment, and so could in this one."""
    columns = columns_of("share", shares(segment.sensitivity), 0, 100)
    unseen = _unseen(metric, segment.evidence[SENSITIVITY]) * (moves & (segment.sensitivity.value == 0))
    could_be = 100 * divide(unseen, unseen + np.nansum(segment.sensitivity.value))
    return columns | {"share_high": np.maximum(columns["share_high"], could_be)}


def _importances(metric: Metric, segment: InSegment, moves: Flags) -> dict[str, Floats]:
    assert segment.importance
    columns = columns_of("importance", segment.importance)
    unseen = _unseen(metric, segment.evidence[IMPORTANCE]) * (moves & (segment.importance.error == 0))
    return columns | {
        "importance_low": columns["importance_low"] - unseen,
        "importance_high": columns["importance_high"] + unseen,
    }


def _score(metric: Metric, segment: InSegment) -> dict[str, Floats]:
    loss = segment.loss
    assert loss
    low, high = loss.reported_interval()
    if unseen := _unseen(metric, segment.evidence[IMPORTANCE]):
        low, high = np.minimum(low, 1 - unseen), np.clip(high, unseen, 1)
    ends = [np.maximum(low, np.minimum(loss.value, 0)), loss.value, high]
    first, score, last = (np.array([metric.score(each.item())]) for each in ends)
    return {"score": score, "score_low": np.minimum(first, last), "score_high": np.maximum(first, last)}


def _joined(parts: Sequence[dict[str, Floats]], name: str) -> dict[str, Floats]:
    names = (name, f"{name}_low", f"{name}_high")
    return {each: np.concatenate([np.empty(0), *(part[each] for part in parts)]) for each in names}
