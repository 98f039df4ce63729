"""Features that cover for each other. Shuffled one at a time, each may look idle though one is needed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sensiflow.data.dataset import Dataset
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.association import association, clusters
from sensiflow.engine.columns.design import stream
from sensiflow.engine.columns.features import Feature
from sensiflow.engine.columns.table import Table
from sensiflow.engine.pruning.parameters import Mask

_ROWS = 1000
_MOST_FEATURES = 2000


@dataclass(frozen=True, eq=False)
class Twins:
    members: Positions
    """Among the features."""
    strength: Floats
    """For each pair of members, the part of one that the other explains."""


def find_twins(train: Dataset, features: Sequence[Feature], among: Mask, seed: int) -> list[Twins] | None:
    """None while the features are too many, since the cost is quadratic."""
    single = np.flatnonzero(among & [len(feature.columns) == 1 for feature in features])
    if not 1 < len(single) <= _MOST_FEATURES:
        return None
    rows = np.sort(stream(seed, "sample", 3).permutation(train.X.shape[0])[:_ROWS])
    table = Table(train.X, train.names).take(rows)
    strength = association(table, [features[at].columns[0] for at in single.tolist()], np.arange(len(rows)))
    return [Twins(single[each], strength[np.ix_(each, each)]) for each in clusters(strength)]


def minding_twins(rises: Floats, twins: Sequence[Twins], among: Mask) -> Floats:
    """Each feature's worth, from the rises of the features followed by those of each set of twins as a whole.

    The best of a set answers for all of it. Each of the others counts for what no better one explains.
    """
    worth = rises[: len(among)].copy()
    for each, joint in zip(twins, rises[len(among) :], strict=True):
        order = [at for at in np.argsort(-rises[each.members], kind="stable") if among[each.members[at]]]
        if order:
            members = each.members[order]
            explained = np.tril(each.strength[np.ix_(order, order)], -1).max(axis=1)
            own = np.minimum(rises[members], joint)
            worth[members] = np.minimum(own, own * (1 - explained))
            worth[members[0]] = joint
    return worth
