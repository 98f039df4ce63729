"""Which models are tree ensembles, and each library's trees in one form."""

import copy
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model
from sensiflow.engine.routes.coding import Coding
from sensiflow.engine.routes.links import Link
from sensiflow.engine.routes.route import Unsupported
from sensiflow.engine.routes.trees.importing import Ensemble, Trees, with_ranks
from sensiflow.engine.routes.trees.lightgbm_file import read_lightgbm
from sensiflow.engine.routes.trees.treelite_file import from_treelite
from sensiflow.engine.routes.trees.xgboost_file import read_xgboost
from sensiflow.models.adapters import Adapter
from sensiflow.models.wrappers import is_one_of


def _both(*stems: str) -> set[str]:
    return {stem + task for stem in stems for task in ("Classifier", "Regressor")}


@dataclass(frozen=True)
class Unread:
    """An ensemble before it is read."""

    row_seconds: float
    """Roughly what the model itself takes to predict a row."""
    read: Callable[[Model, Table], Ensemble]
    value_methods: tuple[str, ...] = ("predict",)
    """The methods whose numbers it gives, where it has no classes."""
    kernels: str = "kernels"
    """The module that will most likely run it."""


_DEEP_TREE_SECONDS = 80e-9
_BOOSTED_TREE_SECONDS = 30e-9
_ISOLATING_TREE_SECONDS = 50e-9


def find_ensemble(estimator: Any) -> Unread | None:
    if is_one_of(estimator, _both("DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees")):
        members = getattr(estimator, "estimators_", [estimator])
        return Unread(len(members) * _DEEP_TREE_SECONDS, partial(_forest, members))
    if is_one_of(estimator, _both("Bagging")) and _holds_trees(estimator):
        return Unread(len(estimator.estimators_) * _DEEP_TREE_SECONDS, _bag)
    if is_one_of(estimator, {"IsolationForest"}) and "score_samples" not in vars(estimator):
        seconds = len(estimator.estimators_) * _ISOLATING_TREE_SECONDS
        return Unread(seconds, _isolation_forest, ("score_samples", "decision_function"))
    if is_one_of(estimator, _both("GradientBoosting")):
        trees, read = estimator.estimators_.size, _gradient_boosting
    elif is_one_of(estimator, _both("HistGradientBoosting")):
        trees, read = estimator.n_iter_ * estimator.n_trees_per_iteration_, _histogram_boosting
    elif is_one_of(estimator, {*_both("LGBM"), "LGBMRanker"}, "lightgbm"):
        trees, read = estimator.booster_.num_trees(), _lightgbm
    elif is_one_of(estimator, {*_both("XGB", "XGBRF"), "XGBRanker"}, "xgboost"):
        trees, read = estimator.get_booster().num_boosted_rounds(), _xgboost
    elif _adapts(estimator, "lightgbm"):
        trees, read = estimator.wrapped.num_trees(), _lightgbm
    elif _adapts(estimator, "xgboost"):
        trees, read = estimator.wrapped.num_boosted_rounds(), _xgboost
    else:
        return None
    return Unread(trees * _BOOSTED_TREE_SECONDS, read, kernels="bitmap_kernels")


def _holds_trees(bag: Any) -> bool:
    """Single trees, each of which has seen every class."""
    classes = getattr(bag, "n_classes_", 1)
    kinds = _both("DecisionTree", "ExtraTree")
    return all(is_one_of(each, kinds) and each.tree_.max_n_classes == classes for each in bag.estimators_)


def _adapts(estimator: Any, library: str) -> bool:
    return isinstance(estimator, Adapter) and is_one_of(estimator.wrapped, {"Booster"}, library)


def _in_place(tree: Any, column: Positions, value: Floats) -> Trees:
    """Treelite refuses a lone tree of scikit-learn's, and would copy a forest's many nodes twice."""
    return Trees(
        np.array([tree.node_count]),
        np.zeros(1, np.int64),
        tree.children_left,
        tree.children_right,
        column,
        tree.threshold,
        tree.missing_go_to_left,
        value.reshape(tree.node_count, -1),
    )


def _forest_coding(forest: Any, table: Table) -> Coding:
    return Coding(takes_nan=forest.__sklearn_tags__().input_tags.allow_nan and not table.is_sparse)


def _forest(members: list[Any], model: Model, table: Table) -> Ensemble:
    trees = [member.tree_ for member in members]
    targets, classes = trees[0].value.shape[1:]
    if targets > 1 and classes > 1 and any(list(each) != [0, 1] for each in model.estimator.classes_):
        raise Unsupported("the trees give several labels for a row, and not just 0 or 1 for each")
    # Of two classes' probabilities, the second tells the first.
    kept = slice(1, 2) if classes == 2 else slice(None)
    function = "complemented" if (targets, classes) == (1, 2) else "identity"
    parts = [_in_place(tree, tree.feature, tree.value[..., kept]) for tree in trees]
    link = Link(function, np.zeros(parts[0].value.shape[1]), divisor=len(parts))
    return Ensemble(parts, link, _forest_coding(model.estimator, table))


