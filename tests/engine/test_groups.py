import numpy as np
import pandas as pd
import pytest

from sensiflow import InputError, measure

pytestmark = pytest.mark.quick


@pytest.fixture
def twins(normal):
    X = normal(2000, 12)
    X["copy"] = X["x0"] + 0.05 * X.pop("x11")
    return lambda X: X["x0"] + X["copy"] + X["x1"], X


def test_a_group_takes_all_its_values_from_one_donor(twins):
    _, X = twins
    result = measure(lambda X: X["x0"] - X["copy"] + X["x1"], X, groups={"pair": ["x0", "copy"]})
    assert result.groups == {"pair": ("x0", "copy")}
    assert result.table.at["pair", "share"] < 0.5
    assert "x0" not in result.table.index


def test_auto_gives_a_near_copy_and_its_original_one_figure(twins):
    result = measure(*twins, groups="auto")
    assert result.groups == {"x0 + copy": ("x0", "copy")}
    assert result.table.at["x0 + copy", "share"] == pytest.approx(80, abs=2)


def test_conditional_gives_neither_of_two_copies_a_share_of_its_own(twins):
    shares = measure(*twins, perturbation="conditional").table["share"]
    assert shares[["x0", "copy"]].max() < 1
    assert shares["x1"] > 98


def test_auto_finds_squares_categories_and_one_hot_blocks(normal, rng):
    X = normal(3000, 3)
    X["square"] = X["x0"] ** 2
    X["band"] = pd.cut(X["x1"], [-9, -1, 0, 1, 9], labels=list("pqrs")).astype(str)
    X["town"] = rng.choice(list("abcdef"), len(X))
    X["region"] = X["town"].isin(list("ab")).map({True: "north", False: "south"})
    X["id"] = [f"row {row}" for row in X.index]
    X["rare"], X["scarce"] = (X.index < 6).astype(int), (X.index > 2990).astype(int)
    for prefix, drop in {"hue": False, "size": True}.items():
        X = X.join(pd.get_dummies(rng.choice(4, len(X), p=[0.5, 0.3, 0.19, 0.01]), prefix, drop_first=drop))
    assert set(measure(lambda X: X["x0"], X, groups="auto").groups.values()) == {
        ("x0", "square"),
        ("x1", "band"),
        ("town", "region"),
        ("hue_0", "hue_1", "hue_2", "hue_3"),
        ("size_1", "size_2", "size_3"),
    }


def test_auto_leaves_independent_columns_alone(mixed):
    for rows in (12, 400):
        assert not measure(lambda X: np.zeros(len(X)), mixed.head(rows), groups="auto").groups


def test_a_group_with_an_unknown_column_is_refused(twins):
    with pytest.raises(InputError, match=r"'pair' names 'cpy'.*Closest: 'copy'"):
        measure(*twins, groups={"pair": ["x0", "cpy"]})
