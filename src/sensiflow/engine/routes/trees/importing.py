"""Trees as plain arrays, and what every library's reader needs to make an ensemble of them."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.model import Model
from sensiflow.engine.routes.coding import Coding
from sensiflow.engine.routes.links import Link
from sensiflow.engine.routes.route import Unsupported

_ON_CATEGORIES = 2
_MOST_SIDES = 2**24  # a node keeps its place among them as a float32
_VALUE_LINKS = {name: name for name in ("identity", "exponential", "softplus", "signed_square", "sigmoid")}
_CLASS_LINKS = {"sigmoid": "two_classes", "softmax": "softmax", "multiclass_ova": "sigmoid"}


class Trees(NamedTuple):
    """Trees end to end. Each numbers its nodes from its root, and a leaf's `left` is negative."""

    sizes: Positions
    outputs: Positions
    """By tree, the first output that its leaves add to. The rest are by node."""
    left: Positions
    right: Positions
    column: Positions
    threshold: Floats
    """Numbers up to it go left. For a split on categories, where its sides start."""
    kind: NDArray[np.uint8]
    """0 sends a missing value right, 1 sends it left, and 2 is a split on categories."""
    value: Floats


@dataclass(frozen=True, eq=False)
class Ensemble:
    parts: list[Trees]
    link: Link
    coding: Coding
    sides: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(0, np.uint8))
    """For each split on categories and each of its column's codes, 1 if it goes right."""


def with_categories(
    ensemble: Ensemble, splits: Positions, category: Positions, split: Positions, go_right: Any
) -> Ensemble:
    """Makes the nodes `splits` into splits on categories, in place.

    Beside each `category` is which `split` of those names it. `go_right` is the way of the named, by split.
    """
    if not len(splits):
        return ensemble
    (trees,) = ensemble.parts
    column, go_right = trees.column[splits], np.broadcast_to(go_right, len(splits)).astype(np.uint8)
    listed = dict.fromkeys(column.tolist(), np.zeros(1, np.int64))
    named, code = _distinct_by_column(column[split], category)
    listed |= named
    lengths = np.array([len(listed[each]) + 2 for each in column.tolist()])
    if lengths.sum() > _MOST_SIDES:
        raise Unsupported("the trees split on too many categories")
    starts = np.cumsum(lengths) - lengths
    sides = np.repeat(1 - go_right, lengths)
    sides[starts] = 1 - trees.kind[splits]
    sides[starts[split] + 2 + code] = go_right[split]
    trees.threshold[splits], trees.kind[splits] = starts, _ON_CATEGORIES
    return replace(ensemble, coding=replace(ensemble.coding, listed=listed), sides=sides)


def with_ranks(ensemble: Ensemble) -> Ensemble:
    """For a model that compares float64. Puts the thresholds' ranks in their place."""
    (trees,) = ensemble.parts
    numeric = np.flatnonzero((trees.left >= 0) & (trees.kind != _ON_CATEGORIES))
    edges, trees.threshold[numeric] = _distinct_by_column(trees.column[numeric], trees.threshold[numeric])
    return replace(ensemble, coding=replace(ensemble.coding, edges=edges))


def _distinct_by_column(column: Positions, values: NDArray[Any]) -> tuple[dict[int, NDArray[Any]], Positions]:
    """Each column's distinct values, ascending, and each value's place among those of its column."""
    distinct, rank = np.unique(values, return_inverse=True)
    pairs, pair = np.unique(column * len(distinct) + rank, return_inverse=True)
    owner, rank = np.divmod(pairs, len(distinct))
    columns, starts = np.unique(owner, return_index=True)
    by_column = dict(zip(columns.tolist(), np.split(distinct[rank], starts[1:]), strict=False))
    return by_column, pair - owner.searchsorted(owner)[pair]


def link_for(transform: str, model: Model, offset: Floats, divisor: int = 1, scale: float = 1) -> Link:
    """`transform` is what the booster's objective does to a sum of leaves."""
    links = _VALUE_LINKS if model.classes is None else _CLASS_LINKS
    function = links.get("sigmoid" if model.log_odds else transform)
    if function is None:
        raise Unsupported("the booster's objective has no fast route")
    if model.response == "decision":
        return Link("identity", offset, divisor)
    return Link(function, offset, divisor, scale)
