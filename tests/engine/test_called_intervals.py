"""A metric that we can only call gets the errors that the same metric has when it is built in."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression

from sensiflow import measure

pytestmark = pytest.mark.quick

ERRORS = ["sensitivity_se", "importance_se"]


def problem(classes=2, rows=1500, **options):
    X, y = make_classification(
        rows, 5, n_informative=5, n_redundant=0, n_classes=classes, random_state=1, **options
    )
    return LogisticRegression().fit(X, y), X, y


def errors(result, name=None):
    figures = result.by_metric[name] if name else result
    return np.append(figures.table[ERRORS].sort_index(), figures.scores.loss_se)


def agreement(truth, predicted, sample_weight=None):
    return np.average(truth == predicted, weights=sample_weight)


def mistakes(truth, predicted):
    return np.sum(truth != predicted)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("awkward", [False, True])
def test_a_mean_over_rows_has_exactly_the_errors_of_accuracy(classes, awkward):
    model, X, y = problem(classes)
    options = {}
    if awkward:
        y = np.where(np.arange(len(y)) % 7, y, np.nan)
        options = {"sample_weight": np.linspace(1, 4, len(y)), "unit": np.arange(len(y)) // 3}
    result = measure(model, X, y, metric=["accuracy", agreement], curves=False, **options)
    assert errors(result, "agreement") == pytest.approx(errors(result))


def test_a_sum_over_rows_has_errors_on_its_own_scale():
    model, X, y = problem()
    result = measure(model, X, y, metric=["accuracy", mistakes], curves=False)
    assert errors(result, "mistakes") == pytest.approx(len(y) * errors(result))


@pytest.mark.parametrize(
    ("ours", "function", "tolerance"),
    [
        ("f1_macro", lambda truth, predicted: metrics.f1_score(truth, predicted, average="macro"), 0.05),
        ("matthews_corrcoef", lambda truth, predicted: metrics.matthews_corrcoef(truth, predicted), 0.05),
        ("accuracy", lambda truth, predicted: round(agreement(truth, predicted), 3), 0.3),
    ],
)
def test_a_ratio_or_a_rounded_score_has_nearly_the_built_in_errors(ours, function, tolerance):
    result = measure(*problem(3), metric={"ours": ours, "called": function}, curves=False)
    assert errors(result, "called") == pytest.approx(errors(result), rel=tolerance)


def test_a_metric_without_weights_keeps_its_errors_where_another_tops_up_a_rare_class():
    def unweighted(truth, predicted):
        return agreement(truth, predicted)

    model, X, y = problem(rows=8000, weights=[0.97])
    result = measure(model, X, y, metric=["accuracy", unweighted], rows=1000, curves=False)
    assert errors(result, "unweighted") == pytest.approx(errors(result))


def test_two_classes_cost_three_calls_beyond_the_repeats():
    lengths = []

    def counted(truth, predicted):
        lengths.append(len(truth))
        return agreement(truth, predicted)

    def calls(features):
        lengths.clear()
        measure(*problem(), metric=counted, features=features, curves=False, workers=1)
        return len(lengths)

    assert calls([0, 1]) - calls([0]) == 2 * (5 + 3)
    assert max(lengths) == 1500


def numbers(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 6))
    y = X.sum(axis=1) + rng.normal(size=rows)
    return LinearRegression().fit(X, y), X, y


@pytest.mark.parametrize("rows", [400, 2000])
@pytest.mark.parametrize("total", [np.mean, np.sum])
def test_a_metric_of_numbers_has_about_the_built_in_errors(total, rows):
    metric = ["neg_mean_absolute_error", lambda truth, predicted: total(np.abs(truth - predicted))]
    ours, called = measure(*numbers(rows), metric=metric, curves=False).by_metric.values()
    ratios = errors(called) / errors(ours) / total(np.ones(rows))
    assert 0.9 < ratios.mean() < 1.3


def test_a_long_table_is_read_twice_for_the_errors_and_not_once_for_each_block():
    lengths = []

    def counted(truth, predicted):
        lengths.append(len(truth))
        return np.sqrt(np.mean(np.square(truth - predicted)))

    def rows_read(features):
        lengths.clear()
        measure(*numbers(2000), metric=counted, features=features, curves=False, workers=1)
        return sum(lengths)

    assert rows_read([0, 1]) - rows_read([0]) == 2 * (1 + 2) * 5 * 2000