def _bag(model: Model, table: Table) -> Ensemble:
    """A forest whose trees each number their own columns."""
    bag = model.estimator
    forest = _forest(bag.estimators_, model, table)
    own = zip(forest.parts, bag.estimators_features_, strict=True)
    parts = [
        part._replace(column=columns.take(part.column, mode="clip").astype(np.int64)) for part, columns in own
    ]
    return replace(forest, parts=parts)


def _isolation_forest(model: Model, table: Table) -> Ensemble:
    """A leaf holds the length of its path, with what its rows would have added had the tree grown on."""
    from sklearn.ensemble._iforest import _average_path_length

    forest, parts = model.estimator, []
    lengths = zip(forest._decision_path_lengths, forest._average_path_length_per_tree, strict=True)
    for member, own, (depth, rest) in zip(
        forest.estimators_, forest.estimators_features_, lengths, strict=True
    ):
        column = member.tree_.feature
        if len(own) < forest.n_features_in_:
            column = own.take(column, mode="clip").astype(np.int64)
        parts.append(_in_place(member.tree_, column, depth + rest - 1.0))
    usual = len(parts) * float(_average_path_length([forest.max_samples_])[0])
    if not usual:
        raise Unsupported("the isolation forest's trees were fitted to one row each")
    shift = -forest.offset_ if model.method == "decision_function" else 0
    return Ensemble(parts, Link("isolation", np.zeros(1), usual, shift=shift), _forest_coding(forest, table))


def _gradient_boosting(model: Model, table: Table) -> Ensemble:
    estimator = model.estimator
    if estimator.init not in (None, "zero"):
        raise Unsupported("the booster starts from another model's predictions")
    ensemble = from_treelite(estimator, model, Coding(takes_nan=False))
    doubled = estimator.loss == "exponential" and model.response == "probability"
    return replace(ensemble, link=replace(ensemble.link, scale=2 if doubled else 1))


def _histogram_boosting(model: Model, table: Table) -> Ensemble:
    estimator = model.estimator
    if estimator.is_categorical_ is None:
        return with_ranks(from_treelite(estimator, model, Coding()))
    # Treelite refuses categories that are text, so it gets the trees without their encoder.
    bare = copy.copy(estimator)
    bare._preprocessor = None
    columns = np.argsort(~estimator.is_categorical_, kind="stable")
    known = estimator._preprocessor.named_transformers_["encoder"].categories_
    labels = {int(column): pd.Index(each).dropna() for column, each in zip(columns, known, strict=False)}
    return with_ranks(from_treelite(bare, model, Coding(labels=labels), columns))


def _lightgbm(model: Model, table: Table) -> Ensemble:
    estimator = model.estimator
    booster = estimator.wrapped if hasattr(estimator, "wrapped") else estimator.booster_
    if booster.params.get("pred_early_stop"):
        raise Unsupported("the booster's predictions stop early")
    if not table.is_frame and table.dtypes[0].kind in "iu" and abs(table.data).max() > 2**24:
        raise Unsupported("LightGBM rounds an array of such large integers")
    labels = _categories(table)
    if labels and booster.pandas_categorical is not None:
        labels = dict(zip(labels, map(pd.Index, booster.pandas_categorical), strict=True))
    coding = Coding(takes_objects=False, labels=labels)
    return read_lightgbm(booster, model, coding)


def _xgboost(model: Model, table: Table) -> Ensemble:
    estimator = model.estimator
    native = hasattr(estimator, "wrapped")
    booster = estimator.wrapped if native else estimator.get_booster()
    learner = json.loads(booster.save_config())["learner"]
    if learner["gradient_booster"]["name"] == "gblinear":
        raise Unsupported("the booster is linear")
    labels, missing = _categories(table), np.nan if native else estimator.missing
    if table.is_sparse:  # XGBoost takes the cells that are not stored for missing
        if not (table.data.data.all() and (np.isnan(missing) or missing == 0)):
            raise Unsupported("XGBoost tells a sparse table's stored zeros from its empty cells")
        missing = 0
    if "c" in (booster.feature_types or ()) and hasattr(booster, "get_categories"):
        stored = booster.get_categories(export_to_arrow=True)
        if not stored.empty():
            known = stored.to_arrow()
            labels = {column: pd.Index(known[column][1].to_pylist()) for column in labels}
    if not native and (best := booster.attr("best_iteration")) is not None:
        booster = booster[: int(best) + 1]
    coding = Coding(
        takes_objects=False,
        labels=labels,
        takes_new_labels=False,
        missing=None if np.isnan(missing) else missing,
    )
    return read_xgboost(bytes(booster.save_raw("ubj")), learner, model, coding)


def _categories(table: Table) -> dict[int, pd.Index]:
    return {
        at: dtype.categories
        for at, dtype in enumerate(table.dtypes)
        if isinstance(dtype, pd.CategoricalDtype)
    }
