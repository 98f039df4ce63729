from functools import cache

import numpy as np
import pandas as pd
import pytest
from engine.routes import zoo
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import preprocessing as pre
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import KNNImputer, MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline, make_union
from xgboost import XGBRegressor

from sensiflow import InputError, measure
from sensiflow.engine.routes.encoding import transformed


def one_hot(*last, sparse=False, **options):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), pre.StandardScaler())
    encoder = pre.OneHotEncoder(**{"handle_unknown": "ignore"} | options)
    columns = make_column_transformer(
        (encoder, ["size", "town"]), (numbers, zoo.NUMBERS[:-1]), sparse_threshold=int(sparse)
    )
    return make_pipeline(columns, *last)


def many_steps():
    columns = make_column_transformer(
        (pre.TargetEncoder(), ["town"]),
        (make_union(SimpleImputer(), MissingIndicator(features="all")), ["b", "a"]),
        (pre.KBinsDiscretizer(3, encode="onehot-dense", strategy="uniform"), ["noise", "size"]),
        (pre.SplineTransformer(n_knots=3), ["count", "noise"]),
        (pre.FunctionTransformer(np.log1p), ["count"]),
        (pre.StandardScaler(), []),
        remainder="passthrough",
    )
    return make_pipeline(columns, "passthrough", SelectKBest(k=20), LogisticRegression())


def forest():
    return RandomForestClassifier(5, random_state=0)


def as_frames():
    encoder = pre.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    columns = make_column_transformer((encoder, ["town"]), remainder="passthrough")
    return make_pipeline(columns.set_output(transform="pandas"), forest())


MODELS = {
    "forest": (one_hot(forest(), drop="first"), "three", "pipeline + trees"),
    "frames": (as_frames(), "two", "pipeline + trees"),
    "sparse logistic": (
        one_hot(LogisticRegression(), sparse=True, max_categories=4),
        "two",
        "pipeline + linear",
    ),
    "sparse xgboost": (
        one_hot(XGBRegressor(n_estimators=5, n_jobs=1), sparse=True),
        "value",
        "pipeline + trees",
    ),
    "mlp": (
        one_hot(MLPRegressor(hidden_layer_sizes=4, max_iter=9, random_state=0)),
        "value",
        "pipeline + mlp",
    ),
    "many steps": (many_steps(), "three", "pipeline + linear"),
    "search": (GridSearchCV(one_hot(Ridge()), {"ridge__alpha": [1, 9]}, cv=2), "value", "pipeline + linear"),
    "nested": (one_hot(make_pipeline(pre.MinMaxScaler(), Ridge())), "value", "pipeline + linear"),
    "mixing step": (one_hot(PCA(4), forest()), "two", "pipeline + black box"),
    "moved threshold": (
        one_hot(FixedThresholdClassifier(GaussianNB(), threshold=0.8)),
        "two",
        "pipeline + black box",
    ),
    "transformed target": (
        one_hot(TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp)),
        "positive",
        "pipeline + transformed target + linear",
    ),
}


@cache
def case(name):
    return zoo.fitted(MODELS[name][0], "text", MODELS[name][1])


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=4)
@given(data=st.data())
def test_pipelines_give_the_black_boxs_numbers(name, data):
    model, X, y = case(name)
    options = data.draw(zoo.settings(hasattr(model, "classes_")))
    if options.get("fill"):
        options["fill"] = {"town": "new", "a": "nan"}
    zoo.assert_same(model, X, y, MODELS[name][2], 1e-5 if "xgboost" in name else 1e-7, **options)


@pytest.mark.parametrize("kind", ["text", "categories", "objects"])
@pytest.mark.parametrize("sparse", [False, True])
@settings(max_examples=2)
@given(options=zoo.settings(classifies=True))
def test_a_long_table_has_each_category_encoded_once(kind, sparse, options):
    X, labels = zoo.table("text" if kind == "objects" else kind)
    X, y = pd.concat([X] * 5).assign(size=lambda X: "s" + X["size"].astype(str)), np.tile(labels["two"], 5)
    if kind == "objects":  # an encoder tells the two kinds of missing value apart
        X["town"] = pd.Series(np.where(X["count"] == 3, None, X["town"].astype(object)), X.index, object)
    columns = make_column_transformer(
        (pre.OneHotEncoder(handle_unknown="ignore", max_categories=8), ["size", "town"]),
        (SimpleImputer(), ["a", "b"]),
        (make_pipeline(pre.OrdinalEncoder(), pre.StandardScaler()), ["size"]),
        ("drop", ["noise"]),
        remainder="passthrough",
        sparse_threshold=int(sparse),
    )
    model = make_pipeline(columns, LogisticRegression()).fit(X[:200], y[:200])
    found, expected = transformed(columns, X), columns.transform(X)
    np.testing.assert_array_equal(*(each.toarray() if sparse else each for each in (found, expected)))
    if kind != "objects":
        zoo.assert_same(model, X, y, "pipeline + linear", **options)


def test_classes_come_from_a_last_steps_own_threshold():
    result = zoo.assert_same(*case("moved threshold"), "pipeline + black box", metric="accuracy")
    assert "GaussianNB" in result.plan.reason


@pytest.mark.parametrize(
    "step",
    [
        KNNImputer(),
        pre.Normalizer(),
        pre.FunctionTransformer(lambda X: X.cumsum(axis=1)),
        make_column_transformer((pre.PolynomialFeatures(), ["a", "b"]), remainder="passthrough"),
    ],
)
def test_a_first_step_that_mixes_columns_leaves_all_to_the_black_box(step):
    result = zoo.assert_same(*zoo.fitted(make_pipeline(step, Ridge()), "plain", "value"), "black box")
    assert f"{type(step).__name__} is not known to work column by column" in result.plan.reason


def test_a_column_that_an_imputer_drops_shifts_no_other():
    X, labels = zoo.table("nan")
    X = X.assign(b=np.nan)
    with pytest.warns(UserWarning, match="Skipping features"):
        model = make_pipeline(SimpleImputer(), Ridge()).fit(X, labels["value"])
        zoo.assert_same(model, X, labels["value"], "pipeline + linear")


def test_a_column_of_words_is_one_block():
    X, labels = zoo.table("text")
    X = X.assign(town=X["town"].fillna("none") + "-ville in zone" + X["count"].astype(str))
    columns = make_column_transformer((TfidfVectorizer(), "town"), ("passthrough", ["flag"]))
    model = make_pipeline(columns, LogisticRegression()).fit(X, labels["two"])
    zoo.assert_same(model, X, labels["two"], "pipeline + linear")


def test_a_category_that_the_encoder_refuses_is_refused():
    model, X, y = zoo.fitted(one_hot(Ridge(), handle_unknown="error"), "text", "value")
    with pytest.raises(InputError, match="model failed"):
        measure(model, X, y, perturbation="missing", fill={"town": "new"}, fast="always")
