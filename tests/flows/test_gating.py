import pytest
from flows.harness import FEATURES, QUICK, customers, saved, trained
from monitoring.webhook import listening

from sensiflow import History, InputError
from sensiflow.engine import steps
from sensiflow.flows import audit, gate
from sensiflow.monitoring.monitor import Monitor

pytestmark = pytest.mark.usefixtures("prefect")
OLD, SOUND, SPOILED = trained(), trained(101), trained(102, scrambled="fee")
TODAY = customers(seed=1)
CHURN = {"name": "churn", "target": "left", **QUICK}


@pytest.fixture
def file(prefect, tmp_path):
    """Of the baseline model, which is run 1."""
    path = saved(tmp_path / "model.joblib", OLD)
    audit(path, customers(), **CHURN)
    return path


def baseline_id():
    return Monitor(History(), "churn").baseline().run.run_id


def test_a_sound_retrain_passes_and_the_broken_data_is_not_held_against_it(file):
    done = gate(SOUND, TODAY.assign(calls=0.0), **CHURN)

    assert done.accepted and done
    assert baseline_id() == done.run_id
    calls = done.drift.table.loc["calls"]
    assert (calls["data_change"], calls["model_change"]) == (-calls["before"], 0)


def test_a_spoiled_retrain_is_stopped_until_a_person_overrules(file):
    with listening() as hook:
        stopped = gate(SPOILED, TODAY, version="2", alert=hook.url, **CHURN)
    assert not stopped and stopped.drift.features == ("fee",)
    assert (baseline_id(), hook.titles) == (
        1,
        ["churn: the gate stopped version 2, whose loss is 40% higher"],
    )

    overruled = gate(SPOILED, TODAY, accept=True, **CHURN)
    assert baseline_id() == overruled.run_id
    assert "by hand" in overruled.run.message and "'fee'" in overruled.run.message


def test_an_overwritten_file_is_not_taken_for_the_baseline_model(file):
    done = gate(saved(file, SPOILED), TODAY, **CHURN)

    assert not done.accepted
    assert "has been overwritten" in done.drift.notes[0] and "stored run" in " ".join(done.drift.notes)
    assert "model_change" not in done.drift.table


def test_a_baseline_model_that_cannot_read_the_rows_leaves_its_stored_run(file):
    fewer = type(OLD)().fit(TODAY[FEATURES[:3]], TODAY["left"])
    done = gate(fewer, customers(seed=2).drop(columns="noise"), **CHURN)

    assert done.accepted
    assert "'noise'" in done.drift.notes[0]


def test_a_baseline_model_that_is_handed_over_must_be_the_right_one():
    audit(OLD, customers(), **CHURN)

    with pytest.raises(InputError, match="not the one of run 1"):
        gate(SOUND, TODAY, baseline_model=SPOILED, **CHURN)
    assert "audited in memory" in gate(SPOILED, TODAY, **CHURN).drift.notes[0]
    assert "model_change" in gate(SOUND, TODAY, baseline_model=OLD, **CHURN).drift.table


def test_both_models_meet_the_same_rows_even_without_labels(file, monkeypatch):
    drawn, real = [], steps.tally
    monkeypatch.setattr(
        steps,
        "tally",
        lambda job, *rest, **more: drawn.append(job.sample.drawn.rows.tolist()) or real(job, *rest, **more),
    )

    gate(SPOILED, TODAY[FEATURES], name="churn", rows=200, **QUICK)

    assert len(drawn[0]) == 200 and drawn[0] == drawn[1]


def test_a_monitor_without_a_baseline_waves_no_model_through():
    with pytest.raises(InputError, match="no baseline for 'churn'"):
        gate(SOUND, TODAY, **CHURN)
    assert History().monitors() == []
    assert gate(SOUND, TODAY, accept=True, **CHURN).run_id == baseline_id()


def test_a_model_that_cannot_be_judged_has_not_passed(file):
    assert not gate(SOUND, TODAY, metric="accuracy", **CHURN).accepted
    assert baseline_id() == 1
