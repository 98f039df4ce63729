from dataclasses import replace

import numpy as np
import pytest
from drift.customers import customers, run
from made_results import made

from sensiflow import InputError, compare

pytestmark = pytest.mark.quick

X = customers(0, 300)


@pytest.mark.parametrize(
    ("one", "other", "reason"),
    [
        ({}, {"perturbation": "uniform"}, "perturbation was 'permute' and is now 'uniform'"),
        ({}, {"metric": "neg_mean_absolute_error"}, "metric was 'r2'"),
        ({"perturbation": "missing"}, {"perturbation": "missing", "fill": "zero"}, "fill was the default"),
        ({}, {"features": ["age", "income"]}, "features was the default and is now 'age' and 'income'"),
        ({}, {"groups": {"both": ["age", "income"]}}, "group 'income' and 'age' differently"),
    ],
)
def test_settings_that_change_the_shares_are_refused_with_the_reason(one, other, reason):
    with pytest.raises(InputError, match=reason):
        compare(run(X, **one), run(X, **other))


def test_settings_that_change_only_the_noise_may_differ():
    assert not compare(run(X), run(X, seed=5, repeats=2, rows=200, top=2, features=list(X))).drifted


@pytest.mark.parametrize(
    ("after", "reason"),
    [
        (replace(made(), task="regression"), "the later for regression"),
        (made({"x0": 1, "x1": 2}), "no feature in common"),
        (replace(made(), table=made().table.assign(share=np.nan)), "the later has no shares"),
        (made().table, "after must be a result"),
    ],
)
def test_runs_of_different_things_are_refused(after, reason):
    with pytest.raises(InputError, match=reason):
        compare(made(), after)


def test_incomparable_past_runs_are_left_out():
    other = made({"income": 1, "age": 99}, metric="accuracy")
    assert not compare(made(), made(data="2"), ordinary=[other], recent=[other]).drifted
