import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensiflow import measure


@given(st.lists(st.sampled_from([np.nan, np.inf, -np.inf, -1.0, 0.0, 2.5, 7.0]), min_size=1, max_size=60))
def test_a_summary_agrees_with_pandas(values):
    column = pd.Series(values)
    summary = measure(lambda X: np.zeros(len(X)), column.to_frame("x")).summaries["x"]
    assert summary.missing == pytest.approx(column.isna().mean())
    assert summary.distinct == column.nunique(dropna=False)
    assert summary.commonest == pytest.approx(column.value_counts(normalize=True, dropna=False).max())
    finite = column[np.isfinite(column)]
    if len(finite):
        assert (summary.mean, summary.std) == pytest.approx((finite.mean(), finite.std(ddof=0)), abs=1e-5)
        assert set(summary.quantiles) <= set(finite)
    else:
        assert summary.mean is None


def test_topping_up_does_not_tilt_a_summary(normal):
    X = normal(20_000, 1)
    summary = measure(lambda X: X["x0"] > 2.3, X, rows=1000).summaries["x0"]
    assert summary.mean == pytest.approx(0, abs=0.1)
