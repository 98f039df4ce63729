from dataclasses import replace

import numpy as np
import pytest
from drift.customers import labelled, run, trained
from made_results import USUAL, made
from sklearn.dummy import DummyRegressor

from sensiflow import InputError
from sensiflow.drift.gate import judge
from sensiflow.result_parts import Finding

pytestmark = pytest.mark.quick

TRAIN, TODAY = labelled(0), labelled(2)
MODEL = trained(*TRAIN)
LEAK = (Finding("leakage", ("income",), "'income' may leak the target."),)


@pytest.fixture(scope="module")
def stored():
    return run(*labelled(1), MODEL)


def gate(stored, candidate, X=TODAY[0], y=TODAY[1]):
    return judge(stored, run(X, y, candidate), run(X[MODEL.feature_names_in_], y, MODEL))


def test_a_harmless_retrain_passes(stored):
    verdict = gate(stored, trained(*labelled(3)))
    assert verdict.passed and "same_rows" in verdict.table
    assert verdict.reasons == verdict.features == verdict.notes == ()


@pytest.mark.parametrize("y", [TODAY[1], None], ids=["labels", "none"])
def test_a_feature_scrambled_in_training_is_stopped_and_named(stored, y):
    X, target = TRAIN
    verdict = gate(stored, trained(X.assign(age=X["age"].to_numpy()[::-1]), target), y=y)
    assert not verdict.passed and verdict.features == ("age",)
    assert any("There were no labels" in note for note in verdict.notes) == (y is None)


@pytest.mark.parametrize("y", [TODAY[1], None], ids=["labels", "none"])
def test_a_leaking_new_column_is_stopped_and_named_alone(stored, y):
    (X, target), noise = TRAIN, np.random.default_rng(9).normal(size=1000)
    verdict = gate(
        stored, trained(X.assign(paid=target + noise), target), TODAY[0].assign(paid=TODAY[1] + noise), y
    )
    assert not verdict.passed and verdict.features == ("paid",)
    assert ("may leak" in verdict.reasons[0]) == (y is not None)


def test_an_importance_that_collapses_under_a_steady_share_is_stopped():
    baseline, candidate = made(labels=True), made(labels=True, model="model-2")
    candidate.table.loc["age", "importance"] = 0.0001
    verdict = judge(baseline, candidate, baseline)
    assert not verdict.passed and verdict.features == ("age",)


def test_an_importance_that_was_only_noise_may_collapse():
    baseline, candidate = made(labels=True), made(labels=True, model="model-2")
    baseline.table.loc["age", "importance_se"] = baseline.table.at["age", "importance"] / 2
    candidate.table.loc["age", "importance"] = 0.0
    assert judge(baseline, candidate, baseline).passed


def test_only_new_leakage_stops():
    clean, candidate = made(labels=True), replace(made(labels=True, model="model-2"), findings=LEAK)
    assert judge(clean, candidate, clean).reasons == (LEAK[0].message,)
    known = replace(clean, findings=LEAK)
    assert judge(known, candidate, known).passed


def test_leakage_is_not_new_because_the_labels_are():
    lopsided = USUAL | {"income": 900}
    assert judge(made(lopsided), replace(made(lopsided, labels=True, model="2"), findings=LEAK)).passed


def test_what_the_data_did_is_told_and_not_held_against_the_model(stored):
    verdict = gate(stored, trained(*labelled(3)), TODAY[0].assign(age=40.0))
    assert verdict.passed
    assert any(
        "The data has changed" in note and "'age' now holds one value" in note for note in verdict.notes
    )
    table = verdict.table
    assert table.at["age", "data_change"] < -25 and table.at["age", "model_change"] == 0
    assert (table["data_change"] + table["model_change"]).tolist() == pytest.approx(table["change"].tolist())


@pytest.mark.parametrize("at_hand", ["nothing", "the candidate"])
def test_without_the_baseline_model_its_stored_run_serves(at_hand):
    spoiled = made(USUAL | {"income": 0.5}, model="model-2", data="data-2")
    verdict = judge(made(), spoiled, spoiled if at_hand == "the candidate" else None)
    assert verdict.features == ("income",) and "same_rows" not in verdict.table
    assert "stored run" in verdict.notes[0]
    assert "model_change" not in verdict.table


def test_a_model_that_always_predicts_the_same_is_stopped(stored):
    verdict = gate(stored, DummyRegressor().fit(*TRAIN))
    assert not verdict.passed
    assert verdict.reasons[0].startswith("No feature moves")


def test_other_settings_are_refused():
    with pytest.raises(InputError, match="metric was"):
        judge(made(), made(metric="accuracy"))
