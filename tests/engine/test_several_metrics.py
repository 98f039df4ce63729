"""Several metrics from one set of predictions, the user's own scorers, and the importances of each repeat."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sensiflow import InputError, measure
from sensiflow.engine.columns.design import Design

pytestmark = pytest.mark.quick

ZEROED = {"perturbation": "missing", "fill": "zero", "curves": False}
MODELS = {
    "linear": LogisticRegression,
    "forest": lambda: RandomForestClassifier(5, min_samples_leaf=5, random_state=0),
    "moved threshold": lambda: FixedThresholdClassifier(LogisticRegression(), threshold=0.8),
}


def problem(kind="linear", rows=300, cut=0.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 3))
    y = (X @ [2, 1, 0.3] + rng.normal(size=rows) > cut).astype(int)
    return MODELS[kind]().fit(X, y), X, y


def assert_is_the_scorers(figures, scorer, model, X, y):
    before, *after = (scorer(model, X * kept, y) for kept in [np.ones(3), *(1 - np.eye(3))])
    assert figures.scores.score == pytest.approx(before)
    assert figures.table["importance"].sort_index().to_numpy() == pytest.approx(before - np.array(after))


def agreement(truth, predicted):
    return np.mean(truth == predicted)


def gini(actual, predicted):
    reach = np.cumsum(actual[np.argsort(-predicted, kind="stable")]) / actual.sum()
    return (reach.mean() - 0.5) / (0.5 - actual.mean() / 2)


@pytest.mark.parametrize("fast", ["always", False])
@pytest.mark.parametrize("kind", MODELS)
def test_each_table_is_that_of_its_metric_alone(kind, fast):
    model, X, y = problem(kind)
    chosen = {"f1": "f1", "auc": "roc_auc", "loss": "neg_log_loss", "own": agreement}
    result = measure(model, X, y, metric=chosen, fast=fast, curves=False)
    assert list(result.metrics) == list(chosen)
    assert result.metrics["f1"] is result.table
    for name, metric in chosen.items():
        alone = measure(model, X, y, metric=metric, fast=fast, curves=False)
        pd.testing.assert_frame_equal(result.metrics[name], alone.table)
        pd.testing.assert_frame_equal(result.by_metric[name].importances, alone.importances)
        assert vars(result.by_metric[name].scores) == pytest.approx(vars(alone.scores))


def test_each_metric_reads_the_output_that_its_scorer_would():
    model, X, y = problem("moved threshold")
    result = measure(model, X, y, metric=["roc_auc", "f1", "neg_brier_score"], **ZEROED)
    for name, figures in result.by_metric.items():
        assert_is_the_scorers(figures, metrics.get_scorer(name), model, X, y)


def test_the_model_is_asked_once_for_each_kind_of_output():
    model, X, y = problem()

    def predicted(metric, **options):
        return measure(model, X, y, metric=metric, curves=False, **options).plan.predicted_rows

    assert predicted(["brier", "f1", "neg_log_loss", "recall"], fast=False) == 2 * predicted("f1", fast=False)
    assert predicted(["brier", "f1"], fast="always") == predicted("f1", fast="always")


def test_a_second_metric_changes_nothing_of_the_first():
    model, X, y = problem(rows=6000, cut=5)
    options = {"rows": 1000, "top": 1, "screen_rows": 100, "train": (X[:500], y[:500])}
    both = measure(model, X, y, metric={"main": "brier", "own": agreement}, **options)
    alone = measure(model, X, y, **options)
    pd.testing.assert_frame_equal(both.table, alone.table)
    pd.testing.assert_frame_equal(both.train, alone.train)
    assert (both.settings, both.findings) == (alone.settings, alone.findings)
    assert list(alone.metrics) == ["brier"]
    assert both.metrics["own"]["stage"].to_dict() == both.table["stage"].to_dict()
    # It takes no weights, and yet the rare class that was topped up must not count for more.
    assert both.by_metric["own"].scores.score == pytest.approx(model.score(X, y), abs=0.005)


def test_a_positive_class_is_for_the_metrics_that_have_one():
    model, X, y = problem()
    result = measure(model, X, y, metric=["recall", agreement], pos_label=0, curves=False)
    scores = {name: each.scores.score for name, each in result.by_metric.items()}
    recall = metrics.recall_score(y, model.predict(X), pos_label=0)
    assert scores == pytest.approx({"recall": recall, "agreement": model.score(X, y)})


@pytest.mark.parametrize(
    ("metric", "message"),
    [([], "is empty"), ({"f1", "recall"}, "no order"), (["f1", "f1"], "Two metrics"), (["f1", "f2"], "'f2'")],
)
def test_a_bad_list_is_refused(metric, message):
    with pytest.raises(InputError, match=message):
        measure(*problem(), metric=metric)


def test_each_repeat_has_its_importance():
    model, X, y = problem()
    result = measure(model, X, y, metric="accuracy", repeats=4, seed=3)
    even, none = np.full(len(X), 1 / len(X)), np.zeros(len(X), int)
    for repeat, donors in enumerate(Design(even, none, np.ones(1), none, none).donors(3, 4)):
        for column in range(3):
            changed = np.where(np.arange(3) == column, X[donors], X)
            fall = model.score(X, y) - model.score(changed, y)
            assert result.importances.at[f"x{column}", repeat] == pytest.approx(fall)
    assert result.importances.index.equals(result.table.index)
    assert measure(model, X).importances is None


def both_outputs(estimator, X, y):
    hits = estimator.predict(X) == y
    return np.mean(hits * estimator.predict_proba(X).max(axis=1)) + np.tanh(
        estimator.decision_function(X)
    ) @ y / len(X)


SCORERS = {
    "classes": lambda estimator, X, y: metrics.f1_score(y, estimator.predict(X)),
    "probabilities": lambda model, rows, y: -np.abs(y - model.predict_proba(rows)[:, 1]).mean(),
    "decisions": lambda estimator, X, y: -metrics.hinge_loss(y, estimator.decision_function(X)),
    "every output": both_outputs,
    "score": lambda estimator, X, y: estimator.score(X, y) - X.shape[1] / estimator.n_features_in_,
    "scikit-learn's inside": lambda estimator, X, y: metrics.get_scorer("roc_auc")(estimator, X, y),
    "check_scoring": metrics.check_scoring(LogisticRegression()),
}


@pytest.mark.parametrize("name", SCORERS)
def test_a_scorer_of_estimator_and_rows_gives_its_own_figures(name):
    model, X, y = problem("moved threshold")
    result = measure(model, X, y, metric=SCORERS[name], **ZEROED)
    assert_is_the_scorers(result, SCORERS[name], model, X, y)
    assert result.table["share"].idxmax() == "x0"


def test_a_scorer_may_return_several_scores():
    _, X, y = problem()
    model, names = Ridge().fit(X, y), ["r2", "neg_mean_absolute_error"]

    def several(estimator, X, y):
        return {name: metrics.get_scorer(name)(estimator, X, y) for name in names}

    result = measure(model, X, y, metric=several, **ZEROED)
    assert list(result.metrics) == names
    for name in names:
        assert_is_the_scorers(result.by_metric[name], metrics.get_scorer(name), model, X, y)


def swallowing(estimator, X, y):
    try:
        return X[:, 0] @ estimator.predict(X)
    except Exception:
        return 0.0


@pytest.mark.parametrize(
    ("scorer", "cause"),
    [
        (lambda estimator, X, y: (X[:, 0] * (estimator.predict(X) == y)).sum(), "reads X itself"),
        (swallowing, "reads X itself"),
        (lambda estimator, X, y: estimator[-1].score(X, y), "reads the model's steps"),
        (lambda estimator, X, y: len(estimator.named_steps), "reads the model's named_steps"),
        (lambda estimator, X, y: estimator.score(np.zeros(X.shape), y), "something other than X"),
        (
            lambda estimator, X, y: estimator.score(X, y) + isinstance(estimator, BaseEstimator),
            "another score",
        ),
    ],
)
def test_a_scorer_that_needs_more_than_predictions_is_refused_with_the_cause(scorer, cause):
    model, X, y = problem()
    with pytest.raises(InputError, match=cause):
        measure(make_pipeline(model), X, y, metric=scorer)


def squared(truth, y_prob):
    return -np.mean(np.square(truth - y_prob))


@pytest.mark.parametrize(
    ("model", "function", "method", "given"),
    [
        (LogisticRegression(), gini, "predict_proba", "probabilities"),
        (LinearSVC(), gini, "decision_function", "decision values"),
        (LogisticRegression(), squared, "predict_proba", "probabilities"),
        (LogisticRegression(), agreement, "predict", "classes"),
        (LogisticRegression(), lambda truth, guess: np.mean(truth == (guess > 0.5)), "predict", "classes"),
    ],
)
def test_a_plain_function_gets_scores_if_it_needs_them_and_a_note_says_which(model, function, method, given):
    _, X, y = problem()
    result = measure(model.fit(X, y), X, y, metric=function, **ZEROED)
    assert_is_the_scorers(result, metrics.make_scorer(function, response_method=method), model, X, y)
    assert any(f"was given the model's {given}" in note for note in result.notes)
    assert list(result.metrics) == [function.__name__]


def test_a_function_that_fails_on_classes_gets_every_class_s_probability():
    _, X, _ = problem()
    y = np.digitize(X @ [2, 1, 0.3] + np.sin(np.arange(len(X))), [-1, 1])
    model = LogisticRegression().fit(X, y)
    result = measure(
        model, X, y, metric=lambda a, b: metrics.roc_auc_score(a, b, multi_class="ovo"), **ZEROED
    )
    assert_is_the_scorers(result, metrics.get_scorer("roc_auc_ovo"), model, X, y)


def test_a_later_metric_may_tell_that_a_function_classifies():
    model, X, y = problem()
    result = measure(lambda X: model.predict_proba(X)[:, 1], X, y, metric=[gini, "f1"], **ZEROED)
    assert_is_the_scorers(result.by_metric["f1"], metrics.get_scorer("f1"), model, X, y)
