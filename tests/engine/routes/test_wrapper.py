from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from engine.routes import zoo
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as with_samplers
from imblearn.under_sampling import RandomUnderSampler
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn import calibration, ensemble
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV as Calibrated
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PowerTransformer, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

from sensiflow import measure
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import declared_model
from sensiflow.engine.routes.choice import best_route
from sensiflow.engine.routes.route import Budget, Change, Unsupported

FOREST = ensemble.RandomForestClassifier(4, random_state=0)
TREE = DecisionTreeRegressor(max_depth=4, random_state=0)
LIGHTGBM = LGBMClassifier(n_estimators=8, n_jobs=1, verbose=-1)
XGBOOST = XGBClassifier(n_estimators=5, n_jobs=1)
LOGISTIC = LogisticRegression()
CLASSIFIERS = [("forest", FOREST), ("dropped", "drop"), ("logistic", LOGISTIC), ("lightgbm", LIGHTGBM)]
REGRESSORS = [("tree", TREE), ("ridge", Ridge())]
ENCODER = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), ["town"]), remainder=SimpleImputer()
)
SUBSETS = {"n_estimators": 3, "max_features": 0.7, "random_state": 0}
BAG = ensemble.BaggingClassifier(FOREST, **SUBSETS)

# The model, its table, its target and its route.
MODELS = {
    "sigmoid": (Calibrated(LIGHTGBM, cv=3), "categories", "two", "calibrated + trees"),
    "isotonic": (Calibrated(FOREST, method="isotonic", cv=2), "nan", "three", "calibrated + trees"),
    "temperature": (Calibrated(FOREST, method="temperature", cv=2), "plain", "two", "calibrated + trees"),
    "one fit": (Calibrated(LinearSVC(), ensemble=False), "plain", "three", "calibrated + linear"),
    "calibrated float32": (Calibrated(XGBOOST, cv=2), "nan", "two", "calibrated + trees"),
    "fixed": (FixedThresholdClassifier(FOREST, threshold=0.25), "nan", "two", "threshold + trees"),
    "fixed for the first class": (
        FixedThresholdClassifier(LOGISTIC, threshold=1.0, pos_label=0, response_method="decision_function"),
        "plain", "two", "threshold + linear",
    ),
    "tuned": (TunedThresholdClassifierCV(LIGHTGBM, scoring="f1", cv=2), "nan", "two", "threshold + trees"),
    "log target": (
        TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=lambda y: np.exp(y)),
        "plain", "positive", "transformed target + linear",
    ),
    "power targets": (
        TransformedTargetRegressor(TREE, transformer=PowerTransformer()),
        "nan", "values", "transformed target + trees",
    ),
    "soft": (
        ensemble.VotingClassifier(CLASSIFIERS, voting="soft", weights=[2, 9, 1, 0.5]),
        "plain", "three", "voting + (trees, linear)",
    ),
    "hard": (
        ensemble.VotingClassifier(CLASSIFIERS, weights=[2, 9, 1, 1]), "plain", "three", "voting + (trees, linear)",
    ),
    "mean": (ensemble.VotingRegressor(REGRESSORS, weights=[1, 3]), "plain", "value", "voting + (trees, linear)"),
    "a member without a route": (
        ensemble.VotingClassifier([("bayes", GaussianNB()), ("forest", FOREST)], voting="soft"),
        "plain", "two", "voting + (black box, trees)",
    ),
    "stack": (ensemble.StackingClassifier(CLASSIFIERS, cv=2), "plain", "two", "stacking + (trees, linear)"),
    "stack of classes": (
        ensemble.StackingClassifier(CLASSIFIERS, FOREST, cv=2, stack_method="predict"),
        "plain", "three", "stacking + (trees, linear)",
    ),
    "stack with a threshold": (
        ensemble.StackingClassifier(CLASSIFIERS, FixedThresholdClassifier(LOGISTIC, threshold=0.8), cv=2),
        "plain", "two", "stacking + (trees, linear)",
    ),
    "passthrough": (
        ensemble.StackingRegressor(REGRESSORS, cv=2, passthrough=True), "plain", "value", "stacking + (trees, linear)",
    ),
    "bag": (BAG, "nan", "three", "bagging + trees"),
    "bag of trees": (ensemble.BaggingRegressor(bootstrap_features=True, **SUBSETS), "nan", "value", "trees"),
    "bag of few rows": (ensemble.BaggingClassifier(max_samples=3, **SUBSETS), "plain", "three", "trees"),
    "bag of votes": (ensemble.BaggingClassifier(RidgeClassifier(), **SUBSETS), "plain", "two", "bagging + linear"),
    "bag with repeated columns": (
        ensemble.BaggingRegressor(Ridge(), bootstrap_features=True, **SUBSETS), "plain", "value", "bagging + linear",
    ),
    "against rest": (OneVsRestClassifier(FOREST), "nan", "three", "one-vs-rest + trees"),
    "margins against rest": (OneVsRestClassifier(LinearSVC()), "plain", "three", "one-vs-rest + linear"),
    "outputs": (MultiOutputRegressor(XGBRegressor(n_estimators=4, n_jobs=1)), "nan", "values", "multi-output + trees"),
    "samplers": (
        with_samplers(ENCODER, SMOTE(random_state=0), StandardScaler(), RandomUnderSampler(random_state=0), LOGISTIC),
        "text", "three", "pipeline + linear",
    ),
    "nested": (
        make_pipeline(ENCODER, FixedThresholdClassifier(Calibrated(BAG, cv=2), threshold=0.7)),
        "text", "two", "pipeline + threshold + calibrated + bagging + trees",
    ),
    "pipelines inside": (
        ensemble.VotingRegressor([
            ("plain", make_pipeline(ENCODER, GridSearchCV(Ridge(), {"alpha": [1, 9]}, cv=2))),
            ("mixed", make_pipeline(clone(ENCODER), PCA(3), Ridge())),
        ]),
        "text", "value", "voting + (pipeline + linear, pipeline + black box)",
    ),
}  # fmt: skip


