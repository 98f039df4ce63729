import json
import os
import subprocess
import sys

import numpy as np
import pytest
from engine.routes import zoo
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge

from sensiflow import InputError, measure
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import declared_model
from sensiflow.engine.routes import choice, linear
from sensiflow.engine.routes.route import Budget, Change, Unsupported


class Capped(RandomForestRegressor):
    def predict(self, X):
        return np.minimum(super().predict(X), 1)


def test_a_subclass_with_its_own_predict_goes_to_the_black_box():
    result = zoo.assert_same(*zoo.fitted(Capped(3), "plain", "value"), "black box")
    assert result.plan.reason == "there is no fast route for Capped"


def test_a_patched_method_goes_to_the_black_box():
    model, X, y = zoo.fitted(Ridge(), "plain", "value")
    model.predict = lambda X: Ridge.predict(model, X)
    assert measure(model, X, y, fast="always").plan.route == "black box"


@pytest.mark.parametrize("claim", [lambda moves: moves * 1.0001, lambda moves: moves * 0])
def test_the_check_catches_a_route_that_is_wrong_for_one_feature(monkeypatch, claim):
    right = linear.LinearRoute.predict

    def wrong(route, rows, changes):
        answer, before = right(route, rows, changes), route.baseline[:, np.newaxis, rows]
        for outputs, change in zip(answer.outputs, changes, strict=True):
            if change.columns == (2,):
                outputs[:] = before + claim(outputs - before)
        return answer

    monkeypatch.setattr(linear.LinearRoute, "predict", wrong)
    result = zoo.assert_same(*zoo.fitted(Ridge(), "plain", "value"), "black box")
    assert result.plan.reason == "the route 'linear' did not match the model's own predictions"


def test_a_route_that_cannot_read_a_model_leaves_it_to_the_black_box(monkeypatch):
    monkeypatch.setattr(choice, "ROUTES", [lambda model, table, budget: model.estimator.renamed_])
    result = zoo.assert_same(*zoo.fitted(Ridge(), "plain", "value"), "black box")
    assert "AttributeError" in result.plan.reason


def checked(model, **options):
    model, X, _ = zoo.fitted(model, "plain", "value", **options)

    def probe(rows, features):
        return [Change(columns, rows[np.newaxis, ::-1]) for columns in features]

    budget = Budget(1, 10**9, 1, always=True)
    return model, X, choice.fast_route(declared_model(model), Table(X, X.columns), budget, [(0,)], probe)


def test_values_that_a_checked_route_cannot_read_go_to_the_model():
    rows = np.arange(20)
    change = Change((2,), np.zeros((1, 20), np.intp), (np.array([np.inf]),))
    with pytest.raises(InputError, match="model failed"):
        checked(Ridge())[2].predict(rows, [change])
    change = Change((2,), change.picks, (np.array([-0.5]),))
    model, X, route = checked(
        LGBMRegressor(
            n_estimators=5, n_jobs=1, verbose=-1, cat_smooth=0, min_data_per_group=5, min_child_samples=5
        ),
        categorical_feature=["count"],
    )
    with pytest.raises(Unsupported):
        route._route.predict(rows, [change])
    found = route.predict(rows, [change]).outputs.ravel()
    np.testing.assert_allclose(found, model.predict(X[:20].assign(count=-0.5)))


JOBS = """
import json, sys
import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sensiflow import measure

X = np.random.default_rng(0).normal(size=(5000, 30))
model = RandomForestRegressor(40, max_depth=2).fit(X[:50], X[:50, 0])
for rows in map(int, sys.argv[1:]):
    plan = measure(model, X[:rows], repeats=10, curves=False).plan
    print(json.dumps([plan.route, plan.reason, "numba" in sys.modules]))
"""


def test_only_a_job_that_is_worth_it_waits_for_numba(tmp_path):
    def jobs(*rows):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        printed = subprocess.check_output([sys.executable, "-c", JOBS, *map(str, rows)], env=environment)
        return [json.loads(line) for line in printed.splitlines()]

    small, middling, large = jobs(20, 700, 5000)
    assert (small[0], small[2]) == ("black box", False)
    assert middling[:2] == ["black box", "the job is too small to wait for the tree route to compile"]
    assert large[0] == "trees"
    assert jobs(700)[0][0] == "trees"


def test_the_kernels_load_where_no_folder_can_hold_their_cache():
    nowhere = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    code = """
from sensiflow.engine import jit
from sensiflow.engine.routes.trees import kernels
print(kernels.perturb.stats.cache_path, jit.is_ready(kernels.perturb))
"""
    assert subprocess.check_output([sys.executable, "-c", code], env=nowhere).split() == [b"None", b"False"]
