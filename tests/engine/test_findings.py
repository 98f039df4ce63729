import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_iris
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from sensiflow import measure


def findings(model, X, y, kind, **options):
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.4, random_state=0)
    result = measure(
        model.fit(X_train, y_train), X_test, y_test, train=(X_train, y_train), curves=False, **options
    )
    return [finding for finding in result.findings if finding.kind == kind]


def named(*arguments, **options):
    return [set(finding.features) for finding in findings(*arguments, **options)]


@pytest.fixture
def honest(normal, rng):
    X = normal(1500, 10)
    return X, X["x0"] + X["x1"] + X["x2"] + rng.normal(size=len(X)) > 0


@pytest.mark.parametrize("kind", ["weak_model", "overfit", "leakage", "correlated", "unused", "constant"])
def test_an_honest_model_raises_nothing(honest, kind):
    assert not findings(LogisticRegression(), *honest, kind)


@pytest.mark.parametrize("metric", [None, "accuracy", "roc_auc", "f1"])
def test_a_model_of_shuffled_labels_is_weak(honest, rng, metric):
    X, y = honest
    assert findings(LogisticRegression(), X, rng.permutation(y), "weak_model", metric=metric)


def test_a_forest_that_memorizes_noise_is_overfit(honest, rng):
    X, y = honest
    model, features = findings(
        RandomForestClassifier(20, random_state=0), X, y ^ (rng.random(len(y)) < 0.3), "overfit"
    )
    assert model.features == ()
    assert "x9" in features.features


@pytest.mark.parametrize("copies", [1, 2])
def test_a_planted_leak_is_suspected(honest, rng, copies):
    X, y = honest
    leaks = {f"leak{copy}": y + rng.normal(0, 0.1, len(y)) for copy in range(copies)}
    [finding] = findings(RandomForestClassifier(50, random_state=0), X.assign(**leaks), y, "leakage")
    assert set(finding.features) == set(leaks)
    assert "suspicion" in finding.message


def test_an_easy_problem_is_no_leak():
    assert not findings(RandomForestClassifier(30, random_state=0), *load_iris(return_X_y=True), "leakage")


def test_stand_ins_get_a_joint_figure(normal):
    X = normal(1000, 3)
    X["x2"] = X["x0"] + 0.1 * X["x2"]
    [finding] = measure(lambda X: X.sum(axis=1), X, metric="neg_mean_squared_error").findings
    assert (finding.kind, set(finding.features)) == ("correlated", {"x0", "x2"})
    joint = float(finding.message.split("their sensitivity is ")[1].split(";")[0])
    assert joint == pytest.approx(2 * (X["x0"] + X["x2"]).var(), rel=0.15)


def test_only_a_feature_that_varies_is_unused_and_its_values_are_to_be_checked_first(normal):
    unused, constant = measure(lambda X: X["x0"] + X["year"], normal(100, 2).assign(year=1)).findings
    assert (unused.kind, unused.features, constant.kind, constant.features) == (
        "unused",
        ("x1",),
        "constant",
        ("year",),
    )
    assert "Check the values, and then try training without it" in unused.message
    assert "without" not in constant.message


def test_a_feature_that_moves_probabilities_and_flips_no_class_is_not_unused(normal):
    X = normal(100, 2).assign(x0=np.repeat([-1, 1], 50))
    model = LogisticRegression().fit(X, X["x0"])
    result = measure(model, X, X["x0"], metric="recall_macro")
    assert result.table.at["x1", "share"] == 0
    assert "unused" not in [each.kind for each in result.findings]


def test_a_feature_that_moves_scores_but_not_their_order_is_not_unused(normal):
    X = normal(100, 2).assign(x0=np.repeat([-1, 1], 50))
    model = LogisticRegression().fit(X, X["x0"])
    assert not [each for each in measure(model, X, metric="roc_auc").findings if each.kind == "unused"]


def with_encoding(model):
    text = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=30)
    columns = make_column_transformer(
        (SimpleImputer(), make_column_selector(dtype_include="number")), remainder=text
    )
    return make_pipeline(columns, model)


CLASSIFIERS = [
    RandomForestClassifier(30, random_state=0),
    HistGradientBoostingClassifier(max_iter=40, random_state=0),
]
REGRESSORS = [
    RandomForestRegressor(10, random_state=0),
    HistGradientBoostingRegressor(max_iter=60, random_state=0),
]


@pytest.mark.parametrize(
    ("file", "target", "models", "expected"),
    [
        ("titanic/titanic3.csv", "survived", CLASSIFIERS, [{"boat"}]),
        ("bike/hour.csv", "cnt", [*REGRESSORS, LinearRegression()], [{"registered"}]),
        ("adult/adult.data", 14, CLASSIFIERS, []),
        ("california/housing.csv", "median_house_value", REGRESSORS, []),
        ("telco/Telco-Customer-Churn.csv", "Churn", CLASSIFIERS, []),
    ],
)
def test_leakage_on_public_data(shared_data, file, target, models, expected):
    X = pd.read_csv(shared_data / file, header=None if target == 14 else 0).dropna(how="all")
    X = X.sample(min(len(X), 6000), random_state=0)
    y = X.pop(target)
    for model in models:
        assert named(with_encoding(model), X.rename(columns=str), y, "leakage") == expected
