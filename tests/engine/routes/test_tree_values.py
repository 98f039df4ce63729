"""Tree ensembles that are neither classifiers nor plain regressors."""

from functools import cache

import numpy as np
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from engine.routes import zoo
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMRanker, LGBMRegressor
from scipy import sparse
from sklearn.ensemble import (
    GradientBoostingClassifier,
    IsolationForest,
    RandomForestClassifier,
    RandomForestRegressor,
)
from xgboost import XGBClassifier, XGBRanker, XGBRegressor

from sensiflow.engine.columns.table import Edit, Table
from sensiflow.engine.model import Model
from sensiflow.engine.routes.route import Budget, Change, Unsupported
from sensiflow.engine.routes.trees.tree_route import open_trees

FEW = {"n_estimators": 5, "random_state": 0}
LIGHT, XG = FEW | {"verbose": -1, "n_jobs": 1}, FEW | {"n_jobs": 1}
CAT = FEW | {"depth": 3, "verbose": False, "allow_writing_files": False, "thread_count": 1}
QUERIES = {"group": [zoo.ROWS // 4] * 4}
FORESTS = {
    "plain": {},
    "some columns": {"max_features": 2, "contamination": 0.1},
    "one column": {"max_features": 1, "max_samples": 2},
    "bootstrap": {"bootstrap": True, "max_samples": 0.5},
}
BOOSTERS = {
    **{
        f"lightgbm {name}": (LGBMRegressor(**LIGHT, objective=name), "positive", {})
        for name in ("quantile", "poisson", "tweedie", "gamma")
    },
    **{
        f"lightgbm {name}": (LGBMRanker(**LIGHT, objective=name), "three", QUERIES)
        for name in ("lambdarank", "rank_xendcg")
    },
    **{
        name: (XGBRegressor(**XG, objective=name), "positive", {})
        for name in ("count:poisson", "reg:tweedie", "reg:gamma", "survival:cox")
    },
    **{
        name: (XGBRanker(**XG, objective=name), "two", QUERIES)
        for name in ("rank:ndcg", "rank:map", "rank:pairwise")
    },
    **{
        f"xgboost quantile {alpha}": (
            XGBRegressor(**XG, objective="reg:quantileerror", quantile_alpha=alpha),
            "value",
            {},
        )
        for alpha in (0.9, [0.1, 0.5, 0.9])
    },
    **{
        f"catboost {name}": (CatBoostRegressor(**CAT, loss_function=name), "positive", {})
        for name in ("MultiQuantile:alpha=0.1,0.9", "Tweedie:variance_power=1.5", "Cox")
    },
}


@cache
def forest(name):
    return zoo.fitted(IsolationForest(**FEW, **FORESTS[name]), "nan", "value")[:2]


@cache
def booster(name):
    model, target, options = BOOSTERS[name]
    return zoo.fitted(model, "nan", target, **options)[:2]


def opened(model, X):
    return open_trees(model, Table(X, X.columns), Budget(1, 10**9, 1, always=True))


@pytest.mark.parametrize("name", FORESTS)
@settings(max_examples=3)
@given(method=st.sampled_from(["score_samples", "decision_function"]), options=zoo.settings(classifies=False))
def test_an_isolation_forest_gives_the_black_boxs_numbers(name, method, options):
    model, X = forest(name)
    zoo.assert_same(getattr(model, method), X, None, "trees", 1e-9, **options)


@pytest.mark.parametrize("method", ["score_samples", "decision_function"])
def test_an_isolation_forest_is_read_by_the_method_that_is_named(method):
    model, X = forest("some columns")
    route = opened(Model(model, method, "value"), X)
    np.testing.assert_allclose(route.baseline[0], getattr(model, method)(X), rtol=0, atol=1e-12)


def test_an_isolation_forest_takes_the_route_as_it_is():
    model, X = forest("some columns")
    zoo.assert_same(model, X, np.where(X["a"] > 1, -1, 1), "trees", 1e-9)


def test_an_isolation_forest_takes_a_sparse_table():
    X = sparse.csr_matrix(zoo.table("plain")[0].to_numpy())
    zoo.assert_same(IsolationForest(**FEW).fit(X).score_samples, X, None, "trees", 1e-9)


@pytest.mark.parametrize("name", BOOSTERS)
@settings(max_examples=2)
@given(options=zoo.settings(classifies=False), native=st.booleans())
def test_a_booster_of_any_objective_gives_the_black_boxs_numbers(name, options, native):
    model, X = booster(name)
    if native and "catboost" not in name:
        model = model.booster_ if "lightgbm" in name else model.get_booster()
    zoo.assert_same(model, X, None, "trees", 1e-5, **options)


MULTILABEL = {
    "xgboost": XGBClassifier(**XG),
    "xgboost vector leaves": XGBClassifier(**XG, multi_strategy="multi_output_tree"),
    "catboost": CatBoostClassifier(**CAT, loss_function="MultiLogloss"),
    "forest": RandomForestClassifier(**FEW),
}


def flags(X, labels):
    return np.column_stack([labels["two"], labels["three"] == 1, X["flag"]])


@cache
def multilabel(name):
    X, labels = zoo.table("nan")
    return MULTILABEL[name].fit(X, flags(X, labels))


@pytest.mark.parametrize("name", MULTILABEL)
@settings(max_examples=4)
@given(columns=st.sets(st.integers(0, 4), min_size=1), seed=st.integers(0, 99))
def test_a_multilabel_classifier_gives_each_labels_probability(name, columns, seed):
    model, X = multilabel(name), zoo.table("nan", 1)[0]
    table, rows, picks = (
        Table(X, X.columns),
        np.arange(len(X)),
        np.random.default_rng(seed).permutation(len(X)),
    )
    route = opened(Model(model, "predict_proba", "value"), X)
    found = route.predict(rows, [Change(tuple(columns), picks[np.newaxis])]).outputs[0, :, 0]
    given = model.predict_proba(
        table.build(rows, [Edit(at, rows, table.column(at)[picks]) for at in columns])
    )
    assert route.name == "trees"
    np.testing.assert_allclose(found, np.array(given)[..., 1] if name == "forest" else given.T, atol=1e-6)


@pytest.mark.parametrize("name", MULTILABEL)
@settings(max_examples=2)
@given(options=zoo.settings(classifies=False))
def test_a_multilabel_classifier_gives_the_black_boxs_numbers(name, options):
    X, labels = zoo.table("nan", 1)
    zoo.assert_same(multilabel(name), X, flags(X, labels), "trees", 1e-5, **options | {"metric": None})


def test_a_forest_with_several_labels_of_three_classes_is_refused():
    X, labels = zoo.table("plain")
    model = RandomForestClassifier(**FEW).fit(X, np.column_stack([labels["two"], labels["three"]]))
    with pytest.raises(Unsupported, match="several labels"):
        opened(Model(model, "predict_proba", "value"), X)


@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (IsolationForest(**FEW), "predict"),
        (RandomForestRegressor(**FEW), "apply"),
        (GradientBoostingClassifier(**FEW), "predict"),
        (GradientBoostingClassifier(**FEW), "predict_log_proba"),
        (CatBoostRegressor(**CAT), "calc_leaf_indexes"),
    ],
)
def test_a_method_that_the_route_does_not_compute_is_refused(estimator, method):
    estimator, X, _ = zoo.fitted(estimator, "plain", "two")
    with pytest.raises(Unsupported, match=f"does not compute {method}"):
        opened(Model(estimator, method, "value"), X)
