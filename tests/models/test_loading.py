import pickle
import subprocess
import sys
from pathlib import Path

import catboost
import cloudpickle
import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
import xgboost
from data.samples import FEATURES, customers, pipeline, read, said, write
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from sensiflow import InputError, measure
from sensiflow.data.read import read_dataset
from sensiflow.engine.chain import Chain
from sensiflow.models.adapting import adapt
from sensiflow.models.loading import load_model
from sensiflow.options.reading import ReadOptions
from sensiflow.options.settings import Settings

pytestmark = pytest.mark.quick

TABLE = customers(300)
CODED = TABLE[FEATURES].astype({"city": pd.CategoricalDtype(["Paris", "New York", "Köln"])})
NUMBERS = TABLE[["age", "income"]]
LEFT = (TABLE.churn == "stayed").astype(int)
QUICK = {"curves": False, "fast": False, "repeats": 2}


def to_onnx(*arguments, **options):
    # The converter lags behind scikit-learn's releases, and then fails to import.
    return pytest.importorskip("skl2onnx", exc_type=ImportError).to_onnx(*arguments, **options)


def assert_same_from_file(file, model, X, y, tolerance=1e-9, **options):
    table = write(file.parent, TABLE[[*X.columns, "churn"]].to_csv(index=False))
    loaded = load_model(file).model
    estimator, dataset = read_dataset(
        table, loaded, ReadOptions(target="churn", **options), Settings(**QUICK)
    )
    found = Chain().measure(pickle.loads(cloudpickle.dumps(estimator)), dataset, Settings(**QUICK))[0].table
    wanted = measure(model, X, y, **QUICK).table
    assert wanted.share.iloc[1] > 1
    pd.testing.assert_frame_equal(
        found[["share", "importance"]], wanted[["share", "importance"]], atol=tolerance, rtol=0
    )


def save_onnx(model, example, file, **options):
    file.write_bytes(to_onnx(model, example, **options).SerializeToString())


SAVERS = {
    "model.joblib": lambda model, file: joblib.dump(model, file, compress=3),
    "model.pkl": lambda model, file: file.write_bytes(pickle.dumps(model)),
    "model.skops": skops.io.dump,
}


@pytest.mark.parametrize("name", [*SAVERS, "model.onnx"])
def test_a_forest_gives_the_same_shares_from_each_format(tmp_path, name):
    forest = RandomForestClassifier(10, max_depth=4, random_state=0).fit(NUMBERS, TABLE.churn)
    save = SAVERS.get(name, lambda model, file: save_onnx(model, NUMBERS.to_numpy(np.float32), file))
    save(forest, tmp_path / name)
    assert_same_from_file(tmp_path / name, forest, NUMBERS, TABLE.churn, 1e-4 if "onnx" in name else 1e-9)


@pytest.mark.parametrize("zipmap", [True, False])
def test_a_pipeline_with_text_gives_the_same_shares_from_onnx(tmp_path, zipmap):
    X = TABLE[FEATURES[:3]].astype({"age": np.float32, "income": np.float32})
    model = pipeline(X.assign(churn=TABLE.churn), features=FEATURES[:3])
    save_onnx(model, X, tmp_path / "model.onnx", options={"zipmap": zipmap})
    assert_same_from_file(tmp_path / "model.onnx", model, X, TABLE.churn, 1e-3)
    with pytest.raises(InputError, match=r"never seen any.*'city'"):
        read(
            write(tmp_path, X.assign(city=X.city.str[0]).to_csv()), load_model(tmp_path / "model.onnx").model
        )


def test_an_onnx_model_that_takes_one_row_at_a_time_predicts_a_table():
    X = NUMBERS.to_numpy(np.float32)
    model = LinearRegression().fit(X, LEFT)
    proto = to_onnx(model, X)
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 1
    np.testing.assert_allclose(adapt(proto)(X).ravel(), model.predict(X), atol=1e-5)


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("name", [*SAVERS, "model.txt"])
def test_lightgbm_gets_its_categories_back_from_a_csv(tmp_path, name, ordered):
    X = CODED.assign(city=CODED.city.cat.as_ordered()) if ordered else CODED
    model = lightgbm.LGBMClassifier(n_estimators=20, verbose=-1, min_data_per_group=5, n_jobs=1).fit(
        X, TABLE.churn
    )
    SAVERS.get(name, lambda model, file: model.booster_.save_model(file))(model, tmp_path / name)
    assert_same_from_file(tmp_path / name, model, X, TABLE.churn)


@pytest.mark.parametrize("name", ["model.joblib", "model.json", "model.ubj", "booster.json"])
def test_xgboost_gets_its_categories_back_from_a_csv(tmp_path, name):
    X = CODED.assign(city=CODED.city.cat.reorder_categories(["Köln", "Paris", "New York"]))
    model = xgboost.XGBClassifier(n_estimators=10, enable_categorical=True, n_jobs=1).fit(X, LEFT)
    saved = model.get_booster() if name.startswith("booster") else model
    SAVERS.get(name, lambda model, file: model.save_model(file))(saved, tmp_path / name)
    assert_same_from_file(tmp_path / name, model, X, LEFT, 1e-5)


