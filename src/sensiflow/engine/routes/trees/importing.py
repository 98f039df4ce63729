"""Trees as plain arrays, and a model that Treelite has read as such arrays."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.model import Model
from sensiflow.engine.routes.coding import Coding
from sensiflow.engine.routes.links import Link
from sensiflow.engine.routes.route import Unsupported
from sensiflow.engine.routes.trees.serialized import Serialized

_ON_CATEGORIES = 2
_LESS_THAN = 2
_MOST_SIDES = 2**24  # a node keeps its place among them as a float32
_VALUE_LINKS = {
    "identity": "identity",
    "exponential": "exponential",
    "logarithm_one_plus_exp": "softplus",
    "signed_square": "signed_square",
    "sigmoid": "sigmoid",
}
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


def from_treelite(
    imported: Any, model: Model, coding: Coding, *, ranked: bool, columns: Positions | None = None
) -> Ensemble:
    """`ranked` is for a model that compares float64. `columns` are the table's, in the trees' order."""
    header = imported.get_header_accessor().get_field
    serialized = Serialized(imported.serialize_bytes())
    joined, sizes = serialized.joined, serialized.sizes
    left = joined("cleft", np.int64)
    column, threshold = joined("split_index", np.int64), joined("threshold", np.float64)
    column = column if columns is None else columns[column]
    kind, node_type = joined("default_left", np.uint8), joined("node_type", np.int8)
    numeric = np.flatnonzero(node_type == 1)
    if ranked:
        edges = {}
        for each, nodes in _by_column(column, numeric):
            edges[each], threshold[nodes] = np.unique(threshold[nodes], return_inverse=True)
        coding = replace(coding, edges=edges)
    else:
        strict = joined("cmp", np.int8) == _LESS_THAN
        threshold[strict] = np.nextafter(threshold[strict], -np.inf)

    sides = np.zeros(0, np.uint8)
    if len(splits := np.flatnonzero(node_type == _ON_CATEGORIES)):
        counts = joined("category_list_end", np.int64) - joined("category_list_begin", np.int64)
        named = joined("category_list", np.int64), np.repeat(np.arange(len(splits)), counts[splits])
        go_right = joined("category_list_right_child", np.uint8)[splits]
        listed, threshold[splits], sides = _sides(column[splits], *named, go_right, 1 - kind[splits])
        kind[splits] = _ON_CATEGORIES
        coding = replace(coding, listed=listed)

    width = int(header("leaf_vector_shape").prod())
    if width == 1:
        value = joined("leaf_value", np.float64)[:, np.newaxis]
    else:
        value = np.zeros((len(left), width))
        value[left < 0] = joined("leaf_vector", np.float64).reshape(-1, width)
    outputs = np.maximum(header("target_id"), 0).astype(np.int64) + np.maximum(header("class_id"), 0)
    trees = Trees(sizes, outputs, left, joined("cright", np.int64), column, threshold, kind, value)
    return Ensemble([trees], _link(header, model, int((outputs == 0).sum())), coding, sides)


def _by_column(column: Positions, among: Positions) -> list[tuple[int, Positions]]:
    among = among[np.argsort(column[among], kind="stable")]
    distinct, starts = np.unique(column[among], return_index=True)
    return list(zip(distinct.tolist(), np.split(among, starts[1:]), strict=False))


def _sides(
    column: Positions,
    category: Positions,
    split: Positions,
    go_right: NDArray[Any],
    missing_right: NDArray[Any],
) -> tuple[dict[int, Positions], Positions, NDArray[np.uint8]]:
    """From each `category` that a `split` names: the columns' categories, the splits' starts, and the sides."""
    listed = dict.fromkeys(column.tolist(), np.zeros(1, np.int64))
    code = np.empty_like(category)
    for each, entries in _by_column(column[split], np.arange(len(split))):
        listed[each], code[entries] = np.unique(category[entries], return_inverse=True)
    lengths = np.array([len(listed[each]) + 2 for each in column.tolist()])
    if lengths.sum() > _MOST_SIDES:
        raise Unsupported("the trees split on too many categories")
    starts = np.cumsum(lengths) - lengths
    sides = np.repeat(1 - go_right, lengths)
    sides[starts] = missing_right
    sides[starts[split] + 2 + code] = go_right[split]
    return listed, starts, sides


def _link(header: Any, model: Model, trees_an_output: int) -> Link:
    name, classifies = header("postprocessor"), model.classes is not None
    if model.log_odds:
        name = "sigmoid"
    function = (_CLASS_LINKS if classifies else _VALUE_LINKS).get(name)
    if function is None or (classifies and len(header("num_class")) > 1):
        raise Unsupported("the booster's objective has no fast route")
    offset = header("base_scores").astype(np.float64)
    divisor = trees_an_output if header("average_tree_output")[0] else 1
    if model.response == "decision":
        return Link("identity", offset, divisor)
    # Treelite keeps the scale as a float32, and its shortest decimal is what the user wrote.
    return Link(function, offset, divisor, scale=float(str(header("sigmoid_alpha")[0])))
