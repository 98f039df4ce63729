"""How far each feature moves the predictions, and how much it adds to the loss."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.execution.executor import Executor
from sensiflow.engine.execution.job import Job
from sensiflow.engine.metrics.scoring import Rise, readable
from sensiflow.progress import tell

Features = Sequence[tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class Tally:
    """Statistics by feature. It holds no rows, so it may be stored."""

    features: tuple[tuple[int, ...], ...]
    sensitivity: Rise
    importance: Rise | None
    moved: NDArray[np.bool_]
    predicted_rows: int
    kept: frozenset[tuple[int, ...]] = frozenset()
    """Of a screen: the features to refine whatever it shows."""

    @staticmethod
    def join(tallies: Sequence["Tally"]) -> "Tally":
        """One tally in the columns' order, however the work was split. Of two for a feature, the later counts."""
        latest = {feature: at for at, feature in enumerate(f for each in tallies for f in each.features)}
        features = tuple(sorted(latest))
        at = [latest[feature] for feature in features]

        def joined(rises: list[Rise]) -> Rise:
            return Rise(
                *(np.concatenate([getattr(rise, each.name) for rise in rises])[at] for each in fields(Rise))
            )

        importances = [each.importance for each in tallies if each.importance]
        return Tally(
            features,
            sensitivity=joined([each.sensitivity for each in tallies]),
            importance=joined(importances) if importances else None,
            moved=np.concatenate([each.moved for each in tallies])[at],
            predicted_rows=sum(each.predicted_rows for each in tallies),
        )


def tally(job: Job, features: Features, rows: int, executor: Executor, step: str) -> Tally:
    """On so many of the sample's rows. `step` is what the progress is called."""
    distinct = list(dict.fromkeys(features))
    cells = job.draws * len(job.references(rows).rows)
    tallies, done = [], 0
    for each in executor.map(partial(_tally_part, rows=rows), job, executor.deal(job, distinct, cells)):
        tallies.append(each)
        done += len(each.features)
        tell(step, done, len(distinct))
    return Tally.join(tallies)


def _tally_part(job: Job, features: Features, rows: int) -> Tally:
    batches = job.batches(features, job.draws * len(job.references(rows).rows))
    tallies = [_tally_batch(job, batch, rows) for batch in batches]
    return Tally.join(tallies) if len(tallies) > 1 else tallies[0]


def _tally_batch(job: Job, features: Features, rows: int) -> Tally:
    references = job.references(rows)
    changes = job.changes(features, references.rows)
    answer = job.predict(references.rows, changes)
    predicted = readable(job.sample.metric, answer.outputs, job.route.response)
    donors = [change.picks if change.values is None else None for change in changes]
    sensitivity = references.own.rise(predicted, donors)
    importance = references.labels.rise(predicted, donors) if references.labels else None
    moved = np.count_nonzero(np.nan_to_num(sensitivity.draws), axis=1) > 0
    for position in np.flatnonzero(~moved):
        moved[position] = (predicted[position] != references.own.unperturbed[0]).any()
    return Tally(tuple(features), sensitivity, importance, moved, answer.predicted_rows)
