from functools import cache

import numpy as np
import pytest
from catboost import CatBoostClassifier, CatBoostRanker, CatBoostRegressor
from engine.routes import zoo
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from sensiflow import InputError, measure
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import declared_model
from sensiflow.engine.routes.route import Budget, Unsupported
from sensiflow.engine.routes.trees.tree_route import open_trees

CAT = {"n_estimators": 12, "depth": 4, "verbose": False, "allow_writing_files": False, "thread_count": 1}
CATEGORIES = ["town", "size", "flag"]
STATISTICS = [
    "Borders:TargetBorderCount=3",
    "Buckets:TargetBorderCount=2",
    "BinarizedTargetMeanValue",
    "Counter",
]
MODELS = {
    # Combinations are tried only in a model of 200 trees or more, unless they are asked for.
    "two classes": (CatBoostClassifier, "two", {"max_ctr_complexity": 4}),
    "three classes": (CatBoostClassifier, "three", {"max_ctr_complexity": 3, "nan_mode": "Max"}),
    "one-hot": (CatBoostRegressor, "value", {"one_hot_max_size": 10}),
    "few kept": (CatBoostRegressor, "value", {"max_ctr_complexity": 2, "ctr_leaf_count_limit": 3}),
    "quantiles": (CatBoostRegressor, "value", {"loss_function": "Quantile:alpha=0.8"}),
    "deep": (CatBoostRegressor, "value", {"depth": 11, "n_estimators": 2}),
} | {
    kind: (
        CatBoostRegressor,
        "value",
        {"simple_ctr": kind, "combinations_ctr": kind, "max_ctr_complexity": 3},
    )
    for kind in STATISTICS
}


def table(seed):
    X, labels = zoo.table("text", seed)
    return X.assign(town=X["town"].fillna("né où?")), labels


@cache
def case(name):
    kind, target, options = MODELS[name]
    (X, labels), (unseen, truth) = table(0), table(1)
    model = kind(**CAT | options, cat_features=CATEGORIES).fit(X, labels[target])
    return model, unseen.assign(town=unseen["town"].replace("p", "new")), truth[target]


def assert_same(model, X, y, **options):
    return zoo.assert_same(model, X, y, "trees", 1e-9, **options)


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=3)
@given(data=st.data())
def test_catboost_with_categories_gives_the_black_boxs_numbers(name, data):
    options = data.draw(zoo.settings(MODELS[name][0] is CatBoostClassifier))
    if options["perturbation"] == "missing":
        options["fill"] = {"a": "nan", "b": "zero", "town": "never seen", "size": 70, "flag": 1}
    assert_same(*case(name), **options)


@pytest.mark.parametrize(
    "types", [{"town": "category", "size": "category"}, {"town": object, "size": str}, {"flag": bool}, object]
)
def test_categories_are_hashed_as_catboost_spells_them(types):
    (X, labels), (unseen, truth) = table(0), table(1)
    model = CatBoostRegressor(**CAT, cat_features=CATEGORIES).fit(X.astype(types), labels["value"])
    assert_same(model, unseen.astype(types), truth["value"], curves=False)


def test_an_array_of_objects_takes_the_route():
    X, labels = table(0)
    model = CatBoostRegressor(**CAT, cat_features=[1, 6]).fit(X.to_numpy(), labels["value"])
    assert_same(model, X.to_numpy(), labels["value"], curves=False)


def test_a_sparse_table_takes_the_route():
    X, labels = zoo.table("plain")
    X = sparse.csr_matrix(X.to_numpy())
    assert_same(CatBoostRegressor(**CAT).fit(X, labels["value"]), X, labels["value"])


def test_more_rows_than_a_block_on_two_workers():
    model, X, y = case("two classes")
    rows = np.arange(1300) % len(X)
    assert_same(model, X.iloc[rows].reset_index(drop=True), y[rows], workers=2)


def test_a_ranker_and_a_scaled_model_take_the_route():
    X, labels = table(0)
    model = CatBoostRanker(**CAT, cat_features=CATEGORIES)
    model.fit(X, labels["three"], group_id=np.arange(len(X)) // 20).set_scale_and_bias(0.5, [3])
    assert_same(model, X, None)


def test_a_model_that_was_cut_short_takes_the_route():
    model, X, y = case("two classes")
    model = model.copy()
    model.shrink(3)
    assert_same(model, X, y)


@pytest.mark.parametrize("fill", [np.nan, 1.5])
def test_a_category_that_catboost_refuses_is_refused(fill):
    for fast in (False, "always"):
        with pytest.raises(InputError, match="model failed"):
            measure(*case("two classes"), perturbation="missing", fill={"size": fill}, fast=fast)


def test_trees_that_are_not_symmetric_go_to_the_black_box():
    model, X, y = zoo.fitted(CatBoostRegressor(**CAT, grow_policy="Lossguide"), "plain", "value")
    assert "not symmetric" in measure(model, X, y, fast="always").plan.reason


@pytest.mark.parametrize(
    ("columns", "room", "reason"),
    [
        (slice(None, None, -1), 10**9, "another order"),
        (slice(3), 10**9, "lacks"),
        (slice(None), 1000, "fit in the memory"),
    ],
)
def test_a_table_that_the_route_cannot_serve_is_refused(columns, room, reason):
    model, X, _ = case("two classes")
    X = X.iloc[:, columns]
    with pytest.raises(Unsupported, match=reason):
        open_trees(declared_model(model), Table(X, X.columns), Budget(1, room, 1, always=True))
