"""How far each feature moves the predictions, and how much it adds to the loss."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.analyses.segment_tally import by_segment
from sensiflow.engine.execution.executor import Executor
from sensiflow.engine.execution.job import Job
from sensiflow.engine.metrics.scoring import Rise
from sensiflow.progress import tell

Features = Sequence[tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class Tally:
    """Statistics by feature. It holds no rows, so it may be stored."""

    features: tuple[tuple[int, ...], ...]
    sensitivities: dict[str, Rise]
    """By metric."""
    importances: dict[str, Rise]
    """Empty without labels."""
    moved: NDArray[np.bool_]
    predicted_rows: int
    kept: frozenset[tuple[int, ...]] = frozenset()
    """Of a screen: the features to refine whatever it shows."""
    segments: dict[str, Rise] = field(default_factory=dict)
    """The first metric's sensitivity and importance, with a segment in place of each draw."""

    @property
    def sensitivity(self) -> Rise:
        """By the first metric."""
        return next(iter(self.sensitivities.values()))

    @staticmethod
    def join(tallies: Sequence["Tally"]) -> "Tally":
        """One tally in the columns' order, however the work was split. Of two for a feature, the later counts."""
        latest = {feature: at for at, feature in enumerate(f for each in tallies for f in each.features)}
        features = tuple(sorted(latest))
        at = [latest[feature] for feature in features]

        def joined(parts: list[dict[str, Rise]]) -> dict[str, Rise]:
            return {name: Rise.join([part[name] for part in parts], at) for name in parts[0]}

        return Tally(
            features,
            sensitivities=joined([each.sensitivities for each in tallies]),
            importances=joined([each.importances for each in tallies]),
            moved=np.concatenate([each.moved for each in tallies])[at],
            predicted_rows=sum(each.predicted_rows for each in tallies),
            segments=joined([each.segments for each in tallies]),
        )


def tally(
    job: Job,
    features: Features,
    rows: int,
    executor: Executor,
    step: str,
    every_metric: bool = False,
    segmented: bool = False,
) -> Tally:
    """On so many of the sample's rows. `step` is what the progress is called."""
    distinct, names = list(dict.fromkeys(features)), list(job.sample.metrics)[: None if every_metric else 1]
    for name in names:  # Before the threads start, so that they share them.
        job.references(rows, job.sample.metrics[name])
    if segmented:
        by_segment(job, rows)
    parts = executor.deal(job, distinct, job.draws * len(job.rows(rows)))
    tallies, done = [], 0
    for each in executor.map(partial(_tally_part, size=rows, names=names, segmented=segmented), job, parts):
        tallies.append(each)
        done += len(each.features)
        tell(step, done, len(distinct))
    return Tally.join(tallies)


def _tally_part(job: Job, features: Features, size: int, names: Sequence[str], segmented: bool) -> Tally:
    batches = job.batches(features, job.draws * len(job.references(size).rows))
    tallies = [_tally_batch(job, batch, size, names, segmented) for batch in batches]
    return Tally.join(tallies) if len(tallies) > 1 else tallies[0]


def _tally_batch(job: Job, features: Features, size: int, names: Sequence[str], segmented: bool) -> Tally:
    metrics, first = {name: job.sample.metrics[name] for name in names}, job.references(size)
    changes = job.changes(features, first.rows)
    predicted, predicted_rows = job.predict_for(metrics.values(), first.rows, changes)
    donors = [change.picks if change.values is None else None for change in changes]
    sensitivities, importances = {}, {}
    for name, metric in metrics.items():
        references = job.references(size, metric)
        sensitivities[name] = references.own.rise(predicted.read_by(references.own.metric), donors)
        if references.labels:
            importances[name] = references.labels.rise(predicted.read_by(metric), donors)
    moved = np.count_nonzero(np.nan_to_num(sensitivities[names[0]].draws), axis=1) > 0
    outputs = predicted.read_by(first.own.metric)
    for position in np.flatnonzero(~moved):
        moved[position] = (outputs[position] != first.own.unperturbed[0]).any()
    scorers = by_segment(job, size) if segmented else None
    segments, further_rows = scorers.rises(job, predicted, changes) if scorers else ({}, 0)
    return Tally(
        tuple(features), sensitivities, importances, moved, predicted_rows + further_rows, segments=segments
    )