def fit_catboost(kind=catboost.CatBoostClassifier, y=TABLE.churn):
    return kind(
        iterations=20, depth=3, cat_features=["city"], verbose=0, allow_writing_files=False, thread_count=1
    ).fit(TABLE[FEATURES], y)


@pytest.mark.parametrize("name", ["model.joblib", "model.cbm"])
def test_catboost_gives_the_same_shares_from_each_format(tmp_path, name):
    model = fit_catboost()
    SAVERS.get(name, lambda model, file: model.save_model(str(file)))(model, tmp_path / name)
    assert_same_from_file(tmp_path / name, model, TABLE[FEATURES], TABLE.churn)


def test_a_catboost_regressor_is_loaded_as_one(tmp_path):
    model = fit_catboost(catboost.CatBoostRegressor, TABLE.age)
    model.save_model(str(tmp_path / "model.cbm"))
    loaded = load_model(tmp_path / "model.cbm").model
    assert measure(loaded, TABLE[FEATURES], TABLE.age, **QUICK).task == "regression"


def test_categories_that_catboost_never_saw_are_noted(tmp_path):
    model = fit_catboost()
    assert read(write(tmp_path, TABLE.to_csv(index=False)), model, target="churn").notes == ()
    assert said(
        read(write(tmp_path, TABLE.assign(city=TABLE.city.str[0]).to_csv()), model), "'city' acts as if"
    )


def test_early_stopping_means_what_it_means_in_each_library(tmp_path):
    held_out = [(NUMBERS[200:], LEFT[200:])]
    model = xgboost.XGBClassifier(early_stopping_rounds=5, n_jobs=1)
    model.fit(NUMBERS[:200], LEFT[:200], eval_set=held_out, verbose=False)
    model.save_model(tmp_path / "model.json")
    model.get_booster().save_model(tmp_path / "booster.json")
    best, every = model.predict_proba(NUMBERS)[:, 1], model.get_booster().predict(xgboost.DMatrix(NUMBERS))
    assert not np.allclose(best, every)
    for name, wanted in {"model.json": best, "booster.json": every}.items():
        np.testing.assert_allclose(
            adapt(load_model(tmp_path / name).model).predict_proba(NUMBERS)[:, 1], wanted
        )


@pytest.mark.parametrize("objective", ["multi:softmax", "multi:softprob"])
def test_a_native_multiclass_booster_has_probabilities(objective):
    matrix = xgboost.DMatrix(NUMBERS, TABLE.age // 30)
    adapter = adapt(xgboost.train({"objective": objective, "num_class": 3, "nthread": 1}, matrix, 5))
    np.testing.assert_allclose(adapter.predict_proba(NUMBERS).sum(axis=1), 1, rtol=1e-5)
    assert adapter.predict(NUMBERS).tolist() == (TABLE.age // 30).tolist()


def test_labels_that_a_booster_numbered_in_another_order_need_an_option(tmp_path):
    booster = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(NUMBERS, 1 - LEFT), 10)
    file = write(tmp_path, TABLE.to_csv(index=False))
    with pytest.raises(InputError, match="--classes"):
        read(file, booster, target="churn")
    assert read(file, booster, target="churn", classes="stayed,left").y.tolist() == (1 - LEFT).tolist()


def test_labels_from_one_are_not_mistaken_for_classes_from_zero(tmp_path):
    grade = TABLE.age // 30
    options = {"objective": "multiclass", "num_class": 3, "verbose": -1}
    booster = lightgbm.train(options, lightgbm.Dataset(NUMBERS, grade), 10)
    dataset = read(
        write(tmp_path, NUMBERS.assign(grade=grade + 1).to_csv(index=False)), booster, target="grade"
    )
    assert dataset.y.tolist() == grade.tolist()


@pytest.mark.parametrize("name", [*SAVERS, "model.onnx", "model.txt", "model.json", "model.ubj", "model.cbm"])
def test_a_truncated_model_is_refused(tmp_path, name, capfd):
    file = tmp_path / name
    if name in SAVERS:
        SAVERS[name](pipeline(TABLE), file)
    elif name == "model.onnx":
        save_onnx(LinearRegression().fit(NUMBERS, LEFT), NUMBERS.to_numpy(np.float32), file)
    elif name == "model.txt":
        lightgbm.train({"verbose": -1}, lightgbm.Dataset(NUMBERS, LEFT), 20).save_model(file)
    else:
        (
            fit_catboost() if name == "model.cbm" else xgboost.XGBRegressor(n_estimators=3).fit(NUMBERS, LEFT)
        ).save_model(str(file))
    whole = file.read_bytes()
    for part in (0.1, 0.35, 0.5, 0.77, 0.95):
        file.write_bytes(whole[: int(part * len(whole))])
        with pytest.raises(InputError, match="cut short"):
            load_model(file)
    assert capfd.readouterr().err == ""


def test_a_model_from_another_version_says_so(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sklearn.base, "__version__", "1.2.0")
        joblib.dump(pipeline(TABLE), tmp_path / "model.joblib")
    (note,) = load_model(tmp_path / "model.joblib").notes
    assert f"scikit-learn 1.2.0, but {sklearn.__version__} is installed" in note


@pytest.mark.parametrize("name", ["model.txt", "model.pkl"])
def test_a_missing_library_is_named_with_its_install_command(tmp_path, monkeypatch, name):
    booster = lightgbm.train({"verbose": -1}, lightgbm.Dataset(NUMBERS, LEFT), 2)
    SAVERS.get(name, lambda model, file: model.save_model(file))(booster, tmp_path / name)
    for module in ("lightgbm", "lightgbm.basic"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match="pip install lightgbm"):
        load_model(tmp_path / name)


@pytest.mark.parametrize(
    ("saved", "message"), [({"model": 1}, "dict with the keys 'model'"), (LinearRegression(), "not fitted")]
)
def test_a_file_that_holds_no_usable_model_is_refused(tmp_path, saved, message):
    joblib.dump(saved, tmp_path / "model.joblib")
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model.joblib")


def test_a_skops_file_may_not_bring_code_of_its_choosing(tmp_path):
    model = make_pipeline(FunctionTransformer(pd.DataFrame), LinearRegression()).fit(NUMBERS, LEFT)
    skops.io.dump(model, tmp_path / "model.skops")
    with pytest.raises(InputError, match="does not trust"):
        load_model(tmp_path / "model.skops")


def test_a_function_is_loaded_afresh_and_travels_without_its_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for factor in (2, 3):
        write(tmp_path, f"FACTOR = {factor}\ndef predict(X):\n    return FACTOR * X\n", "scoring.py")
        loaded = load_model("scoring:predict")
        assert loaded.model(1) == factor
    assert loaded.source == f"{tmp_path}/scoring.py:predict"
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer)(5))"
    sent = cloudpickle.dumps(loaded.model)
    assert subprocess.check_output([sys.executable, "-I", "-c", code], input=sent).strip() == b"15"
    with pytest.raises(InputError, match=r"no 'predikt'\. Closest: 'predict'"):
        load_model("scoring:predikt")
    with pytest.raises(InputError, match="no module 'nowhere'"):
        load_model("nowhere:predict")


