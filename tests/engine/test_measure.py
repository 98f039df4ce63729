import inspect

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, train_test_split
from sklearn.neural_network import MLPRegressor

from sensiflow import InputError, Settings, measure

pytestmark = pytest.mark.quick


@pytest.fixture(scope="module")
def classified():
    X, y = make_classification(1500, 6, n_informative=4, n_classes=3, random_state=0)
    return RandomForestClassifier(20, random_state=0).fit(X[:700], y[:700]), X[700:], y[700:]


def test_the_function_takes_every_setting_with_its_default():
    parameters = inspect.signature(measure).parameters
    assert {name: parameters[name].default for name in vars(Settings())} == vars(Settings())


def test_on_iris_petal_length_leads_petal_width_on_both_sets():
    X, y = load_iris(return_X_y=True, as_frame=True)
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, random_state=12)
    model = RandomForestClassifier(n_estimators=3, random_state=32).fit(X_train, y_train)
    result = measure(model, X_test, y_test, train=(X_train, y_train), metric="accuracy", repeats=30)
    assert (result.train_scores.score, result.scores.score) == pytest.approx((0.99, 0.955), abs=0.001)
    petals = ["petal length (cm)", "petal width (cm)"]
    assert result.train["ratio"][petals].tolist() == pytest.approx([33, 16], rel=0.1)
    assert result.table["ratio"][petals].tolist() == pytest.approx([6.8, 3.3], rel=0.1)
    assert list(result.table.index[:2]) == list(result.train.index[:2]) == petals


@pytest.mark.parametrize("metric", ["accuracy", "neg_log_loss"])
def test_importance_is_scikit_learns_within_sampling_error(classified, metric):
    peer = permutation_importance(*classified, scoring=metric, n_repeats=20, random_state=0)
    table = measure(*classified, metric=metric, repeats=20).table.sort_index()
    error = np.hypot(peer.importances_std, table["importance_std"]) / np.sqrt(20)
    assert (np.abs(table["importance"] - peer.importances_mean) < 4 * error).all()
    assert table["importance_std"].mean() == pytest.approx(peer.importances_std.mean(), rel=0.3)


def test_labels_add_importance_and_leave_shares_alone(classified):
    with_labels, without = measure(*classified).table, measure(*classified[:2]).table
    pd.testing.assert_frame_equal(with_labels[without.columns], without)
    assert "importance" not in without
    assert without["share"].sum() == pytest.approx(100)
    assert without["rank"].tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", ["r2", "neg_median_absolute_error"])
def test_an_ignored_feature_gets_exactly_zero(normal, dtype, metric):
    X = normal(999, 5).astype(dtype)
    model = MLPRegressor(max_iter=5, random_state=0).fit(X, X["x0"])
    model.coefs_[0][4] = 0
    row = measure(model, X, X["x0"], rows=501, metric=metric, fast=False).table.loc["x4"]
    assert not row.filter(regex="share|sensitivity|importance").any()


def test_a_model_that_uses_nothing_has_zero_shares_and_says_why(normal):
    result = measure(lambda X: np.full(len(X), 0.3), normal(50, 3))
    assert not result.table["share"].any()
    assert "every share is 0" in result.notes[0]


def test_a_perfect_fit_has_no_ratio_and_says_why(normal):
    X = normal(50, 2)
    result = measure(LinearRegression().fit(X, X["x0"]), X, X["x0"])
    assert result.table["ratio"].isna().all()
    assert "ratios are missing" in result.notes[0]


def test_a_weight_counts_as_so_many_rows(normal, rng):
    X = normal(2000, 2)
    weight = np.where(X["x0"] > 0.5, 4, rng.integers(0, 2, 2000))

    def model(X):
        return X["x0"] + X["x1"]

    weighted = measure(model, X, sample_weight=weight, repeats=30).table
    repeated = measure(model, X.loc[X.index.repeat(weight)], repeats=30).table
    assert weighted["sensitivity"].to_numpy() == pytest.approx(repeated["sensitivity"], rel=0.03)


@pytest.mark.parametrize("labelled", [True, False])
def test_topping_up_a_rare_class_leaves_the_shares_true(normal, rng, labelled):
    X = normal(30_000, 2)
    y = 3 * X["x0"] + 1.5 * X["x1"] + rng.logistic(size=len(X)) > 8.5
    model = LogisticRegression().fit(X, y)
    whole = measure(model, X, rows=None).table
    sampled = measure(model, X, y if labelled else None, rows=2000, repeats=20).table
    assert sampled["share"].to_numpy() == pytest.approx(whole["share"], abs=4)
    assert sampled["sensitivity"].to_numpy() == pytest.approx(whole["sensitivity"], rel=0.25)


