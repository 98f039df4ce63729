from functools import cache
from unittest.mock import patch

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from catboost import CatBoostClassifier, CatBoostRegressor
from engine.routes import zoo
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse
from sklearn import ensemble, tree
from xgboost import XGBClassifier, XGBRegressor, XGBRFClassifier

from sensiflow import InputError, measure
from sensiflow.engine.columns.table import Edit, Table
from sensiflow.engine.model import declared_model
from sensiflow.engine.routes.route import Budget, Change, Unsupported
from sensiflow.engine.routes.trees import bitmaps, lightgbm_file
from sensiflow.engine.routes.trees.tree_route import open_trees

FEW = {"n_estimators": 6, "random_state": 0}
HISTOGRAM = {"max_iter": 6, "min_samples_leaf": 5}
LIGHT = FEW | {"verbose": -1, "n_jobs": 1, "min_child_samples": 5, "min_data_per_group": 5, "cat_smooth": 1}
XG = FEW | {"n_jobs": 1, "enable_categorical": True}
CAT = FEW | {"depth": 4, "verbose": False, "allow_writing_files": False, "thread_count": 1}
FLOAT32 = 1e-5
MODELS = {
    "tree": (tree.DecisionTreeClassifier(random_state=0), "nan", "three"),
    "extra tree": (tree.ExtraTreeRegressor(random_state=0), "plain", "value"),
    "forest": (ensemble.RandomForestClassifier(**FEW), "nan", "two"),
    "forest of two targets": (ensemble.RandomForestRegressor(**FEW), "nan", "values"),
    "extra trees": (ensemble.ExtraTreesClassifier(**FEW, min_samples_leaf=3), "nan", "three"),
    "boosting": (ensemble.GradientBoostingClassifier(**FEW), "plain", "three"),
    "adaboost loss": (ensemble.GradientBoostingClassifier(**FEW, loss="exponential"), "plain", "two"),
    "huber boosting": (ensemble.GradientBoostingRegressor(**FEW, loss="huber"), "plain", "value"),
    "histogram": (ensemble.HistGradientBoostingClassifier(**HISTOGRAM), "nan", "two"),
    "histogram categories": (ensemble.HistGradientBoostingClassifier(**HISTOGRAM), "categories", "three"),
    "histogram poisson": (
        ensemble.HistGradientBoostingRegressor(
            **HISTOGRAM, loss="poisson", categorical_features=["town", "count"]
        ),
        "text",
        "positive",
    ),
    "lightgbm": (LGBMClassifier(**LIGHT, sigmoid=0.7), "categories", "two"),
    "lightgbm classes": (LGBMClassifier(**LIGHT), "categories", "three"),
    "lightgbm against rest": (LGBMClassifier(**LIGHT, objective="multiclassova"), "nan", "three"),
    "lightgbm forest": (LGBMClassifier(**LIGHT, boosting_type="rf", colsample_bytree=0.6), "nan", "three"),
    "lightgbm tweedie": (LGBMRegressor(**LIGHT, objective="tweedie"), "nan", "positive"),
    "lightgbm root": (LGBMRegressor(**LIGHT, reg_sqrt=True, boosting_type="dart"), "plain", "value"),
    "xgboost": (XGBClassifier(**XG), "categories", "two"),
    "xgboost classes": (XGBClassifier(**XG, objective="multi:softmax"), "nan", "three"),
    "xgboost vector leaves": (XGBClassifier(**XG, multi_strategy="multi_output_tree"), "nan", "three"),
    "xgboost forest": (XGBRFClassifier(**XG), "nan", "three"),
    "xgboost dart": (XGBRegressor(**XG, booster="dart", rate_drop=0.5), "categories", "value"),
    "xgboost pruned": (XGBRegressor(**FEW, n_jobs=1, tree_method="exact", gamma=3), "nan", "values"),
    "catboost": (CatBoostClassifier(**CAT), "nan", "two"),
    "catboost classes": (
        CatBoostClassifier(**CAT, loss_function="MultiClass", nan_mode="Max"),
        "nan",
        "three",
    ),
    "catboost values": (CatBoostRegressor(**CAT, loss_function="MultiRMSE"), "nan", "values"),
    "catboost poisson": (CatBoostRegressor(**CAT, loss_function="Poisson"), "plain", "positive"),
    "xgboost gamma": (XGBRegressor(**XG, objective="reg:gamma", missing=1), "nan", "positive"),
}


@cache
def case(name):
    return zoo.fitted(*MODELS[name])


def assert_same(model, X, y, **options):
    digits = FLOAT32 if "xgboost" in type(model).__module__ else 1e-9
    return zoo.assert_same(model, X, y, "trees", digits, **options)


