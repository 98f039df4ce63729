"""CatBoost's symmetric trees as an ordinary forest, with a column of answers for each distinct question."""

import numpy as np

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.reasons.trees import Coded
from sensiflow.engine.routes.coding import Coding
from sensiflow.engine.routes.route import Budget, Unsupported
from sensiflow.engine.routes.trees.forest import Forest
from sensiflow.engine.routes.trees.importing import Ensemble, Trees
from sensiflow.engine.routes.trees.symmetric import SymmetricRoute

# A leaf and a split, as plain arrays and then packed.
_LEAF_BYTES = 200


def as_forest(
    route: SymmetricRoute, feature_of: Positions, output: int, budget: Budget
) -> tuple[Forest, Coded, Positions]:
    """The forest of one output, its rows, and the feature of each of its columns."""
    trees = route.trees
    if _LEAF_BYTES * trees.values.shape[1] > budget.room // 2:
        raise Unsupported("a copy of the trees does not fit in the memory budget")
    owner = np.full(len(trees.tree), -1)
    for feature in np.unique(feature_of):
        splits = route.reach(np.flatnonzero(feature_of == feature))[2]
        if (owner[splits] >= 0).any():
            raise Unsupported(
                "CatBoost splits on combinations of categories, which it does not with max_ctr_complexity=1"
            )
        owner[splits] = feature
    _, asked, question = np.unique(trees.questions, axis=0, return_index=True, return_inverse=True)
    depth = np.bincount(trees.tree, minlength=len(trees.first_leaf))
    unrolled = _unrolled(depth, question.ravel(), trees.values[output])
    forest = Forest(Ensemble([unrolled], route.link, Coding()), len(asked), 1)

    def answers(rows: Positions) -> Floats:
        x = np.zeros((len(asked) + 1, len(rows)), np.float32)
        leaves = route.leaves[np.ix_(trees.tree[asked], rows)]
        x[1:] = leaves & trees.bit[asked, np.newaxis].astype(np.uint16) > 0
        return x

    return forest, answers, owner[asked]


def _unrolled(depth: Positions, question: Positions, values: Floats) -> Trees:
    """Level by level, with a tree's last question at its root, so that its leaves keep their order."""
    sizes = 2 ** (depth + 1) - 1
    tree = np.arange(len(depth)).repeat(sizes)
    node = np.arange(sizes.sum()) - (np.cumsum(sizes) - sizes)[tree]
    level = np.frexp(node + 1)[1] - 1
    splits = level < depth[tree]
    column, value = np.zeros(len(node), np.int64), np.zeros((len(node), 1))
    column[splits] = question[(np.cumsum(depth)[tree] - 1 - level)[splits]]
    value[~splits, 0] = values
    return Trees(
        sizes,
        np.zeros(len(depth), np.int64),
        np.where(splits, 2 * node + 1, -1),
        2 * node + 2,
        column,
        np.full(len(node), 0.5),
        np.ones(len(node), np.uint8),
        value,
    )
