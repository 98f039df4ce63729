import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import sensiflow
from sensiflow import InputError

NOISE = [f"noise{at}" for at in range(6)]


def table(seed, rows=400):
    random = np.random.default_rng([seed, 1])
    X = pd.DataFrame(random.normal(size=(rows, 8)), columns=[*NOISE[:3], "a", *NOISE[3:], "b"])
    return X, 2 * X["a"] - X["b"] + random.normal(0, 0.5, rows)


def pruned(model, change=lambda X: X, **options):
    (X, y), (X_test, y_test) = table(0), table(1)
    return sensiflow.prune(model.fit(change(X), y), change(X), y, change(X_test), y_test, **options)


class Spy(LinearRegression):
    """Its calls outlast cloning. Rows are known by their index."""

    calls = []  # noqa: RUF012

    def fit(self, X, y, sample_weight=None):
        self.calls.append(("fit", X.index.to_numpy(), sample_weight))
        return super().fit(X, y, sample_weight)


@pytest.fixture
def fits():
    Spy.calls.clear()
    return Spy.calls


@pytest.mark.quick
def test_it_keeps_what_the_label_depends_on_and_refits_on_every_training_row():
    result, (X, y) = pruned(LinearRegression()), table(0)
    assert (result.kept, result.dropped, result.positions) == (["a", "b"], NOISE, [3, 7])
    np.testing.assert_allclose(result.model.coef_, LinearRegression().fit(X[["a", "b"]], y).coef_)
    taken = result.steps[result.steps["outcome"] == "taken"]
    assert taken["kept"].iloc[-1] == ("a", "b")
    assert result.steps["outcome"].iloc[[0, -1]].tolist() == ["start", "undone"]
    assert "keeps 2 of 8 columns" in repr(result) and "Kept: 'a' and 'b'." in repr(result)


def test_the_proof_is_the_paired_change_of_the_weighted_loss_on_the_test_rows():
    weight = np.random.default_rng(0).uniform(0.5, 2, 400)
    model, (X, y) = LinearRegression(), table(1)
    result = pruned(model, metric="neg_mean_squared_error", test_weight=weight)
    old, new = np.square(model.predict(X) - y), np.square(result.model.predict(X[result.kept]) - y)
    before, after = np.average(old, weights=weight), np.average(new, weights=weight)
    assert (result.loss_before, result.loss_after) == pytest.approx((before, after))
    assert result.change.value == pytest.approx(after / before - 1)
    error = np.linalg.norm(weight / weight.sum() * (new / after - old / before))
    assert result.change.high - result.change.low == pytest.approx(2 * 1.97 * error, rel=0.25)


def test_other_test_rows_change_no_choice_and_a_worse_model_is_called_worse():
    (X, y), (X_test, y_test) = table(0), table(1)
    model = LinearRegression().fit(X, y)
    usual = sensiflow.prune(model, X, y, X_test, y_test)
    # Here the dropped columns matter, just as the original model happens to weigh them.
    X_test[NOISE] *= 100
    changed = sensiflow.prune(model, X, y, X_test, model.predict(X_test) + y_test / 10)
    pd.testing.assert_frame_equal(usual.steps, changed.steps)
    assert (usual.model.coef_ == changed.model.coef_).all()
    assert usual.verdict != "worse" and changed.verdict == "worse"
    assert "is worse than the original" in repr(changed)


def test_refits_get_training_rows_only_with_whole_units_and_their_weights(fits):
    (X, y), (X_test, y_test) = table(0), table(1)
    X_test.index += 1000
    unit, weight = np.arange(400) % 50, np.linspace(1, 2, 400)
    model = make_pipeline(StandardScaler().set_output(transform="pandas"), Spy()).fit(X, y)
    fits.clear()
    units = {"unit": unit, "test_unit": unit + 45}
    result = sensiflow.prune(model, X, y, X_test, y_test.to_numpy(), sample_weight=weight, **units)
    *trials, last = fits
    assert len(trials) == 3 * len(result.steps) and last[1].tolist() == list(range(400))
    for _, rows, weights in trials:
        assert len(rows) < 300 and (weights == weight[rows]).all()
        assert set(np.bincount(unit[rows])) == {0, 8}
    assert "5 units of the test rows are in the training rows too" in result.notes[0]