def walking(always=True):
    """These trees are small, and only large ones are walked."""
    return patch.object(bitmaps, "MOST_SPLITS_A_TREE", 0 if always else bitmaps.MOST_SPLITS_A_TREE)


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=4)
@given(data=st.data())
def test_the_tree_route_gives_the_black_boxs_numbers(name, data):
    model, X, y = case(name)
    options = data.draw(zoo.settings(MODELS[name][2] in ("two", "three")))
    if options.get("fill") and MODELS[name][1] in ("categories", "text"):
        options["fill"] = {"a": "zero", "b": "nan", "count": "nan"}
    with walking(data.draw(st.booleans())):
        assert_same(model, X, y, **options)


def opened(model, X, room=10**9):
    bound, table = declared_model(model), Table(X, [str(each) for each in range(X.shape[1])])
    return bound, table, open_trees(bound, table, Budget(1, room, 1, always=True))


@pytest.mark.parametrize(
    "name",
    ["forest", "boosting", "histogram", "lightgbm tweedie", "lightgbm root", "xgboost classes", "catboost"],
)
@pytest.mark.parametrize("walked", [False, True])
def test_numbers_at_and_beside_a_threshold_go_the_models_way(name, walked):
    model, X, _ = case(name)
    seen = np.unique(zoo.table(MODELS[name][1])[0]["b"].dropna())
    narrow = seen.astype(np.float32).astype(float)
    edges = np.concatenate([seen, (seen[1:] + seen[:-1]) / 2, (narrow[1:] + narrow[:-1]) / 2])
    beside = [
        np.nextafter(edges.astype(kind), kind(way)) for kind in (np.float32, np.float64) for way in (-9, 9)
    ]
    values = np.concatenate([edges, *beside, [0, np.nan if name != "boosting" else 0]])
    with walking(walked):
        bound, table, route = opened(model, X)
    rows, picks = np.arange(30), np.arange(len(values))[:, np.newaxis].repeat(30, axis=1)
    found = route.predict(rows, [Change((1,), picks, (values,))]).outputs[0]
    batch = table.build(np.tile(rows, len(values)), [Edit(1, slice(None), values[picks.ravel()])])
    np.testing.assert_allclose(found.reshape(len(found), -1), bound.predict(batch), atol=FLOAT32)


@pytest.mark.parametrize("name", ["forest", "boosting", "lightgbm forest", "lightgbm root", "xgboost pruned"])
@settings(max_examples=8)
@given(
    size=st.sampled_from([1, 7, 64, 512, 513, 1100]),
    draws=st.sampled_from([1, 5, 8, 17]),
    features=st.lists(st.sets(st.integers(0, 4), min_size=1), min_size=1, max_size=3),
    seed=st.integers(0, 99),
)
def test_bitmaps_and_walks_give_the_same_bits(name, size, draws, features, seed):
    model, X, _ = case(name)
    rng = np.random.default_rng(seed)
    X = X.iloc[rng.integers(len(X), size=1100)]
    rows, picks = np.sort(rng.choice(len(X), size, replace=False)), rng.integers(len(X), size=(draws, size))
    changes = [Change(tuple(columns), picks) for columns in features]
    with walking():
        walked = opened(model, X)[2]
    mapped = opened(model, X)[2]
    assert [isinstance(each.whole, bitmaps.Bitmaps) for each in (mapped, walked)] == [True, False]
    np.testing.assert_array_equal(mapped.baseline, walked.baseline)
    np.testing.assert_array_equal(
        mapped.predict(rows, changes).outputs, walked.predict(rows, changes).outputs
    )


def test_cells_that_reach_the_same_leaves_tie_in_a_ranking():
    X, labels = zoo.table("plain")
    X = X[["count", "flag"]]
    model = ensemble.GradientBoostingClassifier(n_estimators=30).fit(X, labels["two"])
    assert_same(model, X, labels["two"], metric="roc_auc")


def test_an_index_too_large_for_the_room_is_made_anew_with_the_same_answer():
    model, X, _ = case("forest")
    X = pd.concat([X] * 10, ignore_index=True)
    rows = np.arange(len(X))
    changes = [Change(columns, np.stack([rows[::-1], np.roll(rows, 7)])) for columns in [(0,), (1, 2)]]
    roomy, tight = (opened(model, X, room)[2] for room in (10**9, 200_000))
    assert isinstance(roomy.whole, bitmaps.Bitmaps)
    assert None in tight.whole.blocks
    np.testing.assert_array_equal(tight.predict(rows, changes).outputs, roomy.predict(rows, changes).outputs)
    with pytest.raises(Unsupported, match="memory budget"):
        opened(model, X, 50_000)


def test_early_stopping_uses_the_trees_that_the_model_does():
    held_out = [(zoo.table("nan", 2)[0], zoo.table("nan", 3)[1]["two"])]
    stop = lightgbm.early_stopping(5, verbose=False)
    light = zoo.fitted(
        LGBMClassifier(**LIGHT | {"n_estimators": 50}), "nan", "two", eval_set=held_out, callbacks=[stop]
    )
    xg = XGBClassifier(n_estimators=50, early_stopping_rounds=5, n_jobs=1)
    xg, X, y = zoo.fitted(xg, "nan", "two", eval_set=held_out, verbose=False)
    assert xg.best_iteration + 1 < xg.get_booster().num_boosted_rounds()
    assert_same(*light)
    assert_same(xg, X, y)
    assert_same(xg.get_booster(), X, y)


