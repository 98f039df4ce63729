"""A fault's impact, against the true change of the predictions, for each kind of model."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

from sensiflow import audit


def rows(seed):
    X = np.random.default_rng(seed).normal(5, 1, (1500, 4))
    return X, X @ [2, 1, 0.5, 0.2] - 18.5


def defaulted(X):
    broken = X.copy()
    broken[::3, 0] = 0
    return broken


@pytest.fixture
def impact(tmp_path):
    def find(model, *tables, **options):
        runs = [audit(model, X, name="m", db=str(tmp_path / "h.db"), workers=1, **options) for X in tables]
        return runs[-1].drift

    return find


@pytest.mark.parametrize("fast", ["always", False])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_of_a_regression(impact, fast, form):
    model, X = RandomForestRegressor(5, random_state=0).fit(*rows(0)), rows(2)[0]
    found = impact(model, form(rows(1)[0]), form(defaulted(X)), fast=fast).impact.loc["x0"]
    true = (model.predict(defaulted(X)) - model.predict(X)).mean()
    assert found[["rows", "prediction_shift"]].tolist() == pytest.approx([1 / 3, true], rel=0.1)
    assert np.isnan(found["flipped"])


@pytest.mark.parametrize(
    ("make", "read", "options", "words"),
    [
        (LogisticRegression, lambda m, X: m.predict_proba(X)[:, 1], {}, "probability of 'yes'"),
        (
            LogisticRegression,
            lambda m, X: m.predict_proba(X)[:, 0],
            {"metric": "f1", "pos_label": "no"},
            "of 'no'",
        ),
        (
            HistGradientBoostingClassifier,
            lambda m, X: m.predict_proba(X)[:, 1],
            {"metric": "accuracy"},
            "'yes'",
        ),
        (LinearSVC, lambda m, X: m.decision_function(X), {}, "score of 'yes'"),
    ],
)
def test_of_two_classes_is_the_positive_ones(impact, make, read, options, words):
    (train, y), X = rows(0), rows(2)[0]
    model = make().fit(train, np.where(y > 0, "yes", "no"))
    drift = impact(model, rows(1)[0], defaulted(X), **options)
    true = (
        (read(model, defaulted(X)) - read(model, X)).mean(),
        (model.predict(defaulted(X)) != model.predict(X)).mean(),
    )
    assert drift.impact.loc["x0", ["prediction_shift", "flipped"]].tolist() == pytest.approx(true, rel=0.15)
    assert words in drift.reasons[0]


def test_of_many_classes_is_that_of_the_class_that_moves_most(impact):
    (train, y), X = rows(0), rows(2)[0]
    model = LogisticRegression(max_iter=500).fit(train, np.digitize(y, [-1, 1]))
    drift = impact(model, rows(1)[0], defaulted(X))
    true = (model.predict_proba(defaulted(X)) - model.predict_proba(X)).mean(axis=0)
    assert drift.impact.at["x0", "prediction_shift"] == pytest.approx(true[0], rel=0.1)
    assert "probability of '0'" in drift.reasons[0]


def test_of_a_column_in_a_group(impact):
    model, X = LinearRegression().fit(*rows(0)), rows(2)[0]
    drift = impact(model, rows(1)[0], defaulted(X), groups={"pair": [0, 1]}, fast="always")
    assert drift.impact.at["pair", "prediction_shift"] == pytest.approx(-10 / 3, rel=0.05)


def test_of_unknown_categories_agrees_with_the_runs_note(impact):
    def table(seed):
        X = pd.DataFrame(rows(seed)[0]).add_prefix("x")
        return X.assign(plan=np.random.default_rng(seed).choice(["a", "b", "c"], len(X)))

    train, X = table(0), table(2)
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["plan"]), remainder="passthrough"
    )
    y = train["x0"] + train["plan"].map({"a": 0, "b": 1, "c": 5})
    model = make_pipeline(encoder, LinearRegression()).fit(train, y)
    broken = X.assign(plan=X["plan"].mask(X.index % 4 == 0, "A"))
    drift = impact(model, table(1), broken)
    assert drift.reasons[0].startswith(
        "'plan' holds categories that the model has never seen in 25% of the rows"
    )
    true = (model.predict(broken) - model.predict(X)).mean()
    assert drift.impact.at["plan", "prediction_shift"] == pytest.approx(true, abs=0.06)


def test_a_model_that_refuses_the_mended_values_still_alerts(impact):
    def model(X):
        if len(np.unique(X[:, 0])) > 1 and (X[:, 3] > 50).any():
            raise ValueError("Not both.")
        return X[:, 0] + X[:, 1]

    found = impact(model, rows(1)[0], rows(2)[0] * [0, 1, 1, 100]).impact
    assert found["rows"].to_dict() == {"x0": 1} and found["prediction_shift"].isna().all()
