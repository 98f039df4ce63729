import functools
import pickle
import socket
import subprocess
import sys

import catboost
import cloudpickle
import joblib
import lightgbm
import numpy as np
import pytest
import xgboost
from data.samples import FEATURES, anything, customers, pipeline
from sklearn.base import BaseEstimator
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from sensiflow import Settings
from sensiflow.data.checks import admit
from sensiflow.data.dataset import data_fingerprint
from sensiflow.models.adapting import adapt
from sensiflow.models.fingerprint import model_fingerprint

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def numbers(table):
    return table[["age", "income"]]


def fitted(make):
    return lambda table: make().fit(numbers(table), table.churn == "left")


def closure(table):
    model, words = fitted(LogisticRegression)(table), {"several", "words", "in", "any", "order"}
    return lambda X: model.predict_proba(X) * len(words)


def own_class(table):
    class Mean(BaseEstimator):
        def predict(self, X):
            return X.age * self.mean_

    model = Mean()
    model.mean_ = table.age.mean()
    return model


TRAINERS = {
    "pipeline": pipeline,
    "forest": fitted(lambda: RandomForestClassifier(3)),
    "boosting": fitted(lambda: GradientBoostingClassifier(n_estimators=3)),
    "histogram": lambda table: HistGradientBoostingClassifier(max_iter=3).fit(
        table[FEATURES].astype({"city": "category"}), table.churn
    ),
    "network": fitted(lambda: MLPClassifier(3, max_iter=5)),
    "neighbours": fitted(KNeighborsClassifier),
    "kernel": fitted(SVC),
    "search": fitted(lambda: GridSearchCV(LogisticRegression(), {"C": [1, 2]}, cv=2)),
    "lightgbm": fitted(lambda: lightgbm.LGBMClassifier(n_estimators=3, verbose=-1)),
    "lightgbm booster": lambda table: adapt(TRAINERS["lightgbm"](table).booster_),
    "xgboost": fitted(lambda: xgboost.XGBClassifier(n_estimators=3)),
    "xgboost booster": lambda table: adapt(TRAINERS["xgboost"](table).get_booster()),
    "catboost": fitted(lambda: catboost.CatBoostClassifier(3, verbose=0, allow_writing_files=False)),
    "closure": closure,
    "partial": lambda table: functools.partial(np.dot, b=numbers(table).mean().to_numpy()),
    "method": lambda table: fitted(LogisticRegression)(table).predict_proba,
    "own class": own_class,
}


@pytest.fixture(scope="module")
def models():
    return {name: train(customers()) for name, train in TRAINERS.items()}


@pytest.mark.parametrize("name", TRAINERS)
def test_a_fingerprint_outlasts_use_and_saving_but_not_retraining(models, name, tmp_path):
    model = models[name]
    first = model_fingerprint(model)
    assert first is not None
    X = customers()[list(getattr(model, "feature_names_in_", ["age", "income"]))]
    getattr(model, "predict", model)(X)
    assert model_fingerprint(model) == first
    assert model_fingerprint(pickle.loads(cloudpickle.dumps(model))) == first
    if name not in ("closure", "own class"):
        joblib.dump(model, tmp_path / "model.joblib")
        assert model_fingerprint(joblib.load(tmp_path / "model.joblib")) == first
    assert model_fingerprint(TRAINERS[name](customers(seed=1))) not in (first, None)


def test_another_process_gives_the_same_fingerprints(models):
    code = (
        "import pickle, sys; from sensiflow.models.fingerprint import model_fingerprint;"
        "print(*map(model_fingerprint, pickle.load(sys.stdin.buffer)))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code], input=cloudpickle.dumps(list(models.values()))
    )
    assert dict(zip(models, printed.decode().split(), strict=True)) == {
        name: model_fingerprint(model) for name, model in models.items()
    }


def test_a_function_changes_with_its_code_and_its_globals():
    def function(source, factor):
        scope = {"FACTOR": factor, "__name__": "__main__"}
        exec(f"def helper(X): return {source}\ndef predict(X): return helper(X)", scope)
        return model_fingerprint(scope["predict"])

    assert function("X * FACTOR", 2) == function("X * FACTOR", 2)
    assert len({function("X * FACTOR", 2), function("X * FACTOR", 3), function("X + FACTOR", 2)}) == 3


def test_a_model_with_state_out_of_reach_has_no_fingerprint():
    with socket.socket() as connection:
        assert model_fingerprint(lambda X: connection) is None


def test_a_table_is_told_by_its_values_and_names_and_not_by_its_index():
    def fingerprint(X):
        return data_fingerprint(admit(anything, X, settings=Settings())[1])

    table = customers()
    assert fingerprint(table) == fingerprint(table.set_axis(table.index + 5))
    others = [
        table.replace("Paris", "Rome"),
        table.assign(age=table.age + 1),
        table.add_suffix("!"),
        table[1:],
    ]
    assert len(set(map(fingerprint, [table, *others]))) == 5
