import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import partial_dependence

from sensiflow import measure

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("options", [{"fast": "always"}, {"fast": False, "metric": "accuracy"}])
def test_curves_are_scikit_learns_brute_force_partial_dependence(options):
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = RandomForestClassifier(5, random_state=0).fit(X, y)
    curves = measure(model, X, **options).curves
    assert 5 < len(curves) <= 10
    for name, curve in list(curves.items())[:4]:
        peer = partial_dependence(
            model, X, [name], custom_values={name: curve.grid}, method="brute", kind="both"
        )
        assert [line.output for line in curve.lines] == ["0", "1", "2"]
        assert np.array([line.mean for line in curve.lines]) == pytest.approx(peer["average"])
        rank = int(np.ceil(0.9 * len(X))) - 1
        spread = np.sort(peer["individual"], axis=1)[:, rank - 5 : rank + 5].mean(axis=1)
        assert np.array([line.high for line in curve.lines]) == pytest.approx(spread)
        assert sum(curve.density) == pytest.approx(1)


def test_each_curve_has_a_word_for_its_shape(normal):
    curves = measure(lambda X: X["x0"] - X["x1"] + X["x2"] ** 2, normal(500, 4)).curves
    assert {name: curve.lines[0].shape for name, curve in curves.items()} == {
        "x0": "rises",
        "x1": "falls",
        "x2": "mixed",
    }


def test_every_type_of_column_gets_a_curve_in_its_own_type(mixed):
    def model(X):
        assert X.dtypes.to_dict() == mixed.dtypes.to_dict()
        return sum(pd.util.hash_pandas_object(X[name], index=False) % 7 / 7 for name in X)

    curves = measure(model, mixed).curves
    assert set(curves) == set(mixed)
    assert curves["text"].grid == ("red", "green", "blue")
    assert curves["nullable"].grid == (1, 2, 7)
    assert curves["time"].grid[0].startswith("2024-01")


def test_curves_can_be_turned_off(normal):
    assert measure(lambda X: X["x0"], normal(50, 2), curves=False).curves == {}


def test_curves_and_summaries_give_away_no_identifier(rng):
    X = pd.DataFrame(
        {
            "account": rng.integers(10**8, 10**9, 300),
            "note": [f"secret {row}" if row % 3 == 0 else ["yes", "no"][row % 2] for row in range(300)],
            "customer": np.repeat([f"secret {unit}" for unit in range(20)], 15),
        }
    )
    result = measure(
        lambda X: X["account"] / 1e8 + X["note"].str.len() + X["customer"].str.len(), X, unit=X["customer"]
    )
    shown = repr((result.curves, result.summaries))
    assert set(result.curves) == {"account", "note"}
    assert "secret" not in shown
    assert not any(str(account) in shown for account in X["account"])


def test_a_column_with_just_ten_rows_off_its_one_value_has_a_curve():
    X = pd.DataFrame({"claims": np.append(np.zeros(990), np.repeat([3, 7], 5))})
    grid = measure(lambda X: X["claims"], X).curves["claims"].grid
    assert grid == (0, 5)
