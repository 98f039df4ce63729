import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

from sensiflow import InputError, measure
from sensiflow.engine.metrics.catalog import _OURS, choose_metrics, metric_task
from sensiflow.engine.metrics.scoring import Predicted
from sensiflow.engine.metrics.subject import Subject
from sensiflow.engine.model import declared_model

pytestmark = pytest.mark.quick

BINARY_ONLY = ("f1", "precision", "recall", "jaccard", "roc_auc", "average_precision")
NAMES = [name for name in _OURS if name != "brier"]


def problem(name, seed=0, rows=120):
    if metric_task(name) == "regression":
        X, y = make_regression(rows, 3, noise=30, bias=900, random_state=seed)
        return Ridge().fit(X, y), X, y
    classes = 2 if name in BINARY_ONLY else 3
    X, y = make_classification(rows, 3, n_informative=3, n_redundant=0, n_classes=classes, random_state=seed)
    X = X.round()  # so that scores tie
    return LogisticRegression().fit(X, y), X, y


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@pytest.mark.parametrize("name", [*NAMES, "neg_median_absolute_error", "adjusted_rand_score"])
def test_scores_and_importances_are_the_scorers_own(name, rng):
    model, X, y = problem(name)
    weight = (
        {}
        if name.startswith(("roc_auc_ovo", "adjusted_rand_score"))
        else {"sample_weight": rng.uniform(0.5, 2, len(y))}
    )
    result = measure(model, X, y, metric=name, perturbation="missing", fill="zero", curves=False, **weight)
    scorer = metrics.get_scorer(name)
    before, after = (scorer(model, each, y, **weight) for each in (X, X * [0, 1, 1]))
    assert result.scores.score == pytest.approx(before)
    assert result.table.at["x0", "importance"] == pytest.approx(before - after)
    assert result.table.at["x0", "ratio"] == pytest.approx((after - (before > 0)) / (before - (before > 0)))


@given(st.sampled_from(NAMES), st.integers(0, 50))
def test_pull_is_the_derivative_of_the_loss_in_the_weights(name, seed):
    estimator, X, y = problem(name, seed)
    model = declared_model(estimator)
    metric = choose_metrics([(name, name)], Subject(model, model.classes, 1, 3))[name]
    predicted = Predicted({metric.outputs[0]: (model.predict(X)[None, :, None], model.response)}).read_by(
        metric
    )
    truth = y[None] if model.classes is None else np.eye(len(model.classes))[:, y] if metric.soft else y
    rng = np.random.default_rng(seed)
    weight = rng.dirichlet(np.full(len(y), 5))
    step = 1e-6 * (rng.dirichlet(np.ones(len(y))) - weight)
    loss, nudged = (metric.loss(truth, predicted, each) for each in (weight, weight + step))
    assert (nudged.value - loss.value).item() == pytest.approx(
        loss.influence[0, 0] @ step, rel=1e-3, abs=1e-12
    )


def test_a_function_may_be_a_loss_a_score_or_a_sum():
    model, X, y = problem("r2", rows=600)
    ours = measure(model, X, y, metric="neg_mean_absolute_error").table
    for function, scale in [
        (lambda truth, predicted: np.abs(truth - predicted).mean(), 1),
        (lambda truth, predicted: 5 - np.abs(truth - predicted).mean(), 1),
        (lambda truth, predicted: np.abs(truth - predicted).sum(), 600),
    ]:
        table = measure(model, X, y, metric=function).table
        assert table["importance"].to_numpy() == pytest.approx(scale * ours["importance"])
        assert table["importance_se"].to_numpy() == pytest.approx(scale * ours["importance_se"], rel=0.6)


def test_a_scorer_object_keeps_its_options():
    model, X, y = problem("f1")
    scorer = metrics.make_scorer(metrics.fbeta_score, beta=2)
    assert measure(model, X, y, metric=scorer).scores.score == pytest.approx(scorer(model, X, y))


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True]])
def test_text_and_boolean_labels_work_with_f1(labels):
    model, X, y = problem("f1")
    named = np.array(labels)[y]
    table = measure(LogisticRegression().fit(X, named), X, named, metric="f1").table
    assert table.to_numpy() == pytest.approx(measure(model, X, y, metric=metrics.f1_score).table.to_numpy())


def test_the_default_metric_suits_the_model():
    model, X, y = problem("f1")
    assert measure(model, X).settings.metric == "brier"
    assert measure(LinearSVC().fit(X, y), X).settings.metric == "accuracy"
    assert measure(Ridge().fit(X, y), X).settings.metric == "r2"


def test_auc_reads_decision_values_where_there_are_no_probabilities():
    _, X, y = problem("f1")
    model = LinearSVC().fit(X, y)
    expected = metrics.roc_auc_score(y, model.decision_function(X))
    assert measure(model, X, y, metric="roc_auc").scores.score == pytest.approx(expected)


@pytest.mark.parametrize("name", ["roc_auc", "f1", "matthews_corrcoef"])
def test_an_undefined_metric_is_missing_with_the_reason(name):
    model, X, y = problem("f1")
    result = measure(model, X, 0 * y, metric=name)
    assert result.table["importance"].isna().all()
    assert result.table["share"].sum() == pytest.approx(100)
    assert any("undefined" in note for note in result.notes)


@pytest.mark.parametrize(
    ("name", "message"), [("acuracy", "Closest: 'accuracy'"), ("r2", "is for regression"), ("f1", "f1_macro")]
)
def test_a_metric_that_does_not_fit_is_refused(name, message):
    _, X, y = problem("accuracy")
    named = np.array(["low", "mid", "high"])[y]
    with pytest.raises(InputError, match=message):
        measure(LogisticRegression().fit(X, named), X, named, metric=name)


@pytest.mark.parametrize("name", ["accuracy", "roc_auc", "brier"])
def test_a_metric_of_classes_is_refused_for_a_regressors_amounts(name):
    with pytest.raises(InputError, match=name):
        measure(*problem("r2"), metric=name)
