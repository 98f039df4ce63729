import pytest
from made_results import day
from monitoring.kept import Kept, result
from sqlalchemy import text

from sensiflow import InputError
from sensiflow.monitoring import aside
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.serving import ModelId
from sensiflow.store.runs import Origin


def view(kept, name):
    with kept.history.database.reading() as connection:
        return connection.execute(text(f"SELECT * FROM sensiflow_{name}")).mappings().all()


def test_without_a_bad_first_run_the_history_is_as_if_it_had_never_come(url, tmp_path):
    kept, clean = Kept(url), Kept(tmp_path / "clean.db")
    kept.audit(gaps={"income": 0.5}, stuck=["age"])
    for each in (kept, clean):
        each.audit(at=1), each.audit(count=2), each.audit(gaps={"income": 0.4})
    assert kept.verdicts[1:] != clean.verdicts == ["baseline", "ok", "ok", "drifted"]
    kept.news()
    kept.upkeep.withdraw(1)
    assert kept.verdicts == clean.verdicts
    assert (kept.status.baseline_run_id, kept.status.drifted_features) == (2, ("income",))
    assert [row["first_run_id"] for row in view(kept, "episodes")] == [5]
    assert {row["run_id"] for row in (*view(kept, "runs"), *view(kept, "features"))} == {2, 3, 4, 5}
    assert kept.monitor.alerts()[-1].features == ["income"]
    assert kept.monitor.alerts()[-1].body.startswith("Run 1 was withdrawn by")
    assert kept.audit(gaps={"income": 0.4}).message == clean.audit(gaps={"income": 0.4}).message
    kept.assert_replays_as_it_was()


def test_withdrawing_the_run_that_alerted_takes_the_alert_back_and_frees_its_key(kept):
    run = kept.audit(stuck=["age"], key="job")
    kept.upkeep.withdraw(run.run_id)
    assert (kept.status.state, kept.news(), view(kept, "episodes")) == (
        "ok",
        ["drift.started", "drift.ended"],
        [],
    )
    assert kept.history.run(run.run_id).message.endswith("UTC: As agreed.")
    assert kept.audit(at=3, key="job").verdict == "ok"
    kept.assert_replays_as_it_was()


def test_withdrawing_the_run_that_ended_an_episode_opens_it_again(kept):
    kept.audit(stuck=["age"])
    kept.upkeep.withdraw(kept.audit().run_id)
    assert (kept.status.state, kept.news()) == ("drifted", ["drift.started", "drift.ended", "drift.started"])


def test_the_run_that_a_withdrawn_one_had_replaced_counts_again(kept):
    wrong = kept.audit(at=0, stuck=["age"], loss=0.1)
    kept.monitor.set_baseline(wrong.run_id)
    again = kept.audit(at=2, loss=0.1)
    kept.upkeep.withdraw(again.run_id), kept.upkeep.withdraw(wrong.run_id)
    assert kept.history.runs("churn")["run_id"].tolist() == [1, 2, 3] and kept.status.baseline_run_id == 1


def test_a_pinned_baseline_comes_back_when_the_run_that_corrected_it_is_withdrawn(kept):
    kept.monitor.set_baseline(2)
    corrected = kept.audit(at=1, loss=0.1)
    assert kept.audit().baseline_run_id == corrected.run_id
    kept.upkeep.withdraw(corrected.run_id)
    assert kept.status.baseline_run_id == kept.status.in_service.baseline_run_id == 2


def test_a_withdrawn_failure_or_empty_window_ends_its_alert(kept):
    empty = kept.monitor.record_empty(Origin(window=day(3))).run
    failed = kept.monitor.record_failure("Down.", Origin(window=day(4))).run
    kept.upkeep.withdraw(failed.run_id), kept.upkeep.withdraw(empty.run_id)
    assert kept.news() == ["feed.started", "failure.started", "failure.ended", "feed.ended"]
    assert kept.status.state == "ok"


def test_withdrawing_a_model_that_the_gate_accepted_gives_the_baseline_back(kept):
    gated = []
    for model in ("second", "third"):
        candidate = result(model=model)
        gated.append(kept.monitor.record_gate(candidate, kept.monitor.judge(candidate)).run.run_id)
    kept.upkeep.withdraw(gated[0])
    assert kept.monitor.held_to(ModelId("model-1")).run.run_id == 1
    kept.upkeep.withdraw(gated[1])
    assert (kept.status.baseline_run_id, kept.status.candidate) == (1, None)


def test_after_its_only_run_is_withdrawn_a_monitor_starts_afresh(tmp_path):
    kept = Kept(tmp_path / "kept.db")
    kept.upkeep.withdraw(kept.audit().run_id)
    assert (kept.status.state, kept.audit().verdict) == ("no runs", "baseline")


def test_a_withdrawal_that_fails_or_is_refused_changes_nothing(kept, monkeypatch):
    other = Monitor(kept.history, "other").record(result()).run
    kept.audit(at=1, loss=0.1), kept.upkeep.withdraw(3)
    before = kept.history.runs("churn")
    for run_id, why in [
        (other.run_id, "belongs to 'other'"),
        (2, "taken its place"),
        (3, "already"),
        (9, "no run"),
    ]:
        with pytest.raises(InputError, match=why):
            kept.upkeep.withdraw(run_id)
    monkeypatch.setattr(aside, "settle", None)
    with pytest.raises(TypeError):
        kept.upkeep.withdraw(1)
    assert kept.history.runs("churn").equals(before) and kept.status.baseline_run_id == 1
