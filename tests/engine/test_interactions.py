import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.special import expit, softmax
from sklearn import ensemble, linear_model, naive_bayes, svm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from xgboost import XGBClassifier

import sensiflow
from sensiflow import InputError


def product(X):
    """Of a variance of 9, the pair of x0 and x1 makes 4, and that of x0 and x2 makes 1."""
    return 2 * X["x0"] * X["x1"] + X["x0"] * X["x2"] + 2 * X["x3"]


def probabilities(second):
    return np.column_stack([1 - second, second])


def strengths(result):
    table = result.interactions
    return {" ".join(sorted(pair)): each for *pair, each in table[["first", "second", "strength"]].to_numpy()}


@pytest.mark.parametrize(
    ("model", "scale"),
    [(product, "prediction"), (lambda X: probabilities(expit(product(X) / 3)), "log-odds")],
)
def test_a_strength_is_the_pairs_part_of_the_variance(normal, model, scale):
    result = sensiflow.measure(
        model, normal(5000, 5), interactions=4, perturbation="missing", features=[0, 1, 2, 3]
    )
    assert result.interaction_scale == scale
    assert list(result.interactions) == ["first", "second", "strength", "strength_low", "strength_high"]
    zeros = dict.fromkeys(["x0 x3", "x1 x2", "x1 x3", "x2 x3"], 0)
    assert strengths(result) == pytest.approx({"x0 x1": 400 / 9, "x0 x2": 100 / 9, **zeros}, rel=0.1, abs=0)
    assert result.interactions["strength"].is_monotonic_decreasing


@pytest.mark.parametrize("fast", ["always", False])
@pytest.mark.parametrize(
    ("model", "classes", "scale"),
    [
        (make_pipeline(SplineTransformer(), linear_model.Ridge()), 0, "prediction"),
        (linear_model.PoissonRegressor(), 0, "logarithm of the prediction"),
        (
            LGBMRegressor(n_estimators=20, max_depth=1, objective="gamma", verbose=-1),
            0,
            "logarithm of the prediction",
        ),
        (linear_model.LogisticRegression(C=1e6, max_iter=1000), 2, "log-odds"),
        (linear_model.SGDClassifier(loss="log_loss", random_state=0), 3, "decision value"),
        (svm.LinearSVC(), 2, "decision value"),
        (LGBMClassifier(n_estimators=20, max_depth=1, verbose=-1), 3, "log-odds"),
        (
            XGBClassifier(n_estimators=200, max_depth=1, learning_rate=1.5, min_child_weight=0, n_jobs=1),
            2,
            "log-odds",
        ),
        (XGBClassifier(n_estimators=30, max_depth=1, n_jobs=1), 3, "log-odds"),
        (naive_bayes.GaussianNB(), 3, "log-odds"),
        (ensemble.RandomForestClassifier(20, max_depth=1, random_state=0), 2, "probability"),
    ],
)
def test_an_additive_model_has_exactly_none(normal, model, classes, scale, fast):
    X = normal(300, 4).astype(np.float32)
    score = X @ [1, 0.8, 0.6, 0.4]
    model.fit(X, pd.qcut(score, classes, labels=False) if classes else 1000 + np.exp(score))
    result = sensiflow.measure(model, X, interactions=4, fast=fast, workers=1)
    assert not result.interactions.filter(like="strength").to_numpy().any()
    assert result.interaction_scale == scale
    assert not result.pair_curves


@pytest.mark.parametrize(
    "function",
    [
        lambda X: probabilities(expit(20 * X.sum(axis=1))),
        lambda X: probabilities(expit(8 * X.sum(axis=1)).astype(np.float32)),
        lambda X: softmax(10 * X.to_numpy(np.float32), axis=1),
        lambda X: probabilities(0.5 + 0.1 * np.tanh(X).sum(axis=1)),
        lambda X: (1e4 + np.exp(2 * X).sum(axis=1)).astype(np.float32),
    ],
)
def test_a_functions_rounding_and_link_are_no_interaction(normal, function):
    result = sensiflow.measure(function, normal(1000, 4), interactions=4)
    assert not result.interactions.filter(like="strength").to_numpy().any()


def test_routes_and_workers_agree(normal):
    X = normal(1000, 5)
    model = ensemble.RandomForestClassifier(10, max_depth=5, random_state=0).fit(X, product(X) > 0)
    fast, slow = (
        sensiflow.measure(model, X, interactions=4, **options)
        for options in ({"fast": "always", "workers": 2}, {"fast": False, "workers": 1})
    )
    assert (fast.plan.route, fast.interaction_scale) == ("trees", "probability")
    pd.testing.assert_frame_equal(fast.interactions, slow.interactions)
    np.testing.assert_allclose(fast.pair_curves[0].means, slow.pair_curves[0].means)


def test_weights_count_and_groups_are_one_feature(normal):
    X = normal(4000, 4)
    weight = np.abs(X["x1"]) < 0.5
    result = sensiflow.measure(product, X, sample_weight=weight, interactions=3, groups={"g": ["x1", "x2"]})
    together = 4 * X["x1"][weight].var() + 1
    assert strengths(result) == pytest.approx(
        {"g x0": 100 * together / (together + 4), "g x3": 0, "x0 x3": 0}, rel=0.15
    )
    assert {result.pair_curves[0].along, result.pair_curves[0].by} == {"x0", "x1"}


def test_a_varying_models_noise_is_no_interaction(normal, rng):
    result = sensiflow.measure(
        lambda X: X.sum(axis=1) + rng.normal(size=len(X)), normal(2000, 2), interactions=2
    )
    assert result.interactions["strength"].item() < 3  # The noise is 33.


def test_two_way_curves_are_the_mean_prediction_on_their_grid(normal, rng):
    X = normal(200, 2).assign(kind=rng.choice(["up", "down", "secret"], 200, p=[0.6, 0.38, 0.02]))
    result = sensiflow.measure(
        lambda X: np.where(X["kind"] == "up", 1, -1) * X["x0"] + X["x1"], X, interactions=3
    )
    [curve] = result.pair_curves
    assert (curve.along, curve.by, curve.levels) == ("x0", "kind", ("up", "down"))
    np.testing.assert_allclose(curve.means, np.outer([1, -1], curve.grid) + X["x1"].mean())


def test_one_feature_has_no_pairs_and_one_leader_is_refused(normal):
    assert sensiflow.measure(lambda X: X["x0"], normal(50, 1), interactions=10).interactions.empty
    with pytest.raises(InputError, match="at least 2"):
        sensiflow.measure(product, normal(50, 4), interactions=1)
