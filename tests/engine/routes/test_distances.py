from functools import cache

import numpy as np
import pytest
from engine.routes import zoo
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from threadpoolctl import threadpool_limits

from sensiflow import InputError, measure
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import declared_model
from sensiflow.engine.routes.blackbox import black_box
from sensiflow.engine.routes.choice import best_route
from sensiflow.engine.routes.route import Budget, Change, Unsupported

BUDGET = Budget(1, 10**9, 1, always=True)
MODELS = {
    "neighbours": (KNeighborsClassifier(), "three"),
    "neighbours, brute": (KNeighborsClassifier(4, algorithm="brute"), "two"),
    "neighbours, weighted": (KNeighborsClassifier(40, weights="distance", algorithm="ball_tree"), "three"),
    "neighbours, one": (KNeighborsRegressor(1), "value"),
    "neighbours, manhattan": (KNeighborsRegressor(p=1, weights="distance", algorithm="brute"), "values"),
    "svm": (SVC(), "two"),
    "svm, votes": (SVC(), "three"),
    "svm, broken ties": (NuSVC(kernel="poly", coef0=1, break_ties=True), "three"),
    "svm, probabilities": (SVC(probability=True, random_state=0), "two"),
    "svm, coupled probabilities": (SVC(kernel="sigmoid", probability=True, random_state=0), "three"),
    "svm, values": (SVR(), "value"),
    "svm, linear": (NuSVR(kernel="linear"), "value"),
}


@cache
def case(name):
    return zoo.fitted(clone(MODELS[name][0]), "plain", MODELS[name][1])


def route_of(name):
    return name.partition(",")[0]


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=4)
@given(data=st.data())
def test_distances_give_the_black_boxs_numbers(name, data):
    model, X, y = case(name)
    zoo.assert_same(model, X, y, route_of(name), **data.draw(zoo.settings(hasattr(model, "classes_"))))


@pytest.mark.parametrize("name", [name for name in MODELS if MODELS[name][1] in ("two", "three")])
def test_a_metric_of_classes_gets_the_models_own_classes(name):
    zoo.assert_same(*case(name), route_of(name), metric="accuracy", curves=False)


@pytest.mark.parametrize("name", ["neighbours", "neighbours, brute", "svm, votes", "svm, values"])
@pytest.mark.parametrize("form", [sparse.csr_matrix, np.float32])
def test_sparse_and_float32_tables_take_the_route(name, form):
    (X, labels), (new, _) = zoo.table("plain"), zoo.table("plain", seed=1)
    y = labels[MODELS[name][1]]
    model = clone(MODELS[name][0]).fit(form(X.to_numpy()), y)
    for perturbation in ("permute", "uniform"):
        zoo.assert_same(
            model, form(new.to_numpy()), y, route_of(name), perturbation=perturbation, groups={"g": [1, 2]}
        )


@settings(max_examples=40)
@given(
    seed=st.integers(0, 999),
    levels=st.integers(4, 12),
    points=st.sampled_from([7, 33, 150]),
    model=st.builds(
        KNeighborsClassifier,
        n_neighbors=st.integers(1, 7),
        p=st.sampled_from([1, 2]),
        weights=st.sampled_from(["uniform", "distance"]),
        algorithm=st.sampled_from(["kd_tree", "ball_tree", "brute"]),
    ),
)
def test_points_on_a_grid_tie_as_in_the_black_box_or_the_route_steps_aside(seed, levels, points, model):
    rng = np.random.default_rng(seed)
    known, X = (rng.integers(levels, size=(rows, 3)) / 4 for rows in (points, 60))
    opened = declared_model(model.fit(known, np.arange(points) % 3)), Table(X, list("abc")), BUDGET
    rows, picks = np.arange(len(X)), rng.integers(len(X), size=(4, len(X)))
    changes = [Change(columns, picks) for columns in [(0,), (2,), (0, 1)]]
    try:
        route = best_route(*opened)
    except Unsupported as refusal:
        route = refusal
    if isinstance(route, Unsupported):
        assert "tie" in str(route)
        return
    assert route.name == "neighbours"
    found, expected = (each.predict(rows, changes).outputs for each in (route, black_box(*opened)))
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_table_with_some_ties_keeps_the_route():
    (X, labels), (new, y) = zoo.table("plain"), zoo.table("plain", seed=1)
    X, new = (each[["a", "b", "count"]].round(1) for each in (X, new))
    model = KNeighborsClassifier(3).fit(X, labels["three"])
    distances = model.kneighbors(new, 4)[0]
    assert np.isclose(distances[:, 2], distances[:, 3]).sum() > 10
    zoo.assert_same(model, new, y["three"], "neighbours")