def test_rows_without_a_label_count_for_sensitivity_only(normal):
    X = normal(300, 2)
    y = X["x0"] + X["x1"] ** 2
    model, options = LinearRegression().fit(X, y), {"perturbation": "missing", "fill": "zero"}
    result = measure(model, X, y.mask(X.index >= 200), **options)
    assert result.table["share"].to_numpy() == pytest.approx(measure(model, X, **options).table["share"])
    assert result.table["importance"].to_numpy() == pytest.approx(
        measure(model, X[:200], y[:200], **options).table["importance"]
    )
    assert "100 rows have no label" in result.notes[0]


def test_the_models_own_threshold_decides_its_classes(classified):
    _, X, y = classified
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.2).fit(X, y == 0)
    assert measure(model, X, y == 0, metric="accuracy").scores.score == pytest.approx(model.score(X, y == 0))


def test_functions_give_what_their_models_give(classified):
    model, X, y = classified
    for function, metric in [
        (model.predict_proba, None),
        (lambda X: model.predict_proba(X), None),
        (model.predict, "accuracy"),
        (lambda X: model.predict(X), "accuracy"),
    ]:
        expected = measure(model, X, y, metric=metric, curves=False).table
        pd.testing.assert_frame_equal(measure(function, X, y).table, expected)


def test_a_function_may_give_one_probability_or_class_names(classified):
    _, X, y = classified
    y = np.where(y == 0, "yes", "no")
    model = LogisticRegression().fit(X, y)
    for function, metric in [
        (lambda X: model.predict_proba(X)[:, 1], "brier"),
        (lambda X: model.predict(X), "accuracy"),
    ]:
        pd.testing.assert_frame_equal(
            measure(function, X, y).table, measure(model, X, y, metric=metric).table
        )


def test_a_function_of_few_whole_numbers_is_said_to_be_read_as_classes(normal):
    X = (normal(400, 2) > 0).astype(int)

    def model(X):
        return 3 * X["x0"] + X["x1"]

    assert "read as classes" in measure(model, X).notes[0]
    amounts = measure(model, X, metric="r2")
    assert (amounts.notes, amounts.table.at["x0", "share"]) == ((), pytest.approx(90, abs=2))


def test_several_regression_targets_are_averaged(normal):
    X = normal(200, 3)
    y = np.column_stack([X["x0"] + X["x1"] ** 2, 100 * X["x2"] ** 3])
    model = LinearRegression().fit(X, y)
    assert measure(model, X, y).scores.score == pytest.approx(model.score(X, y))


def test_labels_that_the_model_never_learned_are_refused(classified):
    model, X, y = classified
    with pytest.raises(InputError, match="the model's classes"):
        measure(model, X, np.arange(len(y)) % 9)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda X: 1 / 0, "ZeroDivisionError"),
        (lambda X: np.full(len(X), np.nan), "NaN"),
        (lambda X: np.zeros(3), "shape"),
        (lambda X: None, "shape"),
    ],
)
def test_a_model_that_fails_is_bad_input(normal, model, message):
    with pytest.raises(InputError, match=message):
        measure(model, normal(30, 2))


@pytest.mark.parametrize(
    "options",
    [
        {"repeats": 0},
        {"repeats": 10**6},
        {"perturbation": "shuffle"},
        {"memory": "lots"},
        {"features": ["y"]},
        {"fill": "zero"},
    ],
)
def test_a_bad_setting_is_named(normal, options):
    with pytest.raises(InputError, match=next(iter(options))):
        measure(lambda X: X["x0"], normal(30, 2), **options)


@given(
    rows=st.integers(1, 60),
    size=st.integers(2, 70),
    perturbation=st.sampled_from(["permute", "uniform", "missing", "conditional"]),
    seed=st.integers(0, 99),
)
def test_any_small_table_gives_ordered_shares_inside_their_intervals(rows, size, perturbation, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 4, (rows, 3)) * rng.normal(size=3)
    result = measure(
        lambda X: X[:, 0] * X[:, 1],
        X,
        X[:, 0],
        rows=size,
        perturbation=perturbation,
        seed=seed,
        metric="neg_mean_squared_error",
    )
    table = result.table
    assert result.scores.rows == min(rows, size)
    assert round(table["share"].sum(), 6) in (0, 100)
    assert table["share"].round(6).is_monotonic_decreasing
    for figure in ("share", "sensitivity", "importance") * (rows > 1):
        assert (table[f"{figure}_low"] <= table[figure] + 1e-9).all()
        assert (table[f"{figure}_high"] >= table[figure] - 1e-9).all()
