from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from engine.reasons.brute_force import assert_adds_up, shapley
from engine.routes.zoo import NUMBERS, ROWS, fitted
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse
from sklearn import ensemble, linear_model
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

from sensiflow import explain
from sensiflow.engine.reasons import exact, trees
from sensiflow.engine.routes import pipeline
from sensiflow.engine.routes.trees import ensembles

LIGHTGBM = {"n_estimators": 8, "min_child_samples": 5, "min_data_per_group": 5, "verbose": -1, "n_jobs": 1}
XGBOOST = {"n_estimators": 8, "enable_categorical": True, "max_cat_to_onehot": 1, "n_jobs": 1}
CATBOOST = {"iterations": 10, "depth": 4, "silent": True, "allow_writing_files": False, "thread_count": 1}


def encoded(model, **options):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), SplineTransformer(n_knots=3))
    words = OneHotEncoder(handle_unknown="ignore")
    front = make_column_transformer((words, ["town", "size"]), (numbers, NUMBERS[:-1]), **options)
    return make_pipeline(front, model)


def named(model):
    """CatBoost takes no missing category."""
    gaps = SimpleImputer(strategy="constant", fill_value="none")
    front = make_column_transformer(
        (gaps, ["town"]), remainder="passthrough", verbose_feature_names_out=False
    )
    return make_pipeline(front.set_output(transform="pandas"), model)


def value(model, X):
    return model.predict(X)


def decision(model, X):
    return model.decision_function(X)


def probability(model, X):
    return model.predict_proba(X)


def log(model, X):
    return np.log(model.predict(X))


def raw(**how):
    return lambda model, X: model.predict(X, **how)


# The model, its table and target, its scale, and the model's own numbers on that scale.
MODELS = {
    "tree": (DecisionTreeRegressor(random_state=0), "nan", "values", "value", value),
    "forest": (ensemble.RandomForestClassifier(5, random_state=0), "nan", "two", "probability", probability),
    "extra trees": (
        ensemble.ExtraTreesClassifier(3, random_state=0),
        "plain",
        "three",
        "probability",
        probability,
    ),
    "bag": (ensemble.BaggingRegressor(max_features=3, random_state=0), "plain", "value", "value", value),
    "boosting": (ensemble.GradientBoostingClassifier(n_estimators=8), "plain", "two", "log-odds", decision),
    "histogram": (
        ensemble.HistGradientBoostingClassifier(max_iter=5),
        "categories",
        "three",
        "margin",
        decision,
    ),
    "lightgbm": (LGBMClassifier(**LIGHTGBM), "categories", "two", "log-odds", raw(raw_score=True)),
    "poisson": (LGBMRegressor(objective="poisson", **LIGHTGBM), "nan", "positive", "log", log),
    "xgboost": (XGBClassifier(**XGBOOST), "categories", "three", "margin", raw(output_margin=True)),
    "one-hot xgboost": (
        encoded(XGBRegressor(**XGBOOST), sparse_threshold=0),
        "text",
        "value",
        "value",
        value,
    ),
    "catboost": (
        CatBoostClassifier(**CATBOOST),
        "nan",
        "three",
        "margin",
        raw(prediction_type="RawFormulaVal"),
    ),
    "catboost's categories": (
        named(
            CatBoostRegressor(
                cat_features=("town", "size"), one_hot_max_size=3, max_ctr_complexity=1, **CATBOOST
            )
        ),
        *("text", "value", "value", value),
    ),
    "one-hot forest": (
        encoded(ensemble.RandomForestRegressor(4, random_state=0), sparse_threshold=1),
        *("text", "value", "value", value),
    ),
    "one-hot logistic": (encoded(linear_model.LogisticRegression()), "text", "two", "log-odds", decision),
    "search": (GridSearchCV(linear_model.Ridge(), {"alpha": [1]}, cv=2), "plain", "values", "value", value),
}


@cache
def trained(name):
    return fitted(*MODELS[name][:3])[:2]


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=4)
@given(
    rows=st.lists(st.integers(0, ROWS - 1), min_size=1, max_size=8),
    weights=st.dictionaries(st.integers(0, ROWS - 1), st.integers(1, 5), min_size=1, max_size=8),
    group=st.sampled_from([["a", "flag"], None, ["b", "count", "noise"]]),
    outcome=st.sampled_from([1, 0]),
)
def test_exact_reasons_are_those_of_the_definition(name, rows, weights, group, outcome):
    (model, X), (_, _, target, scale, numbers) = trained(name), MODELS[name]
    rows, background, weight = X.iloc[rows], X.iloc[list(weights)], list(weights.values())
    outcome = None if target in ("value", "positive") else outcome

    def predict(X):
        given = numbers(model, X)
        return given[:, outcome] if given.ndim > 1 else -given if outcome == 0 else given

    reasons = explain(
        model, rows, background, sample_weight=weight, groups=group and {"g": group}, outcome=outcome
    )

    assert (reasons.method, reasons.scale) == ("exact", scale)
    assert reasons.route.split()[-1] in ("trees", "linear")
    features = [group if each == "g" else [each] for each in reasons.values]
    close = 1e-5 if "xgboost" in name else 1e-9
    np.testing.assert_allclose(
        reasons.values, shapley(predict, rows, background, features, weight), atol=close
    )
    np.testing.assert_allclose(reasons.predictions, predict(rows), atol=close)
    assert_adds_up(reasons)


