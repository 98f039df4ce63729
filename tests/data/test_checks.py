import pickle

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xgboost
from data.samples import FEATURES, anything, customers, pipeline, said
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import sensiflow
from sensiflow import InputError, Settings, limits
from sensiflow.data import checks
from sensiflow.models.libraries.xgboost_names import is_garbled

pytestmark = pytest.mark.quick

TABLE = customers(200)
X, Y = TABLE[FEATURES], TABLE.churn
MODEL = pipeline(TABLE)


def admit(model, *given, **more):
    return checks.admit(model, *given, **more, settings=Settings())[1]


def figures(model, *given, **options):
    return sensiflow.measure(model, *given, curves=False, repeats=2, **options).table


def test_a_clean_frame_passes_as_it_is():
    estimator, dataset = checks.admit(MODEL, X, Y, settings=Settings())
    assert estimator is MODEL
    assert dataset.X is X
    assert (dataset.names, dataset.notes, dataset.stands_for) == (tuple(FEATURES), (), None)


def test_extra_and_reordered_columns_are_matched_with_a_note():
    dataset = admit(MODEL, TABLE.iloc[:, ::-1])
    assert_frame_equal(dataset.X, X)
    assert said(dataset, "'churn'")


def test_a_column_that_the_pipeline_drops_may_be_absent():
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["city"])), LogisticRegression()).fit(
        X, Y
    )
    assert figures(model, X[["city", "member"]]).share.to_dict() == {"city": 100, "member": 0}


def test_an_array_takes_the_models_names():
    assert admit(anything, np.ones((3, 2))).names == ("x0", "x1")
    assert_frame_equal(figures(MODEL, X.to_numpy())[["share"]], figures(MODEL, X)[["share"]])


def test_a_duplicated_and_shuffled_index_changes_nothing():
    index = np.random.default_rng(0).integers(0, 20, len(X))
    weights = TABLE.age / 10
    clean = figures(MODEL, X, Y, sample_weight=weights, rows=80)
    odd = figures(
        MODEL, X.set_axis(index), Y.to_frame(), sample_weight=weights.set_axis(index[::-1]), rows=80
    )
    assert_frame_equal(odd, clean)


def test_dates_nullable_and_arrow_types_and_integer_names_reach_the_model_as_given():
    frame = pd.DataFrame(
        {
            0: pd.date_range("2025-01-01", periods=30, tz="Europe/Paris"),
            7: pd.array([None, *range(29)], "Int64"),
            2: pd.array(np.arange(30.0), "double[pyarrow]"),
            3: pd.Categorical(list("abc") * 10, list("cba")),
        }
    )
    seen = []

    def model(rows):
        seen.append(rows.dtypes.equals(frame.dtypes))
        return rows[2].to_numpy(float)

    assert figures(model, frame).share["2"] == 100
    assert seen
    assert all(seen)


@pytest.mark.parametrize(
    "convert", [pl.from_pandas, pa.Table.from_pandas, lambda X: pl.from_pandas(X).lazy()]
)
def test_polars_and_arrow_frames_give_the_figures_of_pandas(convert):
    assert_frame_equal(figures(MODEL, convert(X), pl.Series(Y.tolist())), figures(MODEL, X, Y))


def doubled_age(frame):
    return frame.select(pl.col("age") * 2.0)


@pytest.mark.parametrize("perturbation", ["permute", "missing"])
def test_a_model_that_needs_polars_gets_polars(perturbation):
    frame = pl.from_pandas(X)
    model = make_pipeline(FunctionTransformer(doubled_age), LogisticRegression()).fit(frame, Y)
    for each in (model, doubled_age):
        assert figures(each, frame, perturbation=perturbation).share["age"] == 100
    estimator, _ = checks.admit(model, frame, settings=Settings())
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(estimator)).predict(X), model.predict(frame))


def test_a_null_that_a_pipeline_met_in_polars_stays_one():
    frame = pl.DataFrame({"city": ["Paris"] * 40 + [None] * 20})
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LinearRegression()).fit(
        frame, [0] * 40 + [1] * 20
    )
    estimator, dataset = checks.admit(model, frame, settings=Settings())
    np.testing.assert_allclose(estimator.predict(dataset.X), model.predict(frame))


def test_a_sparse_matrix_stays_sparse():
    matrix = sparse.random(60_000, 20_000, density=1e-5, format="coo", rng=np.random.default_rng(0))
    dataset = admit(anything, matrix)
    assert dataset.X.format == "csr"
    assert dataset.stands_for.sum() == pytest.approx(60_000)


@pytest.mark.parametrize(
    "labels",
    [
        ["left", np.nan, "stayed"],
        pd.array(["left", None, "stayed"], "string"),
        pd.Categorical(["left", None, "stayed"]),
    ],
)
def test_a_missing_label_stays_missing(labels):
    assert admit(MODEL, X[:3], labels).y.tolist()[::2] == ["left", "stayed"]
    assert pd.isna(admit(MODEL, X[:3], labels).y[1])


