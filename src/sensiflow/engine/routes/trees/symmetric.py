"""CatBoost's symmetric trees, which Treelite does not read, unfolded into ordinary ones."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model
from sensiflow.engine.routes.coding import Coding
from sensiflow.engine.routes.links import Link
from sensiflow.engine.routes.route import Unsupported
from sensiflow.engine.routes.trees.importing import Ensemble, Trees

_LINKS = {
    "Logloss": "two_classes",
    "CrossEntropy": "two_classes",
    "MultiClass": "softmax",
    "Poisson": "exponential",
    "Tweedie": "exponential",
}
_DEEPEST = 10


def read_catboost(model: Model, table: Table) -> Ensemble:
    booster = model.estimator
    settings = booster.get_all_params()
    others = (
        booster.get_cat_feature_indices,
        booster.get_text_feature_indices,
        booster.get_embedding_feature_indices,
    )
    if any(indices() for indices in others):
        raise Unsupported("CatBoost splits on statistics of categories or text")
    if settings["grow_policy"] != "SymmetricTree" or settings["depth"] > _DEEPEST:
        raise Unsupported(f"CatBoost's trees are not symmetric, or deeper than {_DEEPEST}")
    function = _LINKS.get(settings["loss_function"].partition(":")[0], "identity")
    # A classifier may keep a threshold of its own, and then its classes are not its likeliest.
    if model.classes is not None and (function == "identity" or booster.get_probability_threshold() != 0.5):
        raise Unsupported("the booster's objective or threshold has no fast route")
    with TemporaryDirectory() as folder:  # it is exported to files only
        path = Path(folder, "model.json")
        booster.save_model(str(path), format="json")
        document = json.loads(path.read_bytes())
    scale, bias = document["scale_and_bias"]
    features = document["features_info"]["float_features"]
    missing_left = np.array([each["nan_value_treatment"] != "AsTrue" for each in features], np.uint8)
    by_depth: dict[int, list[Any]] = {}
    for tree in document["oblivious_trees"]:
        by_depth.setdefault(len(tree["splits"] or ()), []).append(tree)
    parts = [_unfolded(trees, depth, missing_left, scale) for depth, trees in by_depth.items()]
    offset = np.zeros(parts[0].value.shape[1]) + (bias or 0)
    return Ensemble(parts, Link(function, offset), Coding(takes_objects=False))


def _unfolded(trees: list[Any], depth: int, missing_left: Any, scale: float) -> Trees:
    """In the order of a heap. A tree's last split gives the highest bit of a leaf's number, so it is the root."""
    leaves, count = 2**depth, len(trees)
    node = np.arange(2 * leaves - 1)
    split = np.repeat(np.arange(depth)[::-1], 2 ** np.arange(depth))

    def by_node(name: str, dtype: Any) -> Any:
        spread = np.zeros((count, len(node)), dtype)
        spread[:, : leaves - 1] = np.array([[at[name] for at in tree["splits"] or ()] for tree in trees])[
            :, split
        ]
        return spread.ravel()

    given = np.array([tree["leaf_values"] for tree in trees], np.float64).reshape(count, leaves, -1)
    value = np.pad(given * scale, ((0, 0), (leaves - 1, 0), (0, 0))).reshape(count * len(node), -1)
    left, column = (
        np.tile(np.where(node < leaves - 1, 2 * node + 1, -1), count),
        by_node("float_feature_index", np.int64),
    )
    sizes, threshold = np.full(count, len(node)), by_node("border", np.float32).astype(np.float64)
    return Trees(
        sizes, np.zeros(count, np.int64), left, left + 1, column, threshold, missing_left[column], value
    )
