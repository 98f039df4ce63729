"""One model's loss on some rows, in a form that can be paired with another's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sensiflow.engine.analyses.fold import normalize
from sensiflow.engine.analyses.paired import Change, paired_change
from sensiflow.engine.analyses.sensitivity import Tally
from sensiflow.engine.arrays import Floats
from sensiflow.engine.execution.job import Job
from sensiflow.errors import InputError


@dataclass(frozen=True, eq=False)
class Scored:
    loss: float
    score: float
    constant_loss: float
    blocks: Floats
    """Each block's part in the error of the loss."""

    @classmethod
    def of(cls, job: Job, tally: Tally, rows: str) -> "Scored":
        """`rows` is what an error calls them."""
        sample = job.sample
        labels = job.references(len(sample.table)).labels
        scores = normalize(job, None, tally).scores
        if labels is None:
            raise InputError(" ".join([f"Pruning needs a loss, but {rows} give none.", *sample.notes]))
        if scores.loss is None or scores.score is None:
            raise InputError(
                f"The metric {sample.metric.name} is undefined on {rows}, as when their labels are all alike. "
                "Give more rows, or name another metric."
            )
        return cls(scores.loss, scores.score, scores.constant_loss or 0, labels.blocks_before)

    @classmethod
    def mean(cls, folds: Sequence["Scored"]) -> "Scored":
        figures = np.mean([(each.loss, each.score, each.constant_loss) for each in folds], axis=0)
        loss, score, constant_loss = figures.tolist()
        return cls(loss, score, constant_loss, np.concatenate([each.blocks for each in folds]) / len(folds))

    def since(self, old: "Scored") -> Change:
        change = paired_change(old.loss, self.loss, old.constant_loss, old.blocks, self.blocks)
        if change is None:
            raise InputError("The rows are too few for an interval on the change of loss. Give more units.")
        return change
