import numpy as np
import pandas as pd
import pytest
from engine.reasons.brute_force import assert_adds_up, shapley
from engine.routes.zoo import table
from scipy import sparse
from scipy.special import expit

from sensiflow import InputError, explain
from sensiflow.engine.reasons import called

X = pd.DataFrame(np.random.default_rng(0).normal(size=(130, 9))).add_prefix("x")


def tangled(X):
    x = np.asarray(X.toarray() if sparse.issparse(X) else X)
    return expit(x[:, :8].sum(axis=1) / 2 + x[:, 0] * x[:, 1] * x[:, 2])


def test_few_features_get_the_values_of_the_definition():
    rows = table("text")[0]

    def score(X):
        return X["count"] * (X["town"] == "q") * X["a"].fillna(3) + X["size"] / 100 * X["flag"]

    reasons = explain(score, rows[:6], rows[6:30], sample_weight=np.arange(24))

    assert (reasons.method, reasons.route, reasons.errors) == ("exact", "all subsets", None)
    np.testing.assert_allclose(
        reasons.values, shapley(score, rows[:6], rows[6:30], weight=np.arange(24)), atol=1e-12
    )


def test_intervals_cover_the_exact_values_and_are_no_wider_than_that_takes():
    truth = shapley(tangled, X[100:110], X[:100])[:, :8]

    trials = [explain(tangled, X[100:110], X[:100], seed=seed) for seed in range(12)]

    misses = np.array(
        [(each.values.to_numpy()[:, :8] - truth) / each.errors.to_numpy()[:, :8] for each in trials]
    )
    assert 0.93 <= (np.abs(misses) <= 1.96).mean() <= 0.99
    for each in trials:
        assert (each.method, each.route) == ("sampled", "random orders")
        assert not each.values["x8"].any()
        assert_adds_up(each)


def test_effects_of_two_features_at_most_are_sampled_without_error():
    def score(X):
        return X["x0"] * X["x1"] + np.sin(X["x2"])

    reasons = explain(score, X[100:103], X[:100])

    assert reasons.method == "sampled"
    assert reasons.errors.to_numpy().max() < 1e-12
    expected = shapley(score, X[100:103], X[:100], [["x0"], ["x1"], ["x2"]])
    np.testing.assert_allclose(reasons.values.iloc[:, :3], expected, atol=1e-12)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_matrix])
def test_a_rows_reasons_depend_on_neither_the_other_rows_nor_the_batches_nor_the_form(form, monkeypatch):
    thin = X.where(X > 0, 0)
    together = explain(tangled, thin[100:104], thin[:100])
    monkeypatch.setattr(called, "_MOST_BATCH_CELLS", 5000)

    alone = explain(tangled, form(thin[102:103]), form(thin[:100]))

    np.testing.assert_allclose(alone.values, together.values[2:3], atol=1e-12)
    np.testing.assert_allclose(alone.errors, together.errors[2:3], atol=1e-12)


def test_a_row_that_is_the_whole_background_has_no_reasons():
    wide = np.ones((1, 30))
    assert not explain(tangled, wide, wide).values.to_numpy().any()


def test_a_model_that_looks_at_other_rows_is_refused():
    with pytest.raises(InputError, match="depends on the other rows"):
        explain(lambda X: X["x0"] - X["x0"].mean(), X[:5], X)


def test_a_model_that_varies_is_never_called_exact():
    rng = np.random.default_rng(0)

    reasons = explain(lambda X: X["x0"] + rng.normal(size=len(X)), X.iloc[:2, :2], X.iloc[:, :2])

    assert reasons.method == "sampled"
    assert "vary from call to call" in reasons.notes[-1]
    assert_adds_up(reasons)
