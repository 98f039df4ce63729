"""A model's columns are found by the names that its library or its signature keeps."""

import numpy as np
import pandas as pd
import pytest
from data.samples import read, write
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import make_scorer, max_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sensiflow import InputError, measure
from sensiflow.engine.chain import Chain
from sensiflow.models.columns import signature_of
from sensiflow.models.loading import load_model
from sensiflow.options.settings import Settings

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(600, 3)) * [1, 10, 100], columns=["a", "b", "c"])
Y = X @ [2, 0.08, 0.013]
REORDERED = X[["c", "a", "b"]]
SHARES = measure(LinearRegression().fit(X, Y), X).table["share"].to_dict()


def shares(model, table=REORDERED):
    return measure(model, table).table["share"].to_dict()


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.PerfectSeparationWarning")
def test_statsmodels_gets_its_columns_by_name():
    sm = pytest.importorskip("statsmodels.api")
    fitted, slim = sm.OLS(Y, X).fit(), sm.OLS(Y, X).fit()
    assert list(slim.params.index) == list(X)
    slim.remove_data()
    formula = sm.OLS.from_formula("y ~ a + b + I(2 * c)", X.assign(y=Y)).fit()
    for model in (fitted, fitted.predict, slim, formula, sm.GLM(Y, X).fit()):
        assert shares(model) == pytest.approx(SHARES)
    assert shares(sm.OLS(Y, X.to_numpy()).fit(), X) == pytest.approx(SHARES)
    with pytest.raises(InputError, match="no column 'const'"):
        shares(sm.OLS(Y, sm.add_constant(X)).fit())


@pytest.mark.filterwarnings("error:X has feature names")
def test_a_signature_names_the_columns_of_a_model_that_was_fitted_on_an_array(tmp_path):
    mlflow = pytest.importorskip("mlflow")
    options = {"pip_requirements": [], "serialization_format": "cloudpickle"}
    fitted = LinearRegression().fit(X.to_numpy(), Y)
    mlflow.sklearn.save_model(fitted, tmp_path / "m", signature=mlflow.models.infer_signature(X), **options)
    model = load_model(tmp_path / "m").model

    assert shares(model) == pytest.approx(SHARES)
    for table in (write(tmp_path, REORDERED.assign(y=Y).to_csv(index=False)), REORDERED.assign(y=Y)):
        result, _ = Chain().measure(fitted, read(table, model, target="y"), Settings())
        assert (result.table["share"].to_dict(), result.plan.route) == (pytest.approx(SHARES), "linear")


def test_a_signatures_optional_columns_are_optional(tmp_path):
    mlflow = pytest.importorskip("mlflow")
    columns = [mlflow.types.ColSpec("double", name, required=name != "b") for name in "ab"]
    mlflow.pyfunc.save_model(
        tmp_path / "m",
        python_model=lambda model_input: model_input["a"] + model_input.get("b", 0),
        signature=mlflow.models.ModelSignature(mlflow.types.Schema(columns)),
        pip_requirements=[],
    )
    model = load_model(tmp_path / "m").model
    assert shares(model, X[["a"]]) == {"a": 100}
    assert shares(model)["b"] > 90


@pytest.mark.parametrize(
    "chosen",
    [
        ["a", "b"],
        [0, 1],
        slice("a", "b"),
        slice(0, 2),
        [True, True, False],
        make_column_selector("a|b"),
        X.columns[:2],
    ],
)
def test_a_column_transformers_choice_is_read_without_its_private_attributes(chosen):
    splitter = ColumnTransformer([("scaled", StandardScaler(), chosen), ("none", StandardScaler(), [])])
    model = make_pipeline(splitter, LinearRegression()).fit(X, Y)
    del splitter._transformer_to_input_indices
    schema = signature_of(model)
    assert (schema.numbers, schema.unused) == ({0, 1}, {"c"})


def test_a_private_attribute_that_goes_missing_fails_loudly():
    table = X.assign(c=pd.Categorical(X.c > 0))
    booster = HistGradientBoostingRegressor(max_iter=2).fit(table, Y)
    del booster._preprocessor
    with pytest.raises(AttributeError, match="_preprocessor"):
        signature_of(booster)
    scorer = make_scorer(max_error)
    del scorer._score_func
    with pytest.raises(AttributeError, match="_score_func"):
        measure(LinearRegression().fit(X, Y), X, metric=scorer)