@pytest.mark.parametrize(
    "name", ["lightgbm classes", "lightgbm tweedie", "xgboost", "xgboost classes", "xgboost dart"]
)
def test_a_native_booster_takes_the_route(name):
    model, X, y = case(name)
    assert_same(model.booster_ if "lightgbm" in name else model.get_booster(), X, y)


@pytest.mark.parametrize("name", ["histogram categories", "lightgbm", "xgboost"])
def test_categories_are_matched_by_label_in_any_order(name):
    model, X, y = case(name)
    assert_same(model, X.assign(town=X["town"].cat.set_categories(list("vutsq"))), y)


@pytest.mark.parametrize("name", ["histogram categories", "lightgbm"])
def test_a_new_category_goes_the_models_way(name):
    assert_same(*case(name), perturbation="missing", fill={"town": "new"})


@pytest.mark.parametrize("name", ["lightgbm", "lightgbm classes", "lightgbm forest"])
def test_a_lightgbm_model_may_be_read_in_parts(name):
    with patch.object(lightgbm_file, "_LEAVES_A_PART", 130):
        assert_same(*case(name))


def test_lightgbm_categories_given_as_numbers():
    X, labels = zoo.table("nan")
    model = LGBMRegressor(**LIGHT).fit(X.to_numpy(), labels["value"], categorical_feature=[2])
    X = X.assign(count=X["count"].replace({3: 40, 4: -2, 5: np.nan, 2: 2.5})).to_numpy()
    assert_same(model, X, labels["value"])


@pytest.mark.parametrize("perturbation", ["permute", "uniform"])
@pytest.mark.parametrize("name", ["forest of two targets", "lightgbm root", "xgboost pruned"])
def test_a_sparse_table_takes_the_route(name, perturbation):
    X, labels = zoo.table("plain")
    X, model = sparse.csr_matrix(X.to_numpy()), MODELS[name][0].__sklearn_clone__()
    assert_same(model.fit(X, labels["value"]), X, labels["value"], perturbation=perturbation)


def test_trees_without_a_split_give_zeros():
    X, _ = zoo.table("plain")
    for model in (tree.DecisionTreeRegressor(), LGBMRegressor(**LIGHT), XGBRegressor(**XG)):
        result = measure(model.fit(X, np.ones(len(X))), X, fast="always")
        assert result.plan.route == "trees", result.plan.reason
        assert not result.table["sensitivity"].any()


@pytest.mark.parametrize(
    ("name", "fill"),
    [("boosting", {"noise": "nan"}), ("forest", {"noise": np.inf})],
)
def test_a_value_that_the_model_refuses_is_refused(name, fill):
    for fast in (False, "always"):
        with pytest.raises(InputError, match="model failed"):
            measure(*case(name), perturbation="missing", fill=fill, fast=fast)


def test_boosters_that_are_not_plain_trees_go_to_the_black_box():
    light = [LGBMRegressor(**LIGHT, **{option: True}) for option in ("linear_tree", "zero_as_missing")]
    for model in (*light, xgboost.XGBRegressor(booster="gblinear", n_jobs=1)):
        plan = measure(*zoo.fitted(model, "plain", "value"), fast="always").plan
        assert plan.route == "black box"
        assert "booster" in plan.reason


def test_xgboost_that_gives_log_odds_is_asked_itself_for_its_classes():
    model, X, y = zoo.fitted(XGBClassifier(**XG, objective="binary:logitraw", base_score=0.3), "nan", "two")
    assert_same(model, X, y)
    assert_same(model.get_booster(), X, y, metric="accuracy")
    result = measure(model, X, y, metric="accuracy", fast="always")
    assert "likeliest" in result.plan.reason
    assert result.scores.score == pytest.approx(model.score(X, y))


def test_catboost_with_a_threshold_of_its_own_goes_to_the_black_box():
    model, X, y = zoo.fitted(CatBoostClassifier(**CAT), "plain", "two")
    model.set_probability_threshold(0.7)
    assert "threshold" in measure(model, X, y, metric="accuracy", fast="always").plan.reason


def test_trees_that_need_more_columns_than_the_table_has_are_not_walked():
    model, X, _ = case("forest")
    with pytest.raises(Unsupported, match="lacks"):
        opened(model, X.iloc[:, :2])


def test_rankers_take_the_route():
    for ranker in (lightgbm.LGBMRanker(**LIGHT), xgboost.XGBRanker(**XG)):
        model, X, _ = zoo.fitted(ranker, "nan", "three", group=[zoo.ROWS // 4] * 4)
        assert_same(model, X, None)
