"""LightGBM's trees out of its text. Treelite parses every field of it, which takes four times as long."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sensiflow.engine.model import Model
from sensiflow.engine.routes.coding import Coding
from sensiflow.engine.routes.route import Unsupported
from sensiflow.engine.routes.trees.importing import Ensemble, Trees, link_for, with_categories, with_ranks

_TRANSFORMS = {
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair", "quantile", "mape"), "identity"),
    **dict.fromkeys(("lambdarank", "rank_xendcg", "custom"), "identity"),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), "exponential"),
    **dict.fromkeys(("binary", "cross_entropy"), "sigmoid"),
    "cross_entropy_lambda": "softplus",
    "multiclass": "softmax",
    "multiclassova": "multiclass_ova",
}
_LEAVES_A_PART = 7000
# The bits of a split's `decision_type`.
_ON_CATEGORIES, _MISSING_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8


def _text(booster: Any) -> tuple[str, str]:
    """The header and the trees. LightGBM writes a text of over a megabyte twice, so it is asked for in parts."""
    rounds = booster.best_iteration if booster.best_iteration > 0 else booster.current_iteration()
    leaves = int(booster.params.get("num_leaves") or 31) * booster.num_model_per_iteration()
    # Each part repeats the header, which lists the columns.
    step = max(1, max(_LEAVES_A_PART, 4 * booster.num_feature()) // leaves)
    texts = (booster.model_to_string(min(step, rounds - start), start) for start in range(0, rounds, step))
    parts = [text.partition("\nend of trees")[0].partition("\nTree=") for text in texts]
    return parts[0][0], "".join(trees for _, _, trees in parts)


def read_lightgbm(booster: Any, model: Model, coding: Coding) -> Ensemble:
    head, rest = _text(booster)
    header = dict(line.partition("=")[::2] for line in head.split("\n"))
    lines = re.findall(
        "\n(num_leaves|split_feature|threshold|decision_type|left_child|right_child|leaf_value|cat_boundaries|"
        "cat_threshold|is_linear)=(.*)",
        rest,
    )
    fields: dict[str, list[str]] = {}
    for name, line in lines:
        fields.setdefault(name, []).append(line)

    def joined(name: str, dtype: Any = np.int64) -> NDArray[Any]:
        """Arrow parses numbers four times as fast as NumPy."""
        given = pa.array(filter(None, fields.get(name, ())), pa.large_string())
        return pc.split_pattern(given, " ").flatten().cast(pa.from_numpy_dtype(dtype)).to_numpy()

    leaves, decision = joined("num_leaves"), joined("decision_type")
    if joined("is_linear").any():
        raise Unsupported("the booster's predictions are not sums of constant leaves")
    if (decision & _ZERO_IS_MISSING).any():
        raise Unsupported("the booster takes zeros for missing")
    # A tree's splits come first, and then its leaves.
    is_split = np.repeat(np.tile([True, False], len(leaves)), np.column_stack([leaves - 1, leaves]).ravel())
    splits, first_leaf = np.flatnonzero(is_split), np.repeat(leaves - 1, leaves - 1)

    def by_node(of_splits: NDArray[Any], of_leaves: Any = 0) -> NDArray[Any]:
        spread = np.empty(len(is_split), of_splits.dtype)
        spread[splits], spread[~is_split] = of_splits, of_leaves
        return spread

    def children(name: str) -> NDArray[Any]:
        child = joined(name)
        return by_node(np.where(child < 0, first_leaf + ~child, child), -1)

    threshold, on_categories = joined("threshold", np.float64), decision & _ON_CATEGORIES > 0
    # Where training saw no NaN, one counts as zero.
    missing_left = np.where(decision & _NAN_IS_MISSING, decision & _MISSING_LEFT > 0, threshold >= 0)
    width = int(header["num_tree_per_iteration"])
    trees = Trees(
        2 * leaves - 1,
        np.arange(len(leaves)) % width,
        children("left_child"),
        children("right_child"),
        by_node(joined("split_feature")),
        by_node(threshold),
        by_node((missing_left & ~on_categories).astype(np.uint8)),
        by_node(np.zeros(len(splits)), joined("leaf_value", np.float64))[:, np.newaxis],
    )
    objective, *options = header.get("objective", "custom").split()
    transform = "signed_square" if "sqrt" in options else _TRANSFORMS.get(objective, "")
    scale = float(dict(each.partition(":")[::2] for each in options).get("sigmoid", 1))
    divisor = len(leaves) // width if "average_output" in header else 1
    ensemble = Ensemble([trees], link_for(transform, model, np.zeros(width), divisor, scale), coding)

    # Each split on categories has its own words, in the order of the splits, with a bit for each that goes left.
    words = np.diff(joined("cat_boundaries"))
    words = words[words > 0]
    bits = np.flatnonzero(
        np.unpackbits(joined("cat_threshold").astype("<u4").view(np.uint8), bitorder="little")
    )
    split = np.repeat(np.arange(len(words)), words)[bits // 32]
    category = bits - 32 * (np.cumsum(words) - words)[split]
    ensemble = with_categories(ensemble, splits[on_categories], category, split, go_right=False)
    return with_ranks(ensemble)