def test_the_pytorch_example_leans_on_petals(monkeypatch):
    pytest.importorskip("torch")
    from sklearn.datasets import load_iris

    monkeypatch.setattr(sys, "path", sys.path.copy())
    model = load_model(f"{Path(__file__).parents[2]}/examples/pytorch_model.py:predict").model
    result = measure(model, *load_iris(return_X_y=True, as_frame=True), **QUICK)
    assert result.table.share.filter(like="petal").sum() > 80
    assert result.scores.loss < result.scores.constant_loss / 5


@pytest.mark.parametrize(
    ("name", "now", "then"),
    [("model.json", b"[%d,%d,%d]}", b"[2,1,4]}"), ("model.ubj", b"i%ci%ci%c}", b"i\2i\1i\4}")],
)
def test_an_xgboost_file_from_another_version_says_so(tmp_path, name, now, then):
    file = tmp_path / name
    xgboost.XGBRegressor(n_estimators=2).fit(NUMBERS, LEFT).save_model(file)
    assert load_model(file).notes == ()
    current = now % tuple(map(int, xgboost.__version__.split(".")[:3]))
    file.write_bytes(file.read_bytes().removesuffix(current) + then)
    assert "saved with XGBoost 2.1.4" in load_model(file).notes[0]


def test_a_model_trained_on_an_array_of_words_and_numbers_reads_a_file_with_names(tmp_path):
    options = {"cat_features": [2], "verbose": 0, "allow_writing_files": False}
    model = catboost.CatBoostClassifier(3, **options).fit(TABLE[FEATURES[:3]].to_numpy(), LEFT)
    dataset = read(write(tmp_path, TABLE.to_csv(index=False)), model, drop="member,churn")
    np.testing.assert_array_equal(
        model.predict_proba(dataset.X), model.predict_proba(TABLE[FEATURES[:3]].to_numpy())
    )


def test_a_booster_behind_other_steps_gets_its_categories_back(tmp_path):
    X = CODED.assign(city=TABLE.city.astype("category"))
    scale = make_column_transformer((StandardScaler(), ["age"]), remainder="passthrough").set_output(
        transform="pandas"
    )
    for steps in [
        (scale, xgboost.XGBClassifier(n_estimators=3, enable_categorical=True)),
        (
            FunctionTransformer(lambda X: X.assign(twice=2 * X.age)),
            lightgbm.LGBMClassifier(n_estimators=3, verbose=-1),
        ),
    ]:
        dataset = read(write(tmp_path, X.to_csv(index=False)), make_pipeline(*steps).fit(X, LEFT))
        pd.testing.assert_frame_equal(dataset.X, X)
        assert dataset.notes == ()


def test_a_function_for_polars_reads_a_file(tmp_path):
    import polars as pl

    file = write(tmp_path, NUMBERS.to_csv(index=False))
    estimator, dataset = read_dataset(file, lambda X: X.select(pl.col("age") * 2), ReadOptions(), Settings())
    assert estimator(dataset.X).ravel().tolist() == (2 * TABLE.age).tolist()