@cache
def case(name):
    model, kind, target, _ = MODELS[name]
    if name == "temperature" and not hasattr(calibration, "_TemperatureScaling"):
        pytest.skip("this scikit-learn has no temperature scaling")
    return zoo.fitted(clone(model), kind, target)


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=4)
@given(data=st.data())
def test_wrappers_give_the_black_boxs_numbers(name, data):
    model, X, y = case(name)
    options = data.draw(zoo.settings(hasattr(model, "classes_")))
    digits = 1e-5 if "XGB" in repr(model) else 1e-7
    zoo.assert_same(model, X, y, MODELS[name][3], digits, **options)


@pytest.mark.parametrize("name", [name for name in MODELS if MODELS[name][2] in ("two", "three")])
def test_a_metric_of_classes_gets_the_wrappers_own_classes(name):
    zoo.assert_same(*case(name), MODELS[name][3], metric="accuracy", curves=False)


@pytest.mark.parametrize("name", ["isotonic", "sigmoid", "soft", "bag"])
def test_cells_that_tie_in_the_wrapper_tie_in_a_ranking(name):
    model, X, y = zoo.fitted(clone(MODELS[name][0]), MODELS[name][1], "two")
    zoo.assert_same(model, X, y, MODELS[name][3], metric="roc_auc", curves=False)


@pytest.mark.parametrize(
    ("model", "route"),
    [
        (MultiOutputClassifier(FOREST), "multi-output + trees"),
        (OneVsRestClassifier(LOGISTIC), "one-vs-rest + linear"),
        (OneVsRestClassifier(LinearSVC()), "one-vs-rest + linear"),
        (MLPClassifier(6, max_iter=30, learning_rate_init=0.02, random_state=0), "mlp"),
    ],
)
@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_several_labels_for_a_row_take_the_route(model, route):
    X, labels = zoo.table("plain")
    y = np.column_stack([labels["two"], labels["three"] == 1, X["noise"] > 0]).astype(int)
    zoo.assert_same(clone(model).fit(X, y), X, y, route)