def test_ties_fall_the_same_way_however_many_threads_the_model_may_run():
    rng = np.random.default_rng(0)
    known, X = (rng.integers(6, size=(rows, 16)).astype(float) for rows in (1500, 150))
    model = KNeighborsClassifier().fit(known, np.arange(len(known)) % 2)
    tables = []
    for threads in (1, 2):
        with threadpool_limits(threads, "openmp"):
            tables.append(zoo.assert_same(model, X, None, "neighbours", workers=1, curves=False).table)
    np.testing.assert_array_equal(*(table["sensitivity"] for table in tables))


def test_weighted_neighbours_step_aside_on_their_own_points():
    X, labels = zoo.table("plain")
    result = zoo.assert_same(case("neighbours, weighted")[0], X, labels["three"], "black box")
    assert result.plan.reason == "most rows' neighbours hang on a tie"


@pytest.mark.parametrize("gamma", [0.3, 40])
def test_cells_rank_as_in_the_svm_where_they_tie_or_lie_far_from_every_vector(gamma):
    (X, labels), (new, y) = zoo.table("plain"), zoo.table("plain", seed=1)
    columns = ["count", "flag"] if gamma < 1 else ["a", "b", "count"]
    model = SVC(gamma=gamma).fit(X[columns], labels["two"])
    zoo.assert_same(model, new[columns], y["two"], "svm", 1e-5, metric="roc_auc")


def test_a_vote_that_is_level_goes_as_in_the_svm():
    model = SVC().fit([[-1.0, 0.3], [1.0, 0.3]], [0, 1])
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(-1, 2, 90), rng.normal(size=90)])
    zoo.assert_same(model, X, (X[:, 0] > 0).astype(int), "svm", metric="accuracy", curves=False)


@pytest.mark.parametrize("method", ["score_samples", "decision_function"])
def test_a_one_class_svms_scores_take_the_route(method):
    X, _ = zoo.table("plain")
    model = OneClassSVM().fit(X)
    zoo.assert_same(model, X, None, "svm", output=method)
    zoo.assert_same(getattr(model, method), X, None, "svm")


def test_distances_take_their_route_inside_pipelines_and_wrappers():
    encoder = make_column_transformer((OneHotEncoder(), ["town"]), remainder=SimpleImputer())
    members = [("near", KNeighborsClassifier()), ("svm", CalibratedClassifierCV(SVC(), cv=2))]
    model = make_pipeline(encoder, VotingClassifier(members, voting="soft"))
    zoo.assert_same(*zoo.fitted(model, "text", "three"), "pipeline + voting + (neighbours, calibrated + svm)")


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsRegressor(metric="cosine"),
        KNeighborsRegressor(weights=np.exp),
        SVR(kernel=np.inner),
    ],
)
def test_another_metric_or_kernel_goes_to_the_black_box(model):
    zoo.assert_same(*zoo.fitted(model, "plain", "value"), "black box", curves=False)


@pytest.mark.parametrize("name", ["neighbours", "svm"])
def test_a_missing_value_is_refused_as_the_model_refuses_it(name):
    model, X, y = case(name)
    with pytest.raises(InputError, match="model failed"):
        measure(model, X.assign(noise=X["noise"].mask(X.index == 101)), y, fast="always")


def test_a_tight_budget_gives_the_same_answers_in_blocks_or_is_refused():
    model, X, _ = case("svm, values")
    opened, rows = (declared_model(model), Table(X, X.columns)), np.arange(0, len(X), 2)
    changes = [Change((1,), np.random.default_rng(0).integers(len(X), size=(3, len(rows))))]
    roomy, tight = best_route(*opened, BUDGET), best_route(*opened, Budget(1, 300_000, 1, always=True))
    assert tight.batch_rows < len(rows) / 4
    np.testing.assert_allclose(tight.predict(rows, changes).outputs, roomy.predict(rows, changes).outputs)
    with pytest.raises(Unsupported, match="memory budget"):
        best_route(*opened, Budget(1, 50_000, 1, always=True))