def test_the_users_model_and_table_are_not_touched():
    def spoiling(X):
        X.iloc[:, 0] = X.iloc[:, 0].round(1)
        return X

    (X, y), (X_test, y_test) = table(0), table(1)
    forest = RandomForestRegressor(5, warm_start=True)
    model = make_pipeline(FunctionTransformer(spoiling), forest).fit(X.copy(), y)
    before = pickle.dumps(forest)
    first, second = (sensiflow.prune(model, X, y, X_test, y_test) for _ in range(2))
    assert pickle.dumps(forest) == before and model[-1] is forest
    pd.testing.assert_frame_equal(X, table(0)[0])
    pd.testing.assert_frame_equal(first.steps, second.steps)


def test_one_of_many_twins_stays_though_each_alone_looks_idle():
    def rows(seed):
        random = np.random.default_rng(seed)
        X = pd.DataFrame(random.normal(size=(600, 7))).add_prefix("own")
        shared = random.normal(size=600)
        y = X.sum(axis=1) + shared + random.normal(0, 0.5, 600)
        return X.assign(**{f"twin{at}": shared + random.normal(0, 0.01, 600) for at in range(9)}), y

    result = sensiflow.prune(Ridge().fit(*rows(0)), *rows(0), *rows(1))
    assert [name[:3] for name in result.kept] == ["own"] * 7 + ["twi"]


def test_a_twin_goes_even_where_the_model_leans_on_it_most():
    result = pruned(Ridge(), lambda X: X.assign(again=X["a"]))
    assert len(result.kept) == 2 and "b" in result.kept


def test_twins_whose_difference_matters_both_stay():
    result = pruned(LinearRegression(), lambda X: X.assign(a=X["a"] + 5 * X["noise0"]))
    assert result.kept == ["noise0", "a", "b"]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_an_array_gives_positions(form):
    result = pruned(Ridge(), lambda X: form(X.to_numpy()))
    assert (result.kept, result.positions) == (["x3", "x7"], [3, 7])


def test_a_model_that_needs_polars_gets_it():
    polars = pytest.importorskip("polars")
    model = make_pipeline(FunctionTransformer(lambda X: X.select(polars.all() * 2).to_numpy()), Ridge())
    assert pruned(model, polars.from_pandas).kept == ["a", "b"]


def test_a_group_stays_or_goes_whole_and_what_is_to_be_kept_stays():
    groups = {"pair": ["a", "noise0"], "idle": ["noise1", "noise2"]}
    result = pruned(LinearRegression(), groups=groups, keep="noise5")
    assert result.kept == ["noise0", "a", "noise5", "b"]
    assert set(result.steps["kept"][0]) == {"pair", "idle", "noise3", "noise4", "noise5", "b"}


def test_a_tolerance_buys_a_smaller_model():
    def with_weak(tolerance):
        (X, y), (X_test, y_test) = table(0), table(1)
        y, y_test = y + X["noise0"] / 4, y_test + X_test["noise0"] / 4
        return sensiflow.prune(Ridge().fit(X, y), X, y, X_test, y_test, tolerance=tolerance).kept

    assert (with_weak(0), with_weak(0.5)) == (["noise0", "a", "b"], ["a", "b"])


def test_a_model_that_needs_everything_comes_back_as_a_copy():
    model = Ridge()
    result = pruned(model, lambda X: X[["a", "b"]])
    assert (result.verdict, result.change.value) == ("unchanged", 0)
    assert result.model is not model and (result.model.coef_ == model.coef_).all()


