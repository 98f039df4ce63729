from dataclasses import replace

import pytest
from made_results import full, made

from sensiflow import InputError
from sensiflow.drift.check import Check
from sensiflow.monitoring import baselines
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.status import status
from sensiflow.store.runs import Origin

pytestmark = pytest.mark.quick

ACCEPTED = Check("accepted")
STOPPED = Check("stopped", ("'income' collapsed.",), ("income",))


def test_the_baseline_tells_later_runs_what_to_refine_and_where_its_model_is(monitor):
    assert monitor.baseline() is None
    monitor.record(full(), Origin(model_source="/models/churn.joblib"))
    baseline = monitor.baseline()
    assert baseline.refined == ("income", "age", "tenure", "region")
    assert baseline.groups == {"plan": ["tier", "7"]}
    assert (baseline.run.model_source, baseline.run.model_fingerprint) == ("/models/churn.joblib", "model-1")


def test_a_run_that_was_recorded_unchecked_can_be_the_first_baseline(history, audit):
    run_id = history.record("churn", made())
    assert audit(0, stuck=["income"]).baseline_run_id == run_id


def test_pinning_a_drifted_run_ends_its_episode_and_first_goes_back(audit, monitor, history, told):
    audit(0)
    monitor.set_baseline(audit(1, stuck=["income"]).run_id)
    assert told() == ["drift.started", "drift.ended"]
    assert audit(2, stuck=["income", "age"]).drifted_features == ["age"]
    assert history.episodes("churn")["features"].tolist() == [["income"], ["age"]]
    monitor.set_baseline("first")
    assert audit(3).verdict == "ok"


def test_accepting_a_model_moves_the_baseline(audit, monitor):
    audit(0)
    accepted = monitor.record_gate(made(model="model-2"), ACCEPTED).run
    assert audit(1, model="model-2").baseline_run_id == accepted.run_id


def test_a_stopped_model_alerts_once_and_is_neither_baseline_nor_ordinary(audit, monitor, history, told):
    first = monitor.record(made()).run
    for _ in range(2):
        stopped = monitor.record_gate(made(model="bad"), STOPPED, Origin(key="event", version="8")).run
    assert [alert.title for alert in monitor.alerts()] == ["churn: the gate stopped version 8"]
    with pytest.raises(InputError, match="the gate stopped it"):
        monitor.set_baseline(stopped.run_id)
    drifted, last = monitor.record(made(stuck=["age"])).run, monitor.record(made()).run
    assert (drifted.verdict, last.baseline_run_id) == ("drifted", first.run_id)
    with history.database.reading() as connection:
        assert baselines.ordinary_audits(connection, 1) == [first, last]


def test_a_configuration_that_is_read_again_does_not_undo_the_gate(audit, monitor):
    audit(0)
    pinned = audit(1).run_id
    monitor.declare_baseline(pinned)
    assert monitor.baseline().run.run_id == pinned
    accepted = monitor.record_gate(made(model="model-2"), ACCEPTED).run
    monitor.declare_baseline(pinned)
    assert monitor.baseline().run.run_id == accepted.run_id


def test_a_baseline_that_cannot_serve_is_refused(audit, monitor, history):
    first = audit(0)
    unfit = {
        "belongs to 'fraud'": history.record("fraud", made()),
        "has no result": monitor.record_failure("Down.").run.run_id,
        "at least": audit(1, rows=5).run_id,
        "has no run 99": 99,
        "'first', a run's id": "rolling:0",
    }
    for words, choice in unfit.items():
        with pytest.raises(InputError, match=words):
            monitor.set_baseline(choice)
    with pytest.raises(InputError, match="no monitor"):
        Monitor(history, "chrun").set_baseline("first")
    assert monitor.record_gate(replace(made(rows=5)), ACCEPTED).run.verdict == "too few rows"
    assert monitor.baseline().run == first


def test_the_gate_accepts_a_first_model_and_a_like_one_and_stops_a_changed_one(monitor):
    candidates = [made(), made(model="model-2"), made(stuck=["income"], model="model-3")]
    checks = [monitor.record_gate(each, monitor.judge(each)).check for each in candidates]
    assert [check.passed for check in checks] == [True, True, False]
    assert checks[-1].features == ("income",)
    assert monitor.baseline().run.model_fingerprint == "model-2"
    assert "model_change" in monitor.judge(candidates[2], same_rows=candidates[1]).table


