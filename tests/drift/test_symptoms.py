import numpy as np
import pandas as pd
import pytest
from drift.customers import customers, run, spend

from sensiflow import compare

pytestmark = pytest.mark.quick

X = customers(1)
HALF = np.arange(len(X)) % 2 == 0


@pytest.fixture(scope="module")
def baseline():
    return run(customers(0))


@pytest.mark.parametrize(
    ("name", "values", "words"),
    [
        ("income", 7.0, "now holds one value"),
        ("region", "north", "now holds one value"),
        ("income", np.nan, "is missing in 100% of the rows"),
        ("income", X["income"].mask(HALF), "is missing in 50% of the rows, against 0% before"),
        ("tenure", X["tenure"].mask(HALF, 0), "commonest value in 50% of the rows"),
        ("age", X["age"] * 100, "about 100 times as large, as if in another unit"),
        ("age", X["age"] / 100, "as large, as if in another unit"),
        ("bonus", X["bonus"] * 100, "as if in another unit"),
        ("age", X["age"] + 100, "standard deviations higher"),
        ("region", X["region"].str.upper(), "100% of its rows in other categories"),
    ],
)
def test_a_fault_in_the_data_is_named_with_its_symptom(baseline, name, values, words):
    drift = compare(baseline, run(X.assign(**{name: values})))
    assert drift.features == (name,)
    assert words in drift.reasons[0]


def test_a_fault_drifts_though_it_changes_no_prediction(baseline):
    drift = compare(baseline, run(X.assign(bonus=X["bonus"] * 100)))
    assert drift.drifted and drift.table["change"].abs().max() < 4


def test_a_feature_that_comes_alive_is_named(baseline):
    drift = compare(run(X.assign(tenure=3.0)), baseline, dated=True)
    assert drift.features == ("tenure",)
    assert "held one value and now varies" in drift.reasons[0]


def test_a_fault_in_a_feature_that_the_model_ignores_is_no_drift(baseline):
    assert not compare(baseline, run(X.assign(unused=0.0))).drifted


def test_one_outlier_is_no_change_of_unit(baseline):
    assert not compare(baseline, run(X.assign(bonus=X["bonus"].mask(X.index == 0, 1e9)))).drifted


def test_the_column_at_fault_in_a_group_is_named():
    groups = {"money": ["income", "bonus"]}
    drift = compare(run(customers(0), groups=groups), run(X.assign(bonus=0.0), groups=groups))
    assert drift.features == ("money",)
    assert "'bonus' of 'money' now holds one value" in drift.reasons[0]


def test_the_value_that_a_column_is_stuck_at_is_not_told(baseline):
    assert "4711" not in repr(compare(baseline, run(X.assign(income=4711.0))))


def verdicts(runs):
    ordinary, drifted = [runs[0]], []
    for each in runs[1:]:
        drifted.append(compare(runs[0], each, ordinary=ordinary, dated=True).drifted)
        ordinary += [each] * (not drifted[-1])
    return drifted


def with_column(extra, model):
    return [run(customers(seed, 400).assign(extra=values), model=model) for seed, values in enumerate(extra)]


@pytest.mark.parametrize("as_time", [False, True])
def test_a_clock_may_run_on_but_not_stop(as_time):
    hours = [400.0 * window + np.arange(400) for window in range(5)] + [np.full(400, 2000.0)]
    times = [pd.to_datetime(each, unit="h") for each in hours] if as_time else hours

    def model(X):
        hour = (X["extra"] - pd.Timestamp(0)).dt.total_seconds() / 3600 if as_time else X["extra"]
        return spend(X) + hour / 20

    assert verdicts(with_column(times, model)) == [False] * 4 + [True]


def test_a_level_may_trend_but_not_jump():
    noise = np.random.default_rng(0).normal(size=400)
    levels = [0, 1.5, 3, 4.5, 6, 7.5, 9, 40]
    runs = with_column([noise + level for level in levels], lambda X: spend(X) + 8 * X["extra"])
    assert verdicts(runs) == [False] * 6 + [True]


def test_a_season_column_may_vary_in_the_window_that_spans_its_turn():
    seasons = [1, 2, 2, np.repeat([2, 3], 200), 3]
    runs = with_column(seasons, lambda X: spend(X) + 20 * X["extra"])
    assert runs[3].table.at["extra", "share"] > 20
    assert verdicts(runs) == [False] * 4