def test_a_column_that_a_step_reads_by_name_stays_and_the_others_go():
    squaring = FunctionTransformer(lambda X: X.assign(square=X["noise4"] ** 2))
    result = pruned(make_pipeline(squaring, Ridge()))
    assert result.kept == ["a", "noise4", "b"]
    assert result.notes == ("The model cannot be fitted without 'noise4', whatever their use.",)


def test_a_model_that_needs_so_many_columns_keeps_that_many():
    result = pruned(make_pipeline(PCA(5), Ridge()))
    assert len(result.kept) == 5 and "failed" in result.steps["outcome"].tolist()
    assert "could not be fitted" in result.notes[0]


def test_rare_categories_rare_classes_and_missing_labels_do_not_stop_it():
    def rows(seed):
        X, y = table(seed)
        labels = pd.Series(np.where(y > 0, "up", "down"), dtype=object)
        labels[0] = "flat"
        return X.assign(shop=["rare", *["north", "south", "west"] * 133]), labels

    (X, y), test = rows(0), rows(1)
    encoder = make_column_transformer((OneHotEncoder(), ["shop"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression()).fit(X, y)
    X.loc[[0, 1], "shop"] = ["north", "rare"]
    result = sensiflow.prune(model, X, y.mask(y.index > 389), *test, keep=["shop"])
    assert {"a", "b", "shop"} <= set(result.kept) and len(result.dropped) > 3
    assert result.model[0].transformers[0][1].handle_unknown == "error"
    assert result.model.classes_.tolist() == ["down", "flat", "up"]
    assert result.notes == ("10 training rows have no label, and were left out.",)


def test_a_long_table_is_judged_on_two_folds(fits):
    X, y = table(0, 6000)
    result = sensiflow.prune(Spy().fit(X, y), X, y, *table(1), rows=1000)
    assert result.kept == ["a", "b"]
    assert [len(rows) for _, rows, _ in fits] == [6000, *[4000] * 2 * len(result.steps), 6000]


def test_what_cannot_be_pruned_is_refused_with_the_reason():
    lightgbm = pytest.importorskip("lightgbm")
    (X, y), test = table(0), table(1)
    ridge, booster = Ridge().fit(X, y), lightgbm.LGBMRegressor(n_estimators=2, verbose=-1).fit(X, y).booster_
    frozen = make_pipeline(FrozenEstimator(StandardScaler().fit(X)), Ridge()).fit(X, y)
    refusals = {
        "this function cannot be cloned": (lambda X: X["a"], X, y, *test, {}),
        "this Booster cannot be cloned": (booster, X, y, *test, {}),
        "holds a FrozenEstimator": (frozen, X, y, *test, {}),
        r"fit\(X, y, sample_weight\)": (
            KNeighborsRegressor().fit(X, y),
            X,
            y,
            *test,
            {"sample_weight": y**2},
        ),
        "test rows are the training rows": (ridge, X, y, X, y, {}),
        "test rows have no labels": (ridge, X, y, test[0], None, {}),
        "Give test_unit too": (ridge, X, y, *test, {"unit": X.index}),
        "has 20 rows": (ridge, X[:20], y[:20], *test, {}),
        "keep names 'aa'.*Closest: 'a'": (ridge, X, y, *test, {"keep": ["aa"]}),
        "tolerance must be": (ridge, X, y, *test, {"tolerance": 2}),
        "one metric": (ridge, X, y, *test, {"metric": ["r2", "max_error"]}),
    }
    for message, (*arguments, options) in refusals.items():
        with pytest.raises(InputError, match=message):
            sensiflow.prune(*arguments, **options)


def test_madelon_comes_down_to_its_twenty_real_features(shared_data):
    lightgbm = pytest.importorskip("lightgbm")
    files = ("train.data", "train.names", "valid.data", "valid.labels")
    X, y, *test = (np.loadtxt(shared_data / f"madelon/madelon_{name}") for name in files)
    model = lightgbm.LGBMClassifier(n_estimators=40, max_bin=15, n_jobs=1, verbose=-1).fit(X, y)
    result = sensiflow.prune(model, X, y, *test)
    assert len(result.kept) <= 25 and result.change.value < 0