def test_a_model_that_cannot_be_judged_does_not_pass_and_can_be_pinned(audit, monitor, told):
    first = audit(0)
    for candidate in (made(rows=5), made(metric="accuracy")):
        outcome = monitor.record_gate(candidate, monitor.judge(candidate))
        assert not outcome.check.passed
    assert (monitor.baseline().run, told()) == (first, ["gate.failed"] * 2)
    assert outcome.run.message.endswith(f"sensiflow baseline churn {outcome.run.run_id}")
    monitor.set_baseline(outcome.run.run_id)
    assert monitor.baseline().result.settings.metric == "accuracy"


def test_a_rolling_baseline_pools_the_last_ordinary_runs_since_the_baseline_moved(audit, monitor):
    def before(number, income):
        run = audit(number, {"income": income, "age": 100 - income})
        return monitor.check(run.run_id).table.loc["income", "before"]

    monitor.declare_baseline("rolling:2")
    audit(0, {"income": 40, "age": 60})
    shares = [before(number, income) for number, income in enumerate([41, 42, 44, 43], 1)]
    assert shares == pytest.approx([40, 40.5, 41.5, 43])
    monitor.record_gate(made({"income": 70, "age": 30}), ACCEPTED)
    assert [before(5, 71), before(6, 70)] == pytest.approx([70, 70.5])


def test_a_slow_slide_is_caught_under_a_rolling_baseline(audit, monitor):
    monitor.declare_baseline("rolling:2")
    runs = [audit(number, {"income": 90 - 5 * number, "age": 10 + 5 * number}) for number in range(14)]
    assert [run.verdict for run in runs[1:4]] == ["ok"] * 3
    assert runs[-1].verdict == "shifted"


def test_a_configured_rolling_baseline_outlasts_a_pin_and_its_removal_keeps_the_pin(audit, monitor, history):
    monitor.declare_baseline("rolling")
    audit(0)
    monitor.set_baseline(pinned := audit(1).run_id)
    assert status(history, "churn").rolling_runs == baselines.ROLLING_RUNS
    monitor.declare_baseline("first")
    found = status(history, "churn")
    assert (found.baseline_run_id, found.rolling_runs) == (pinned, None)


def test_a_retrain_accepted_on_faulty_rows_does_not_make_the_fault_normal(audit, monitor, told):
    first = audit(0)
    assert audit(1, stuck=["income"]).verdict == "drifted"
    for old, new in [("model-1", "model-2"), ("model-2", "model-3")]:
        candidate = made(stuck=["income"], model=new)
        gated = monitor.record_gate(candidate, monitor.judge(candidate, made(stuck=["income"], model=old)))
        assert gated.check.passed
        assert monitor.baseline().run == gated.run
    still_faulty = audit(2, stuck=["income"], model="model-3")
    assert (still_faulty.verdict, still_faulty.baseline_run_id) == ("drifted", first.run_id)
    assert told() == ["drift.started"]
    assert audit(3, model="model-3").verdict == "ok"
    assert told() == ["drift.started", "drift.ended"]


def test_a_model_accepted_on_holdout_rows_does_not_end_a_fault_in_production(audit, monitor, history, told):
    audit(0), audit(1, stuck=["income"])
    candidate = made(model="model-2", data="holdout")
    assert monitor.record_gate(candidate, monitor.judge(candidate, made(data="holdout"))).check.passed
    assert (told(), status(history, "churn").state) == (["drift.started"], "drifted")
    audit(2, stuck=["income"], model="model-2")
    assert (told(), history.episodes("churn")["runs"].tolist()) == (["drift.started"], [2])
    audit(3, model="model-2")
    assert told() == ["drift.started", "drift.ended"]


def test_only_a_pin_from_within_an_episode_closes_it_and_that_is_not_called_its_end(audit, monitor, told):
    audit(0)
    healthy, drifted = audit(1), audit(2, stuck=["income"])
    monitor.set_baseline(healthy.run_id)
    assert told() == ["drift.started"]
    monitor.set_baseline(drifted.run_id)
    assert monitor.alerts()[-1].title == "churn: the change in 'income' was accepted as the new normal"