@pytest.mark.parametrize(
    ("classes", "labels"),
    [
        ([False, True], ["FALSE", "true"]),
        ([0, 1], ["no", "Yes"]),
        (["1", "2"], [1.0, 2.0]),
        ([3, 7], ["3.0", " 7"]),
    ],
)
def test_labels_take_the_type_and_spelling_of_the_classes(classes, labels):
    model = LogisticRegression().fit([[0], [1]], classes)
    assert [(type(each), each) for each in admit(model, [[0], [1]], labels).y.tolist()] == [
        (type(each), each) for each in classes
    ]


@pytest.mark.parametrize(
    "fit",
    [
        lambda X: MODEL,
        lambda X: GridSearchCV(MODEL, {"logisticregression__C": [1]}, cv=2).fit(X, Y),
        lambda X: make_pipeline(FunctionTransformer(pd.DataFrame.convert_dtypes), *pipeline(TABLE)).fit(X, Y),
        lambda X: MODEL.predict_proba,
        lambda X: HistGradientBoostingClassifier(max_iter=3).fit(X, Y),
        lambda X: lightgbm.LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1).fit(X, Y),
        lambda X: xgboost.XGBClassifier(n_estimators=3, enable_categorical=True, n_jobs=1).fit(
            X, Y == "left"
        ),
    ],
)
def test_a_few_new_categories_work_and_are_counted_but_not_named(fit):
    model = fit(X.astype({"city": "category"}))
    result = sensiflow.measure(model, X.assign(city=X.city.mask(X.index < 7, "Atlantis")), curves=False)
    assert "'city' holds a category that the model has never seen in 7 of 200 rows." in result.notes
    assert "Atlantis" not in str(result.notes)


def xgboost_on(words):
    frame = pd.DataFrame({"city": pd.Categorical(words * 10)})
    return frame, xgboost.XGBRegressor(n_estimators=3, enable_categorical=True).fit(frame, [0, 1, 2, 3] * 10)


def test_categories_that_xgboost_has_lost_are_not_guessed():
    if not is_garbled(["é".encode()]):
        pytest.skip("this XGBoost keeps its categories whole")
    frame, model = xgboost_on(["上海", "東京", "北京", "Rio"])
    assert admit(model, frame[1:2]).X.city.dtype == frame.city.dtype
    with pytest.raises(InputError, match="has not kept the last categories of 'city'"):
        admit(model, frame[1:2].astype(str))


@pytest.mark.parametrize("present", [slice(None), slice(0, 2), slice(1, None)])
@pytest.mark.parametrize("words", [["Köln", "Paris", "São Paulo", "Örebro"], ["Rio", "上海", "北京", "東京"]])
def test_xgboost_gets_categories_with_accents_in_the_order_of_training(words, present):
    frame, model = xgboost_on(words)
    dataset = admit(model, pd.DataFrame({"city": words[present]}))
    assert model.predict(dataset.X).tolist() == model.predict(frame[:4])[present].tolist()
    assert dataset.notes == ()


def test_a_column_of_unknown_categories_warns():
    with pytest.warns(UserWarning, match="never seen any of the categories in 'city'"):
        admit(MODEL, X.assign(city=X.city.str.upper()))


def test_lightgbm_keeps_the_frames_names_with_their_spaces():
    spaced = X[["age", "income"]].add_suffix(" now")
    model = lightgbm.LGBMClassifier(n_estimators=2, verbose=-1).fit(spaced, Y)
    assert admit(model, spaced).names == ("age now", "income now")
    assert admit(model, spaced).notes == ()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"X": X[:0]}, "no rows"),
        ({"X": X.drop(columns="city")}, "no column 'city'"),
        ({"X": pd.concat([X, X.age], axis=1)}, "duplicate column names"),
        ({"X": pd.DataFrame([[1, 2]], columns=[1, "1"]), "model": anything}, "duplicate column names"),
        ({"X": np.ones((5, 3))}, "3 columns, but the model takes 4"),
        ({"X": np.ones(5)}, "two-dimensional"),
        ({"X": [[1, 2], [3]]}, "different lengths"),
        ({"X": "table.csv"}, "is a path"),
        ({"X": sparse.csr_array((2, limits.COLUMNS + 1))}, "limit of 100,000 columns"),
        ({"y": Y[1:]}, "199 labels, but X has 200 rows"),
        ({"y": "churn"}, "is a name"),
        ({"sample_weight": -X.age}, "not negative"),
        ({"sample_weight": X.age.mask(X.index == 3)}, "1 are missing"),
        ({"sample_weight": 0 * X.age}, "is zero"),
        ({"sample_weight": X.city}, "must be numbers"),
        ({"unit": X.age.mask(X.index == 3)}, "unit is missing in 1 rows"),
        ({"model": LinearRegression()}, "not fitted"),
        ({"model": LinearRegression}, "is the class"),
        ({"model": None}, "cannot predict"),
    ],
)
def test_bad_input_is_refused_with_its_cause(given, message):
    with pytest.raises(InputError, match=message):
        checks.admit(**{"model": MODEL, "X": X} | given, settings=Settings())
