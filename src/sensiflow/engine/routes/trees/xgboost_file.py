"""XGBoost's trees out of its UBJSON, whose arrays can be taken as they lie.

Treelite takes five times as long, and refuses a model that keeps its categories' labels.
"""

import json
from struct import Struct, calcsize, unpack_from
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from sensiflow.engine.model import Model
from sensiflow.engine.routes.coding import Coding
from sensiflow.engine.routes.route import Unsupported
from sensiflow.engine.routes.trees.importing import Ensemble, Trees, link_for, with_categories

_TRANSFORMS = {
    **dict.fromkeys(("reg:squarederror", "reg:squaredlogerror", "reg:pseudohubererror"), "identity"),
    **dict.fromkeys(("reg:absoluteerror", "reg:quantileerror", "binary:logitraw"), "identity"),
    **dict.fromkeys(("rank:pairwise", "rank:ndcg", "rank:map"), "identity"),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), "exponential"),
    **dict.fromkeys(("survival:cox", "survival:aft"), "exponential"),
    **dict.fromkeys(("binary:logistic", "reg:logistic"), "sigmoid"),
    **dict.fromkeys(("multi:softprob", "multi:softmax"), "softmax"),
}
_TO_MARGIN: dict[str, Any] = {"sigmoid": logit, "exponential": np.log}
_FIELDS = [
    "default_left",
    "left_children",
    "right_children",
    "split_conditions",
    "split_indices",
    "split_type",
]
_CATEGORY_FIELDS = ["categories", "categories_nodes", "categories_sizes"]
_FORMS = {b"i": ">b", b"U": ">B", b"I": ">h", b"l": ">i", b"L": ">q", b"d": ">f", b"D": ">d"}
_ITEM_BYTES = {marker: calcsize(form) for marker, form in _FORMS.items()}
_COUNT, _TYPED = Struct(">q"), Struct(">c2xq")


def read_xgboost(data: bytes, learner: dict[str, Any], model: Model, coding: Coding) -> Ensemble:
    """`learner` is that part of the booster's configuration."""
    shape = learner["learner_model_param"]
    targets = int(shape.get("num_target", 1))
    if model.classes is not None and targets > 1:
        raise Unsupported("the booster gives several labels for a row")
    width = max(targets, int(shape["num_class"]))
    outputs = _listed(data, "tree_info").astype(np.int64)
    vector_leaves = width > 1 and _key("leaf_weights") in data
    fields, counts = _arrays(data, len(outputs), [*_FIELDS, "leaf_weights"] if vector_leaves else _FIELDS)
    left, right = fields["left_children"].astype(np.int64), fields["right_children"].astype(np.int64)
    sizes, threshold = counts["left_children"], fields["split_conditions"].astype(np.float64)

    value = threshold[:, np.newaxis]
    if vector_leaves:  # a leaf's `right` is its place among its tree's leaves
        leaves = counts["leaf_weights"] // width
        at = np.repeat(np.cumsum(leaves) - leaves, sizes) + np.where(left < 0, right, 0)
        value = fields["leaf_weights"].astype(np.float64).reshape(-1, width)[at]
    if len(dropped := _listed(data, "weight_drop")):
        value = value * np.repeat(dropped, sizes)[:, np.newaxis]
    column, missing_left = fields["split_indices"].astype(np.int64), fields["default_left"].astype(np.uint8)
    trees = Trees(sizes, outputs, left, right, column, np.nextafter(threshold, -np.inf), missing_left, value)

    transform = _TRANSFORMS.get(learner["objective"]["name"], "")
    start = np.zeros(width) + np.array(json.loads(shape["base_score"]), np.float32)
    offset = _TO_MARGIN[transform](start) if transform in _TO_MARGIN else start
    if learner["objective"]["name"] == "binary:logitraw" and model.classes is not None:
        transform = "sigmoid"  # its margins are read as log-odds
    ensemble = Ensemble([trees], link_for(transform, model, offset), coding)
    if not fields["split_type"].any():
        return ensemble
    fields, counts = _arrays(data, len(outputs), _CATEGORY_FIELDS)
    splits = fields["categories_nodes"] + np.repeat(np.cumsum(sizes) - sizes, counts["categories_nodes"])
    split = np.repeat(np.arange(len(splits)), fields["categories_sizes"])
    return with_categories(ensemble, splits, fields["categories"].astype(np.int64), split, go_right=True)


def _key(name: str) -> bytes:
    """With the start of the array that follows it."""
    return b"L" + _COUNT.pack(len(name)) + name.encode() + b"["


def _listed(data: bytes, name: str) -> NDArray[np.float64]:
    """An array in which each number has a type of its own. It is empty if there is none."""
    key = _key(name) + b"#L"
    if (at := data.find(key)) < 0:
        return np.zeros(0)
    numbers = np.empty(_COUNT.unpack_from(data, at + len(key))[0])
    at += len(key) + _COUNT.size
    for place in range(len(numbers)):
        marker = data[at : at + 1]
        numbers[place] = unpack_from(_FORMS[marker], data, at + 1)[0]
        at += 1 + _ITEM_BYTES[marker]
    return numbers


def _arrays(data: bytes, trees: int, names: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Fields of all the trees, end to end, and their lengths by tree. A tree's keys are in alphabetical order."""
    names, at = sorted(names), 0
    keys = [_key(name) + b"$" for name in names]
    found = []
    for key in keys * trees:
        at = data.index(key, at) + len(key)
        marker, count = _TYPED.unpack_from(data, at)
        at += _TYPED.size
        found.append((marker, count, data[at : (at := at + count * _ITEM_BYTES[marker])]))
    fields, lengths = {}, {}
    for place, name in enumerate(names):
        markers, counts, pieces = zip(*found[place :: len(names)], strict=True)
        fields[name], lengths[name] = np.frombuffer(b"".join(pieces), _FORMS[markers[0]]), np.array(counts)
    return fields, lengths
