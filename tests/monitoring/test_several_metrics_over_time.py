import numpy as np
import pytest
from made_results import assert_same
from monitoring.lenders import Lender, Scorecard

from sensiflow import History


def agreement(truth, predicted):
    return np.mean(truth == predicted)


@pytest.fixture
def lender(tmp_path):
    return Lender(tmp_path / "history.db")


@pytest.mark.parametrize("labels", [True, False])
def test_every_metric_and_repeat_comes_back_from_the_history(lender, labels):
    done = lender.audit(0, metric={"auc": "roc_auc", "f1": "f1", "own": agreement}, labels=labels)
    loaded = History(lender.db).load(done.run_id)
    assert list(loaded.metrics) == ["auc", "f1", "own"]
    assert (loaded.importances is not None) == labels
    assert_same(loaded, done.result)


def test_the_monitor_goes_by_the_first_metric(lender):
    lender.audit(0, metric="roc_auc")
    assert lender.audit(1, metric={"auc": "roc_auc", "f1": "f1"}).run.verdict == "ok"
    assert lender.audit(2, metric=["f1", "roc_auc"]).run.verdict == "incomparable"


@pytest.mark.parametrize("first", ["brier", "roc_auc"])
def test_the_gate_takes_the_baselines_metrics_that_have_names_unless_told_otherwise(lender, first):
    lender.audit(0, metric={"main": first, "own": agreement, "missed": "recall"}, pos_label=0)

    def gate(model, **options):
        return lender.gate(model, Scorecard(), promote=False, **options)

    done, alone = gate(Scorecard({"age": 0.62})), gate(Scorecard({"age": 0.62}), metric=first)
    taken = {name: each.metric for name, each in done.result.by_metric.items()}
    assert taken == {"main": first, "missed": "recall(pos_label=0)"}
    assert list(alone.result.metrics) == [first]
    assert done.accepted and done.drift.comparison.loss_change == alone.drift.comparison.loss_change
    assert not gate(Scorecard({"income": 0})).accepted


def squared(truth, y_prob):
    return np.mean(np.square(truth - y_prob))


@pytest.mark.parametrize(
    ("function", "ours", "tolerance"), [(agreement, "accuracy", 1e-6), (squared, "brier", 0.4)]
)
def test_the_gate_pairs_two_models_by_a_function_as_by_the_built_in_metric(
    tmp_path, function, ours, tolerance
):
    def change(name, metric):
        lender = Lender(tmp_path / name)
        lender.audit(0, metric=metric)
        return lender.gate(Scorecard({"age": 0.4}), Scorecard(), metric=metric).drift.comparison.loss_change

    called, built_in = change("called.db", function), change("ours.db", ours)
    assert called.value == pytest.approx(built_in.value)
    assert called.error == pytest.approx(built_in.error, rel=tolerance)
