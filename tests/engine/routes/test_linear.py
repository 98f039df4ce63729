from functools import cache

import numpy as np
import pytest
from engine.routes import zoo
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import linear_model as linear
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import LinearSVC

from sensiflow import InputError, measure

pytestmark = pytest.mark.quick

SMALL = {"hidden_layer_sizes": (8, 4), "max_iter": 30, "learning_rate_init": 0.02, "random_state": 0}
MODELS = {
    "least squares": (linear.LinearRegression(), "values"),
    "lasso": (linear.Lasso(0.1), "value"),
    "poisson": (linear.PoissonRegressor(), "positive"),
    "tweedie without a link": (linear.TweedieRegressor(), "value"),
    "logistic": (linear.LogisticRegression(), "two"),
    "multinomial": (linear.LogisticRegression(fit_intercept=False), "three"),
    "against rest": (linear.SGDClassifier("log_loss", alpha=0.1, random_state=0), "three"),
    "ridge classes": (linear.RidgeClassifier(), "three"),
    "support vectors": (LinearSVC(), "two"),
    "discriminant": (LinearDiscriminantAnalysis(), "three"),
    "mlp": (MLPClassifier(**SMALL), "two"),
    "mlp, one layer": (MLPRegressor(**SMALL | {"hidden_layer_sizes": (9,)}), "values"),
    "mlp, three layers": (MLPClassifier(**SMALL | {"hidden_layer_sizes": (12, 7, 5)}), "three"),
    "mlp classes": (MLPClassifier(**SMALL, activation="tanh"), "three"),
    "mlp values": (MLPRegressor(**SMALL, activation="logistic"), "values"),
}


@cache
def case(name):
    return zoo.fitted(MODELS[name][0], "plain", MODELS[name][1])


def route_of(name):
    return "mlp" if "mlp" in name else "linear"


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=4)
@given(data=st.data())
def test_first_layers_give_the_black_boxs_numbers(name, data):
    model, X, y = case(name)
    zoo.assert_same(model, X, y, route_of(name), **data.draw(zoo.settings(hasattr(model, "classes_"))))


@pytest.mark.parametrize("name", ["logistic", "mlp"])
@pytest.mark.parametrize("form", [sparse.csr_matrix, np.float32])
def test_sparse_and_float32_tables_take_the_route(name, form):
    X, labels = zoo.table("plain")
    X, y = form(X.to_numpy()), labels["two"]
    model = MODELS[name][0].__sklearn_clone__().set_params(max_iter=500, tol=0.01).fit(X, y)
    for perturbation in ("permute", "uniform"):
        zoo.assert_same(model, X, y, route_of(name), 1e-5, perturbation=perturbation, groups={"g": [1, 2]})


def test_cells_with_the_same_values_tie_in_a_ranking():
    X, labels = zoo.table("plain")
    X, y = X[["count", "flag"]], labels["two"]
    zoo.assert_same(linear.LogisticRegression().fit(X, y), X, y, "linear", metric="roc_auc")


def test_a_feature_without_weight_gets_exactly_zero():
    for model, weights in [
        (linear.Ridge(), lambda m: m.coef_),
        (MLPRegressor(**SMALL), lambda m: m.coefs_[0]),
    ]:
        model, X, y = zoo.fitted(model, "plain", "value")
        weights(model)[-1] = 0
        result = measure(model, X, y, fast="always")
        assert result.plan.route != "black box"
        assert not result.table.loc["noise", ["sensitivity", "importance"]].any()


@pytest.mark.parametrize("name", ["lasso", "mlp"])
def test_a_missing_value_is_refused_as_the_model_refuses_it(name):
    model, X, y = case(name)
    with pytest.raises(InputError, match="model failed"):
        measure(model, X.assign(noise=X["noise"].mask(X.index == 101)), y, fast="always")


@pytest.mark.parametrize("name", ["logistic", "mlp"])
def test_a_method_that_the_route_does_not_compute_goes_to_the_black_box(name):
    result = zoo.assert_same(*case(name), "black box", output="predict_log_proba")
    assert "does not compute predict_log_proba" in result.plan.reason
