"""What a model returns is read for what it is: in its own order, on its own scale, and while it stays the same."""

import os

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from sensiflow import InputError, measure
from sensiflow.engine.routes import calibration

pytestmark = pytest.mark.quick

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(600, 3)), columns=["a", "b", "c"])
AMOUNTS = 2 * X.a + X.b + RANDOM.normal(size=600)
CLASSES = (AMOUNTS > 0).astype(int)
REGIONS = X.assign(region=RANDOM.choice(["north", "south", "west"], 600))


def truth(X):
    return 2 * X["a"] + X["b"]


def assert_same_figures(one, other, **tolerance):
    columns = one.table.filter(["share", "importance"]).columns
    pd.testing.assert_frame_equal(one.table[columns], other.table[columns], **tolerance)


@pytest.mark.parametrize("fast", [False, "always"])
def test_log_odds_under_the_name_of_probabilities_are_read_as_the_booster_reads_them(fast):
    model = xgboost.XGBClassifier(n_estimators=10, objective="binary:logitraw").fit(X, CLASSES)
    expected = measure(lambda X: expit(model.predict(X, output_margin=True)), X, CLASSES, metric="brier")
    piped = make_pipeline(
        StandardScaler(with_mean=False, with_std=False).set_output(transform="pandas").fit(X), model
    )
    for form in (model, model.get_booster(), piped):
        assert_same_figures(measure(form, X, CLASSES, fast=fast), expected, atol=1e-4)


@pytest.mark.filterwarnings("ignore:Cannot compute class")
def test_margins_from_an_objective_of_the_users_own_are_decision_values():
    def objective(labels, margins):
        return expit(margins) - labels, expit(margins) * expit(-margins)

    model = lightgbm.LGBMClassifier(n_estimators=10, objective=objective, verbose=-1).fit(X, CLASSES)
    result = measure(model, X, CLASSES)
    assert result.settings.metric == "accuracy"
    assert result.scores.score == pytest.approx(((model.predict(X, raw_score=True) > 0) == CLASSES).mean())
    with pytest.raises(InputError, match="needs probabilities"):
        measure(model, X, CLASSES, metric="brier")


@pytest.mark.parametrize("kind", [SVC, LinearSVC])
def test_an_onnx_export_of_a_model_without_probabilities_gives_the_native_figures(kind):
    skl2onnx = pytest.importorskip("skl2onnx")
    rows = X.to_numpy(np.float32)
    model = kind().fit(rows, CLASSES)
    exported = skl2onnx.to_onnx(model, rows[:1])
    assert_same_figures(measure(exported, rows, CLASSES), measure(model, rows, CLASSES), atol=0.01)
    expected = roc_auc_score(CLASSES, model.decision_function(rows))
    assert measure(exported, rows, CLASSES, metric="roc_auc").scores.score == pytest.approx(
        expected, abs=1e-4
    )


def test_probabilities_that_leave_their_range_in_a_few_rows_are_refused():
    many = pd.DataFrame({"a": np.r_[np.linspace(0, 1, 4999), 7]})
    with pytest.raises(InputError, match=r"outside 0 to 1|needs probabilities"):
        measure(lambda X: X["a"], many, many["a"] > 0.5, metric="brier")


BY_GROUP = {
    "joined": lambda X: pd.concat([truth(group) for _, group in X.groupby("region")]),
    "applied": lambda X: X.groupby("region")[["a", "b"]].apply(truth),
    "sorted in place": lambda X: (X.sort_values("region", inplace=True), truth(X).to_frame())[1],
}


@pytest.mark.parametrize("index", [None, pd.date_range("2025-01-01", periods=600, freq="h")])
@pytest.mark.parametrize("form", BY_GROUP)
def test_predictions_follow_their_index(form, index):
    rows = REGIONS if index is None else REGIONS.set_axis(index)
    result = measure(BY_GROUP[form], rows, AMOUNTS.to_numpy())
    assert result.table.at["region", "share"] == 0
    assert_same_figures(result, measure(truth, REGIONS, AMOUNTS))


def test_an_index_that_is_made_from_a_column_of_ids_moves_no_prediction():
    rows = X.assign(id=RANDOM.permutation(600))
    assert_same_figures(
        measure(lambda X: truth(X.set_index("id")), rows, AMOUNTS), measure(truth, rows, AMOUNTS)
    )


def test_predictions_in_another_order_without_an_index_are_refused():
    with pytest.raises(InputError, match="another order than that of the rows"):
        measure(lambda X: BY_GROUP["joined"](X).to_numpy(), REGIONS)


def test_probabilities_follow_their_columns_names():
    labels = np.where(CLASSES, "churn", "stay")
    model = LogisticRegression().fit(X, labels)

    def swapped(X):
        return pd.DataFrame(model.predict_proba(X), columns=model.classes_)[["stay", "churn"]]

    assert_same_figures(measure(swapped, X, labels), measure(model, X, labels))


@pytest.mark.parametrize("labels", [AMOUNTS, CLASSES.map({0: "stay", 1: "churn"})])
def test_labels_that_fit_only_by_their_index_are_refused(labels):
    model = (LinearRegression if labels is AMOUNTS else LogisticRegression)().fit(X, labels)
    shuffled = labels.sample(frac=1, random_state=0)
    for arguments in ({"y": shuffled}, {"y": labels, "train": (X, shuffled)}):
        with pytest.raises(InputError, match=r"index of X in another order.*y\.loc\[X\.index\]"):
            measure(model, X, **arguments)


def test_labels_that_fit_by_position_are_taken_so_whatever_their_index():
    model, relabelled = LinearRegression().fit(X, AMOUNTS), AMOUNTS.set_axis(RANDOM.permutation(600))
    result = measure(model, X, relabelled)
    assert_same_figures(result, measure(model, X, AMOUNTS))
    assert any("paired by position" in note for note in result.notes)


class Client:
    def __init__(self, answer):
        self.answer, self.rows, self.calls = answer, 0, 0

    def __call__(self, X):
        self.rows, self.calls = self.rows + len(X), self.calls + 1
        return self.answer(self, X)


@pytest.mark.parametrize("quota", [10, 700, 1500, 3000, 9000])
def test_a_client_that_gives_zeros_once_its_quota_is_spent_is_refused(quota):
    with pytest.raises(InputError, match="no longer gives the predictions"):
        measure(Client(lambda client, X: truth(X) * (client.rows <= quota)), X)


@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_client_whose_offset_creeps_is_refused(noise, rng):
    with pytest.raises(InputError, match="no longer gives the predictions"):
        measure(Client(lambda client, X: truth(X) + 0.03 * client.calls + rng.normal(0, noise, len(X))), X)


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")
def test_a_quota_that_only_the_workers_copies_spend_is_seen(monkeypatch):
    monkeypatch.setattr(calibration, "_SECONDS_WORTH_PROCESSES", 0)
    parent, calls = os.getpid(), []

    def client(X):
        calls.append(os.getpid())
        return (2 * X["a"] + X["b"]) * (os.getpid() == parent or calls.count(os.getpid()) < 2)

    with pytest.raises(InputError, match="no longer gives the predictions"):
        measure(client, X, workers=2, curves=False)


@pytest.mark.parametrize("seed", range(5))
def test_a_model_that_only_varies_at_random_is_measured(seed):
    rng = np.random.default_rng(seed)
    for model in (
        lambda X: truth(X) + rng.normal(size=len(X)),
        lambda X: truth(X) + rng.normal(0, 0.1),
        lambda X: truth(X) + rng.normal(0, 0.2, len(X)) > 0,
    ):
        assert measure(model, X, curves=False).table.index[0] == "a"
