import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.impute import KNNImputer, SimpleImputer

from sensiflow import InputError, measure

pytestmark = pytest.mark.quick

SQUARED = {"metric": "neg_mean_squared_error", "curves": False}
SLOPES = np.array([3.0, -2.0, 0.5, 0.0])


def linear(X):
    return np.asarray(X @ SLOPES)


def sensitivity(model, X, **options):
    return measure(model, X, **SQUARED, **options).table["sensitivity"].sort_index().to_numpy()


@pytest.fixture
def skewed(rng):
    return pd.DataFrame(rng.exponential(size=(3000, 4))).add_prefix("x")


def test_permuting_costs_twice_the_slope_squared_times_the_variance(skewed):
    assert sensitivity(linear, skewed, repeats=20) == pytest.approx(2 * SLOPES**2 * skewed.var(), rel=0.02)


def test_uniform_draws_from_the_range(skewed):
    low, high = skewed.min(), skewed.max()
    expected = SLOPES**2 * ((high - low) ** 2 / 12 + ((skewed - (low + high) / 2) ** 2).mean())
    assert sensitivity(linear, skewed, perturbation="uniform", repeats=20) == pytest.approx(
        expected, rel=0.02
    )


@pytest.mark.parametrize("fill", [None, "mean", "median", "zero", {"x0": 5, "x1": "median"}])
def test_missing_costs_the_squared_distance_to_the_fill(skewed, fill):
    values = {"median": skewed.median(), "zero": 0 * skewed.mean()}.get(str(fill), skewed.mean())
    if isinstance(fill, dict):
        values["x0"], values["x1"] = 5, skewed["x1"].median()
    expected = SLOPES**2 * ((skewed - values) ** 2).mean()
    assert sensitivity(linear, skewed, perturbation="missing", fill=fill) == pytest.approx(expected)


def test_a_fitted_imputer_fills_each_row_as_it_would(skewed):
    X = skewed.head(200)
    for imputer in (SimpleImputer(strategy="median").fit(skewed), KNNImputer().fit(skewed.tail(200))):
        filled = imputer.transform(X.assign(x1=np.nan))[:, 1]
        found = sensitivity(linear, X, perturbation="missing", fill=imputer)[1]
        assert found == pytest.approx(4 * ((X["x1"] - filled) ** 2).mean())


def test_conditional_costs_what_the_others_leave_unexplained(normal):
    X = normal(4000, 4)
    X["x1"] = 0.8 * X["x0"] + 0.6 * X["x1"]
    expected = 2 * SLOPES**2 * [0.36, 0.36, 1, 1]
    assert sensitivity(linear, X, perturbation="conditional") == pytest.approx(expected, rel=0.1)


def test_conditional_makes_no_row_that_cannot_exist(rng, normal):
    X = normal(2000, 6).join(pd.get_dummies(rng.choice(list("abc"), 2000, p=[0.8, 0.195, 0.005]), dtype=int))
    X["square"] = X["x0"] ** 2
    gaps = []

    def model(rows):
        assert (rows[["a", "b", "c"]].sum(axis=1) == 1).all()
        gaps.extend((rows["square"] - rows["x0"] ** 2).abs())
        return rows["x0"] + rows["square"] + rows["a"]

    measure(model, X, perturbation="conditional", curves=False, features=["x0", "a", "b", "c", "square"])
    assert np.quantile(gaps, 0.99) < 0.6  # permuting gives 6


def seen_by_the_model(X, **options):
    batches = []
    measure(lambda rows: (batches.append(rows), np.zeros(len(rows)))[1], X, curves=False, **options)
    return batches


@pytest.mark.parametrize("perturbation", ["permute", "uniform", "conditional"])
def test_every_type_reaches_the_model_as_it_was_given(mixed, perturbation):
    for batch in seen_by_the_model(mixed, perturbation=perturbation):
        assert batch.dtypes.to_dict() == mixed.dtypes.to_dict()


def test_uniform_draws_whole_numbers_and_categories_evenly(mixed):
    for column, count in {"count": 5, "text": 3, "category": 2, "nullable": 7}.items():
        X = mixed[[column]].assign(row=range(len(mixed)))
        seen = pd.concat(seen_by_the_model(X, perturbation="uniform", repeats=200, features=[column]))
        assert (seen.dropna().groupby("row")[column].nunique() == count).all()


@pytest.mark.parametrize(
    ("fill", "column", "expected"),
    [
        (None, "text", "red"),
        ("mode", "flag", False),
        ("new", "text", "(new)"),
        ("new", "category", "(new)"),
        ("zero", "nullable", 0),
        ("nan", "count", None),
        ("nan", "text", None),
        ("nan", "category", None),
        ("nan", "nullable", None),
        ("nan", "time", None),
        ({"text": "blue"}, "text", "blue"),
    ],
)
def test_each_fill_reaches_the_model(mixed, fill, column, expected):
    batches = seen_by_the_model(mixed, perturbation="missing", fill=fill, features=[column])
    columns = [batch[column] for batch in batches if len(batch) > 10]
    assert any((each.isna() if expected is None else each == expected).all() for each in columns)


@pytest.mark.parametrize("fill", [None, "median", "mode", "zero", "nan", "new"])
def test_a_fill_changes_the_type_of_no_other_column(mixed, fill):
    for batch in seen_by_the_model(mixed, perturbation="missing", fill=fill):
        assert (batch.dtypes != mixed.dtypes).sum() <= 1


def test_a_fill_for_an_unknown_column_names_the_closest(mixed):
    with pytest.raises(InputError, match="Closest: 'count'"):
        seen_by_the_model(mixed, perturbation="missing", fill={"cuont": 1})


@pytest.mark.parametrize("perturbation", ["permute", "uniform", "missing", "conditional"])
def test_frames_arrays_and_sparse_matrices_agree(rng, perturbation):
    array = rng.poisson(0.4, (300, 4))
    options = {"perturbation": perturbation, "groups": {"pair": [0, 3]}}
    expected = sensitivity(linear, array, **options)
    assert expected.all()
    for X in (pd.DataFrame(array).add_prefix("x"), sparse.csr_matrix(array), sparse.csr_array(array)):
        assert sensitivity(linear, X, **options) == pytest.approx(expected)
