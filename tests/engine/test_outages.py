import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from sensiflow import InputError, outages

pytestmark = pytest.mark.quick


def customers(rows=600, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": random.normal(2, 1, rows),
            "debts": random.integers(0, 5, rows),
            "noise": random.normal(size=rows),
            "region": pd.Categorical(random.choice(["east", "west", "north"], rows, p=[0.5, 0.3, 0.2])),
        }
    )
    risk = X["debts"] - 2 * X["income"] + 2 * (X["region"] == "west") + random.normal(size=rows)
    return X, risk


def emptied(X, columns):
    return X.assign(**{name: X[name].where(np.zeros(len(X), bool)) for name in columns})


@pytest.mark.parametrize("fast", ["always", False])
def test_a_model_that_takes_missing_values_gets_them(fast):
    X, risk = customers()
    y, weight = risk > -1, np.random.default_rng(1).uniform(0.5, 2, len(X))
    model = LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1).fit(X, y)
    groups = {"bureau": ["income", "debts"]}
    found = outages(model, X, y, sample_weight=weight, groups=groups, metric="roc_auc", fast=fast)
    before = model.predict_proba(X)[:, 1]
    assert found.score == pytest.approx(roc_auc_score(y, before, sample_weight=weight))
    assert list(found.table.index) == ["bureau", "region", "noise"]
    assert not found.table["fails"].any()
    for name, row in found.table.iterrows():
        lost = emptied(X, groups.get(name, [name]))
        after = model.predict_proba(lost)[:, 1]
        assert row["score"] == pytest.approx(roc_auc_score(y, after, sample_weight=weight))
        assert row["score_change"] == pytest.approx(row["score"] - found.score)
        assert row["score_change_low"] < row["score_change"] < row["score_change_high"]
        assert row["prediction_shift"] == pytest.approx(np.average(after - before, weights=weight))
        assert row["move"] == pytest.approx(np.average(abs(after - before), weights=weight))
        flips = model.predict(lost) != model.predict(X)
        assert row["flipped"] == pytest.approx(np.average(flips, weights=weight))


@pytest.mark.parametrize("fast", ["always", False])
def test_a_column_that_the_model_cannot_do_without_is_marked_and_takes_its_mean(fast):
    X, y = customers()
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["region"]), remainder="passthrough"
    )
    model = make_pipeline(encoder, LinearRegression()).fit(X, y)
    table = outages(model, X, y, fast=fast).table
    assert table["fails"].to_dict() == {"income": True, "debts": True, "noise": True, "region": False}
    assert table.at["debts", "score"] == pytest.approx(
        r2_score(y, model.predict(X.assign(debts=X["debts"].mean())))
    )
    assert table.at["debts", "prediction_shift"] == pytest.approx(0, abs=1e-9)
    assert table.at["region", "score"] == pytest.approx(r2_score(y, model.predict(emptied(X, ["region"]))))
    assert "flipped" not in table


def test_codes_that_the_model_cannot_do_without_take_the_commonest():
    X, y = customers()
    X = X[["debts"]]
    model = make_pipeline(OneHotEncoder(), LinearRegression()).fit(X, y)
    row = outages(model, X, y).table.loc["debts"]
    assert row["fails"]
    assert row["score"] == pytest.approx(r2_score(y, model.predict(X.assign(debts=X["debts"].mode()[0]))))


def test_a_fill_stands_for_what_the_users_system_sends():
    X, y = customers()
    X = X.drop(columns="region")
    model = LinearRegression().fit(X, y)
    table = outages(model, X, fill={"income": 0}).table
    assert table["fails"].to_dict() == {"income": False, "debts": True, "noise": True}
    assert table.at["income", "prediction_shift"] == pytest.approx(-model.coef_[0] * X["income"].mean())
    assert "score" not in table
    assert not outages(model, X, fill="zero").table["fails"].any()
    with pytest.raises(InputError, match="Closest: 'income'"):
        outages(model, X, fill={"incme": 0})


@pytest.mark.parametrize("metric", [None, "accuracy"])
def test_decisions_follow_the_models_own_threshold(metric):
    X, risk = customers()
    X, y = X.drop(columns="region"), risk > -1
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.15).fit(X, y)
    row, lost = outages(model, X, y, metric=metric).table.loc["income"], X.assign(income=X["income"].mean())
    assert row["flipped"] == pytest.approx(1 - accuracy_score(model.predict(X), model.predict(lost)))
    shift = (model.predict_proba(lost) - model.predict_proba(X))[:, 1].mean()
    assert (row["output"], row["prediction_shift"]) == ("probability of 'True'", pytest.approx(shift))


def test_a_detectors_decisions_are_its_flags():
    X = customers()[0].drop(columns="region")
    model = IsolationForest(n_estimators=20, random_state=0).fit(X)
    flips = model.predict(X.assign(income=0.0)) != model.predict(X)
    assert outages(model, X, fill="zero").table.at["income", "flipped"] == pytest.approx(flips.mean())


def test_the_interval_holds_the_change_on_all_customers():
    X, y = customers(100_000)
    X = X.drop(columns="region")
    model = LinearRegression().fit(X, y)
    truth = r2_score(y, model.predict(X.assign(debts=0))) - model.score(X, y)
    held = 0
    for start in range(0, 30_000, 300):
        rows = slice(start, start + 300)
        row = outages(model, X[rows], y[rows], fill="zero", features=["debts"]).table.iloc[0]
        held += row["score_change_low"] <= truth <= row["score_change_high"]
    assert held >= 90
