import socket

import numpy as np
import pytest
from data.samples import FEATURES, customers, pipeline, read, write
from pandas.testing import assert_frame_equal

from sensiflow import InputError, measure
from sensiflow.models.loading import load_model
from sensiflow.models.registry import pin_registered
from sensiflow.passing import Unreachable

mlflow = pytest.importorskip("mlflow")
TABLE = customers()
X = TABLE[FEATURES]
MODELS = [pipeline(TABLE), pipeline(customers(seed=1))]


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mlflow")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/mlflow.db")
        infos = []
        for model in MODELS:
            with mlflow.start_run():
                options = {"pip_requirements": [], "serialization_format": "cloudpickle"}
                infos.append(
                    mlflow.sklearn.log_model(model, name="m", registered_model_name="churn", **options)
                )
        mlflow.MlflowClient().set_registered_model_alias("churn", "champion", "1")
        yield infos


def test_an_alias_is_pinned_to_its_version_and_gives_the_models_shares(logged):
    loaded = load_model("models:/churn@champion")
    assert (loaded.source, loaded.version, loaded.notes) == ("models:/churn/1", "1", ())
    assert_frame_equal(measure(loaded.model, X).table, measure(MODELS[0], X).table)


def test_a_version_the_latest_and_a_run_are_loaded(logged):
    run = logged[1].run_id
    for uri, version in {"models:/churn/2": "2", "models:/churn/latest": "2", f"runs:/{run}/m": run}.items():
        loaded = load_model(uri)
        assert loaded.version == version
        np.testing.assert_array_equal(loaded.model.predict_proba(X), MODELS[1].predict_proba(X))


@pytest.mark.parametrize("uri", ["models:/churn@nobody", "models:/other/1", "runs:/nothing/m"])
def test_what_the_registry_lacks_is_refused(logged, uri):
    with pytest.raises(InputError, match="MLflow cannot load"):
        load_model(uri)


def test_a_generic_model_in_a_folder_gets_the_columns_and_types_of_its_signature(tmp_path):
    example = X[["age", "income"]].astype({"age": "int32", "income": "float32"})
    mlflow.pyfunc.save_model(
        tmp_path / "model",
        python_model=lambda model_input: model_input.age * 2.0,
        signature=mlflow.models.infer_signature(example),
        pip_requirements=[],
    )
    model = load_model(tmp_path / "model").model
    dataset = read(write(tmp_path, TABLE.to_csv()), model)
    assert measure(model, dataset.X).table.share.to_dict() == {"age": 100, "income": 0}


def test_a_server_that_is_down_is_named_without_its_password(monkeypatch):
    with socket.socket() as unused, pytest.raises(Unreachable) as caught:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:SECRET@127.0.0.1:{unused.getsockname()[1]}")
        load_model("models:/churn@champion")
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize("model", ["churn/1", "churn@champion"])
def test_a_databricks_profile_is_not_taken_for_an_alias(logged, monkeypatch, model):
    local, asked = mlflow.MlflowClient(), []
    monkeypatch.setattr(mlflow, "MlflowClient", lambda registry_uri: asked.append(registry_uri) or local)
    assert pin_registered(f"models://team@databricks/{model}") == ("models://team@databricks/churn/1", "1")
    assert asked == (["databricks://team"] if "@" in model else [])
