"""Leading features that stand in for each other, measured together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sensiflow.engine.analyses.sensitivity import tally
from sensiflow.engine.columns.association import association, clusters
from sensiflow.engine.columns.features import Feature
from sensiflow.engine.execution.job import Job
from sensiflow.engine.execution.local import THIS_MACHINE

LEADERS = 20
_SETS = 3
_ROWS = 400


@dataclass(frozen=True)
class Joint:
    features: tuple[str, ...]
    sensitivity: float
    rows: int


def measure_jointly(job: Job, leaders: Sequence[Feature]) -> list[Joint]:
    """The first few sets, on a few hundred rows. `groups` measures them in full."""
    sample = job.sample
    single = [feature for feature in leaders if len(feature.columns) == 1]
    if len(single) < 2:
        return []
    rows = sample.design.subset(_ROWS)
    found = clusters(association(sample.table, [feature.columns[0] for feature in single], rows))
    sets = {
        tuple(sorted(single[at].columns[0] for at in each)): tuple(single[at].name for at in each)
        for each in sorted(found)[:_SETS]
    }
    if not sets:
        return []
    size = len(job.rows(_ROWS))
    together = tally(job, list(sets), size, THIS_MACHINE, "findings")
    joint = dict(zip(together.features, np.mean(together.sensitivity.draws, axis=1).tolist(), strict=True))
    return [Joint(names, joint[columns], size) for columns, names in sets.items()]
