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


@pytest.mark.parametrize("dtype", ["object", "str", "category"])
def test_a_category_that_matters_only_by_being_missing_shows_that(dtype):
    boat = pd.Series(["A"] * 30 + [f"boat {at}" for at in range(70)] + [None] * 100, dtype=dtype)
    curve = measure(lambda X: X["boat"].notna() * 1.0, boat.to_frame("boat")).curves["boat"]
    [line] = curve.lines
    assert curve.grid == ("A", "(other values)")
    assert (*curve.density, curve.missing) == pytest.approx((0.15, 0.35, 0.5))
    assert (*line.mean, line.if_missing, line.shape) == pytest.approx((1, 1, 0, "mixed"))


@pytest.mark.parametrize("known", [[1.0], [1, 2, 3, 4], pd.date_range("2024", periods=4)])
def test_a_number_or_a_time_has_a_point_for_its_missing_values(known):
    X = pd.DataFrame({"x": pd.Series(np.resize(known, 120)).convert_dtypes().reindex(range(160))})
    curve = measure(lambda X: 5.0 * X["x"].isna() + 2, X).curves["x"]
    assert curve.lines[0].mean == pytest.approx([2] * len(known))
    assert (curve.lines[0].if_missing, curve.missing) == pytest.approx((7, 0.25))


def test_a_few_missing_values_make_no_point(normal):
    X = normal(200, 1)
    X.loc[:8, "x0"] = np.nan
    curve = measure(lambda X: X["x0"].fillna(0), X).curves["x0"]
    assert (curve.missing, curve.lines[0].if_missing) == (0, None)


def test_a_one_hot_group_has_a_point_for_each_of_its_columns():
    X = pd.get_dummies(pd.Series(list("aaaabbbccd") * 20)).drop(columns="d")
    curve = measure(lambda X: X @ [1.0, 2, 3], X, groups={"letter": list(X)}).curves["letter"]
    assert curve.grid == ("a", "b", "c", "(none of them)")
    assert curve.lines[0].mean == pytest.approx([1, 2, 3, 0])


def test_a_group_of_numbers_moves_as_one_along_a_column(normal):
    X = normal(2000, 1).assign(twin=lambda X: 2 * X["x0"])
    curve = measure(lambda X: X["twin"], X, groups={"both": list(X)}).curves["both"]
    assert curve.along == "x0"
    assert curve.lines[0].mean == pytest.approx(2 * np.array(curve.grid), abs=0.3)


@pytest.mark.parametrize("options", [{}, {"groups": {"pair": ["x0", "x1"]}}])
def test_the_tree_route_and_the_model_agree_on_missing_values_and_groups(normal, options):
    X = normal(400, 3)
    y = X["x0"] + X["x1"] + X["x2"] > 0
    X = X.mask(X > 1)
    model = RandomForestClassifier(3, random_state=0).fit(X, y)
    fast, slow = (measure(model, X, fast=each, **options).curves for each in ("always", False))
    for name, curve in slow.items():
        one, other = fast[name].lines[-1], curve.lines[-1]
        assert (*one.mean, one.if_missing) == pytest.approx((*other.mean, other.if_missing))
    assert slow["x2"].lines[-1].if_missing == pytest.approx(
        model.predict_proba(X.assign(x2=np.nan))[:, 1].mean(), abs=0.05
    )