@pytest.mark.parametrize(
    "model", [LGBMRegressor(**LIGHTGBM), ensemble.RandomForestRegressor(5, random_state=0)]
)
def test_exact_reasons_are_those_of_shap(model):
    shap = pytest.importorskip("shap")
    # Whole numbers, since shap rounds a threshold to float32 where the model does not.
    X = np.random.default_rng(0).integers(0, 50, (600, 25)).astype(float)
    model.fit(X, X[:, 0] * X[:, 1] / 50 + X[:, 2:].sum(axis=1) / 5)
    theirs = shap.TreeExplainer(model, X[:100], feature_perturbation="interventional")

    reasons = explain(model, X[100:160], X[:100])

    assert reasons.route == "trees"
    np.testing.assert_allclose(reasons.values, theirs.shap_values(X[100:160]), atol=1e-4)
    assert reasons.base == pytest.approx(theirs.expected_value)


def test_a_path_may_hold_more_features_than_a_word_has_bits():
    # The tree peels off one word after another, so it predicts the worth of a text's best word.
    worth = 1.2 ** np.arange(150)
    tree = DecisionTreeRegressor(random_state=0).fit(
        np.vstack([np.eye(150), np.zeros((2000, 150))]), np.pad(worth, (0, 2000))
    )
    rng = np.random.default_rng(0)
    words = [0, 1, 2, 30, 40, 100]
    X = pd.DataFrame(np.zeros((30, 150)))
    X[words] = rng.integers(0, 2, (30, len(words))).astype(float)
    assert tree.get_depth() > 128

    reasons = explain(tree, sparse.csr_array(X[:20]), sparse.csr_array(X[20:]))

    assert reasons.route == "trees"
    expected = shapley(lambda X: tree.predict(X.to_numpy()), X[:20], X[20:], [[each] for each in words])
    np.testing.assert_allclose(reasons.values.iloc[:, words], expected, atol=1e-2)
    assert np.count_nonzero(reasons.values.any()) == len(words)


def test_many_rows_that_share_patterns_get_the_values_of_the_definition():
    model, X = trained("forest")

    reasons = explain(model, X[:150], X[150:175])

    assert reasons.route == "trees"
    expected = shapley(lambda X: model.predict_proba(X)[:, 1], X[:150], X[150:175])
    np.testing.assert_allclose(reasons.values, expected, atol=1e-12)


def test_blocks_and_threads_change_nothing(monkeypatch):
    model, X = trained("forest")
    whole = explain(model, X, X, background_rows=None, workers=1)
    monkeypatch.setattr(trees, "_MOST_BLOCK_ROWS", 37)
    monkeypatch.setattr(trees, "_LEAST_THREAD_ROWS", 10)

    in_blocks = explain(model, X, X, background_rows=None)

    assert (in_blocks.route, in_blocks.background_rows) == ("trees", ROWS)
    np.testing.assert_allclose(in_blocks.values, whole.values, atol=1e-12)


def test_a_boosters_probability_is_explained_by_calling_it():
    model, X = trained("lightgbm")

    reasons = explain(model, X[:3], X[3:9], scale="prediction")

    assert (reasons.scale, reasons.route) == ("probability", "all subsets")
    np.testing.assert_allclose(
        reasons.values, shapley(lambda X: model.predict_proba(X)[:, 1], X[:3], X[3:9]), atol=1e-12
    )


def test_an_isolation_forests_margin_rises_with_its_score():
    model, X, _ = fitted(ensemble.IsolationForest(n_estimators=5, random_state=0), "plain", "two")

    reasons = explain(model, X[:4], X[4:9])

    assert (reasons.scale, reasons.route) == ("margin", "trees")
    expected = shapley(lambda X: -np.log2(-model.score_samples(X)), X[:4], X[4:9])
    np.testing.assert_allclose(reasons.values, expected, atol=1e-9)


def test_catboosts_combinations_of_categories_are_not_taken_for_one_feature():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(list("abcde"), (400, 2)), columns=["p", "q"]).assign(r=rng.normal(size=400))
    model = CatBoostRegressor(cat_features=["p", "q"], max_ctr_complexity=2, **CATBOOST)
    model.fit(X, (X["p"] == X["q"]) * 1.0)

    reasons = explain(model, X[:5], X[5:12])

    assert reasons.route == "all subsets"
    np.testing.assert_allclose(reasons.values, shapley(model.predict, X[:5], X[5:12]), atol=1e-9)


def misread_trees(monkeypatch):
    read = ensembles._forest

    def misread(*given):
        found = read(*given)
        return replace(found, parts=[part._replace(threshold=part.threshold + 0.2) for part in found.parts])

    monkeypatch.setattr(ensembles, "_forest", misread)


def mistraced_columns(monkeypatch):
    trace = pipeline.leading_steps
    monkeypatch.setattr(pipeline, "leading_steps", lambda *given: (trace(*given)[0], trace(*given)[1][::-1]))


def lost_leaves(monkeypatch):
    monkeypatch.setattr(trees, "_roots_for", lambda forest, output: forest.roots[1:])


def changed_library(monkeypatch):
    monkeypatch.setattr(exact, "open_trees", lambda model, *_: model.estimator.gone_)


@pytest.mark.parametrize("fault", [misread_trees, mistraced_columns, lost_leaves, changed_library])
def test_a_faulty_exact_result_gives_way_to_calling_the_model(fault, monkeypatch):
    model, X = trained("one-hot forest")
    fault(monkeypatch)

    reasons = explain(model, X[:3], X[3:9])

    assert reasons.route == "all subsets"
    np.testing.assert_allclose(reasons.values, shapley(model.predict, X[:3], X[3:9]), atol=1e-9)
