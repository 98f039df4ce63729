import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensiflow import measure

pytestmark = pytest.mark.quick


def summary_of(values, **options):
    return measure(lambda X: np.zeros(len(X)), pd.DataFrame({"x": values}), **options).summaries["x"]


@given(
    st.dictionaries(
        st.sampled_from([np.nan, np.inf, -np.inf, -1.0, 0.0, 2.5, 7.0]), st.integers(10, 30), min_size=1
    )
)
def test_a_summary_of_values_that_many_rows_share_agrees_with_pandas(counts):
    column = pd.Series(np.repeat(list(counts), list(counts.values())))
    summary = summary_of(column)
    assert summary.missing == pytest.approx(column.isna().mean())
    assert summary.distinct == column.nunique(dropna=False)
    assert summary.commonest == pytest.approx(column.value_counts(normalize=True, dropna=False).max())
    finite = column[np.isfinite(column)]
    if len(finite):
        assert (summary.mean, summary.std) == pytest.approx((finite.mean(), finite.std(ddof=0)), abs=1e-5)
        assert set(summary.quantiles) <= set(finite)
    else:
        assert summary.mean is None


@pytest.mark.parametrize("households", [False, True])
def test_a_summary_of_distinct_values_agrees_with_numpy(rng, households):
    values = rng.normal(50, 10, 2000)
    summary = summary_of(values, unit=np.arange(2000) // 4 if households else None)
    assert (summary.mean, summary.std) == pytest.approx((values.mean(), values.std()))
    assert summary.quantiles == pytest.approx(np.quantile(values, [0.05, 0.25, 0.5, 0.75, 0.95]), abs=0.3)


@pytest.mark.parametrize("known", [1, 3, 9])
def test_a_column_with_under_ten_known_values_has_counts_only(known):
    summary = summary_of(np.r_[90210.0 + np.arange(known), np.full(600 - known, np.nan)])
    assert (summary.mean, summary.std, summary.quantiles, summary.distinct) == (None, None, (), known + 1)


def test_a_value_that_many_rows_of_few_units_hold_is_not_shared():
    values, unit = np.r_[np.full(200, 90210.0), np.zeros(400)], np.r_[np.arange(200) % 3, 3 + np.arange(400)]
    assert summary_of(values, unit=unit).quantiles == (0,) * 5
    assert summary_of(values).quantiles[-1] == pytest.approx(90210, rel=0.01)


@pytest.mark.parametrize("others", [np.zeros(600), np.arange(600) % 2.0, np.linspace(0, 1, 600)])
def test_a_lone_value_leaves_no_trace_in_the_figures(others):
    with_it, without = summary_of(np.r_[others, 90210]), summary_of(others)
    assert (with_it.mean, with_it.std, with_it.quantiles) == (without.mean, without.std, without.quantiles)


def test_topping_up_does_not_tilt_a_summary(normal):
    X = normal(20_000, 1)
    summary = measure(lambda X: X["x0"] > 2.3, X, rows=1000).summaries["x0"]
    assert summary.mean == pytest.approx(0, abs=0.1)