@pytest.mark.parametrize(
    ("output", "route"), [("decision_function", "bagging + linear"), ("predict_log_proba", "black box")]
)
def test_the_chosen_method_is_computed_or_left_to_the_black_box(output, route):
    model, X, y = zoo.fitted(ensemble.BaggingClassifier(LOGISTIC, **SUBSETS), "plain", "three")
    zoo.assert_same(model, X, y, route, output=output)


def test_frozen_models_and_named_classes_take_the_route():
    X, labels = zoo.table("plain")
    y = np.array(["stays", "leaves"])[labels["two"]]
    frozen = FrozenEstimator(clone(FOREST).fit(X[:100], y[:100]))
    for model, route in [
        (Calibrated(frozen), "calibrated + trees"),
        (FixedThresholdClassifier(frozen, threshold=0.75, pos_label="leaves"), "threshold + trees"),
        (ensemble.VotingClassifier(CLASSIFIERS), "voting + (trees, linear)"),
    ]:
        zoo.assert_same(model.fit(X[100:], y[100:]), X, y, route, metric="accuracy")


def test_a_score_on_the_threshold_falls_on_the_models_side():
    tree, X, y = zoo.fitted(DecisionTreeClassifier(min_samples_leaf=21, random_state=0), "plain", "two")
    for threshold in np.unique(tree.predict_proba(X)[:, 1])[1:]:
        model = FixedThresholdClassifier(FrozenEstimator(tree), threshold=threshold).fit(X, y)
        zoo.assert_same(model, X, y, "threshold + trees", metric="accuracy", curves=False)


@pytest.mark.parametrize("name", ["bag with repeated columns", "passthrough", "log target"])
def test_a_sparse_table_takes_the_route(name):
    X, labels = zoo.table("plain")
    X, y = sparse.csr_matrix(X.to_numpy()), labels["positive"]
    for perturbation in ("permute", "uniform"):
        zoo.assert_same(clone(MODELS[name][0]).fit(X, y), X, y, MODELS[name][3], perturbation=perturbation)


def test_a_wrapper_whose_members_have_no_route_goes_to_the_black_box():
    result = zoo.assert_same(*zoo.fitted(Calibrated(GaussianNB()), "plain", "two"), "black box")
    assert result.plan.reason == "there is no fast route for GaussianNB"


def test_an_inverse_that_reads_the_other_rows_goes_to_the_black_box():
    model = TransformedTargetRegressor(
        Ridge(), func=lambda y: y, inverse_func=lambda y: y - y.mean(), check_inverse=False
    )
    assert measure(*zoo.fitted(model, "plain", "value"), fast="always").plan.route == "black box"


def test_a_final_model_gets_batches_that_fit_the_budget():
    wide = MLPRegressor(hidden_layer_sizes=20_000, max_iter=1, random_state=0)
    model, X, _ = zoo.fitted(ensemble.StackingRegressor(REGRESSORS, wide, cv=2), "plain", "value")
    budget = Budget(1, 4 * 10**9, 1, always=True)
    route = best_route(declared_model(model), Table(X, X.columns), budget)
    assert route.name == "stacking + (trees, linear)"
    assert route.batch_rows * 20_000 * 8 < budget.room / 2
    with pytest.raises(Unsupported, match="final model's work"):
        best_route(declared_model(model), Table(X, X.columns), replace(budget, room=50_000_000))


def test_a_tight_budget_gives_the_same_answers_in_pieces_or_is_refused():
    model, X, _ = zoo.fitted(clone(MODELS["mean"][0]).set_params(tree=Ridge(50)), "plain", "value")
    opened = declared_model(model), Table(X, X.columns)
    rows, budget = np.arange(len(X)), Budget(1, 10**9, 1, always=True)
    picks = np.random.default_rng(0).integers(len(X), size=(7, len(X)))
    changes = [Change((column,), picks) for column in range(3)]
    roomy, tight = best_route(*opened, budget), best_route(*opened, replace(budget, room=500_000))
    assert tight.call_cells < picks.size
    np.testing.assert_allclose(tight.predict(rows, changes).outputs, roomy.predict(rows, changes).outputs)
    with pytest.raises(Unsupported, match="members' predictions do not fit"):
        best_route(*opened, replace(budget, room=150_000))
