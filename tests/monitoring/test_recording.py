"""What happens to a monitor over a year."""

import math
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from made_results import USUAL, day, made

from sensiflow import InputError
from sensiflow.monitoring.status import status
from sensiflow.periods import Window
from sensiflow.store.runs import Origin

pytestmark = pytest.mark.quick


def test_the_verdict_is_stored_with_its_cause(audit, monitor):
    first, calm, broken = audit(0), audit(1), audit(2, stuck=["income"])
    assert [first.verdict, calm.verdict, broken.verdict] == ["baseline", "ok", "drifted"]
    check = monitor.check(broken.run_id)
    assert (check.features, check.baseline_run_id) == (("income",), first.run_id)
    assert check.table.loc["income", ["before", "after"]].tolist() == pytest.approx([40, 0])
    assert "income" in check.reasons[0]
    assert check.reasons[0] in broken.message


def test_windows_around_a_change_of_clocks_meet_and_stay_apart(monitor, history):
    paris = ZoneInfo("Europe/Paris")
    # Half past two comes twice that night.
    bounds = [
        (datetime(2026, 10, 24, 23, 30, tzinfo=UTC) + timedelta(hours=n)).astimezone(paris) for n in range(5)
    ]
    for start, end in pairwise(bounds):
        monitor.record(made(), Origin(window=Window(start, end)))
    runs = history.runs("churn")
    assert runs["window_start"].dt.hour.tolist() == [23, 0, 1, 2]
    assert runs["window_start"].tolist()[1:] == runs["window_end"].tolist()[:-1]


def test_an_empty_window_is_recorded_once_with_its_bounds_and_no_verdict(audit, monitor, history):
    outcomes = [monitor.record_empty(Origin(window=day(0))) for _ in range(2)]
    assert [outcome.new for outcome in outcomes] == [True, False]
    run = outcomes[0].run
    assert (run.status, run.verdict, run.window_start, run.window_end) == (
        "empty",
        None,
        day(0).start,
        day(0).end,
    )
    with pytest.raises(InputError, match="No rows lie between 2026-01-01"):
        history.load(run.run_id)
    assert audit(1).verdict == "baseline"


def test_rows_that_come_late_fill_an_empty_window_and_their_deletion_loses_nothing(audit, monitor, history):
    monitor.record_empty(Origin(window=day(0)))
    run = audit(0)
    assert monitor.record_empty(Origin(window=day(0))).run == run
    assert history.runs("churn")["status"].tolist() == ["measured"]


def test_a_window_with_very_few_rows_has_no_verdict_and_is_no_baseline(audit, told):
    verdicts = [audit(0, rows=8), audit(1), audit(2, rows=8, stuck=["income"])]
    assert [run.verdict for run in verdicts] == ["too few rows", "baseline", "too few rows"]
    assert told() == []


@pytest.mark.parametrize("key", ["the scheduled time", None])
def test_a_run_that_starts_twice_gives_one_record_and_one_alert(audit, history, told, key):
    audit(0)
    assert audit(1, stuck=["income"], key=key) == audit(1, stuck=["income"], key=key)
    assert len(history.runs("churn")) == 2
    assert told() == ["drift.started"]


def test_a_window_that_comes_late_takes_its_place_and_does_not_speak_for_the_present(audit, history, told):
    audit(0), audit(2, stuck=["income"])
    audit(1)
    assert history.runs("churn")["verdict"].tolist() == ["baseline", "ok", "drifted"]
    assert told() == ["drift.started"]


def test_late_labels_add_importance_and_no_second_alert(audit, history, monitor, told):
    audit(0)
    unlabelled = audit(1, stuck=["income"])
    first, second = audit(0, labels=True), audit(1, stuck=["income"], labels=True)
    assert history.runs("churn")[["run_id", "verdict"]].values.tolist() == [
        [first.run_id, "baseline"],
        [second.run_id, "drifted"],
    ]
    assert history.table("churn")["importance"].notna().all()
    assert monitor.baseline().run.run_id == first.run_id
    assert history.episodes("churn")["runs"].tolist() == [1]
    assert told() == ["drift.started"]
    assert "importance" not in history.load(unlabelled.run_id).table


def test_late_labels_meet_the_baseline_of_their_own_day(audit, monitor, told):
    audit(0), audit(1), audit(2, stuck=["income"])
    monitor.set_baseline(audit(3, stuck=["income"]).run_id)
    again = [audit(1, labels=True), *(audit(number, stuck=["income"], labels=True) for number in (2, 3))]
    assert [run.verdict for run in again] == ["ok", "drifted", "drifted"]
    assert monitor.baseline().run.run_id == again[-1].run_id
    assert told() == ["drift.started", "drift.ended"]


def test_damaged_rows_in_the_baselines_window_do_not_become_the_baseline(audit, monitor, told):
    first = audit(0)
    assert audit(0, stuck=["income"]).verdict == "drifted"
    assert monitor.baseline().run == first
    assert audit(0) == monitor.baseline().run
    assert told() == ["drift.started", "drift.ended"]


def test_a_model_without_a_fingerprint_adds_no_duplicates_either(audit, history):
    for number in (0, 1, 0, 1):
        audit(number, model=None)
    assert history.runs("churn")["verdict"].tolist() == ["baseline", "ok"]


def test_another_model_on_the_same_window_is_another_run(audit, history):
    audit(0), audit(0, model="model-2")
    assert history.runs("churn")["model_fingerprint"].tolist() == ["model-1", "model-2"]


def test_a_note_on_new_categories_is_kept_and_raises_nothing(audit, monitor, history):
    audit(0)
    notes = ("3 rows hold a category of 'region' that the model has not seen.",)
    run = monitor.record(replace(made(), notes=notes), Origin(window=day(1))).run
    assert (run.verdict, history.load(run.run_id).notes) == ("ok", notes)


def test_a_metric_that_is_undefined_is_stored_as_missing_with_the_reason(audit, monitor, history, told):
    result = replace(made(), notes=("roc_auc is undefined, as these rows hold one class.",))
    result.table[["share", "share_low", "share_high", "sensitivity"]] = math.nan
    run = monitor.record(result, Origin(window=day(0))).run
    assert "one class" in run.message
    assert history.table("churn")["share"].isna().all()
    assert audit(1).verdict == "baseline"


def test_each_feature_of_an_episode_alerts_when_it_breaks_and_when_it_is_mended(
    audit, monitor, history, told
):
    for number, stuck in enumerate(
        [[], ["income"], ["income"], ["income", "age"], ["income"], ["income", "age"], []]
    ):
        audit(number, stuck=stuck)
    assert told() == ["drift.started", "drift.spread", "feature.ended", "drift.spread", "drift.ended"]
    assert [(alert.title, alert.features) for alert in monitor.alerts()[1:3]] == [
        ("churn: 'age' now holds one value", ["age", "income"]),
        ("churn: the drift in 'age' has ended", ["age"]),
    ]
    episodes = history.episodes("churn")[["started", "ended", "runs", "features"]]
    assert episodes.values.tolist() == [[day(1).start, day(6).start, 5, ["income", "age"]]]
    own = history.episodes("churn", "age")[["started", "ended"]]
    assert own.values.tolist() == [[day(3).start, day(4).start], [day(5).start, day(6).start]]


def test_the_same_fault_later_is_caught_again(audit, told):
    for number, stuck in enumerate([[], *[["income"]] * 8, [], [], ["income"]]):
        audit(number, stuck=stuck)
    assert told() == ["drift.started", "drift.ended", "drift.started"]


def test_a_run_that_cannot_be_compared_is_kept_and_says_what_to_do(audit, monitor, history, told):
    audit(0)
    run = audit(1, metric="accuracy")
    assert run.verdict == "incomparable"
    assert "accuracy" in run.message
    assert run.message.endswith(f"sensiflow baseline churn {run.run_id}")
    audit(2, metric="accuracy")
    assert (status(history, "churn").state, told()) == ("incomparable", ["comparison.started"])
    monitor.set_baseline(run.run_id)
    assert status(history, "churn").state == "ok"
    assert audit(2, metric="accuracy").verdict == "ok"
    assert history.runs("churn")["verdict"].tolist() == ["baseline", "incomparable", "ok"]
    assert told() == ["comparison.started", "comparison.ended"]


def test_failures_are_in_the_history_and_alert_once_until_a_run_succeeds(audit, monitor, history, told):
    audit(0)
    for key in ("monday", "monday", "tuesday"):
        monitor.record_failure(
            InputError("postgresql://me:hunter2@db/sales is down."), Origin(key=key, window=day(1))
        )
    assert audit(1, key="tuesday").verdict == "ok"
    assert not monitor.record_failure("The report failed.", Origin(key="tuesday")).new
    runs = history.runs("churn")
    assert runs["status"].tolist() == ["measured", "failed", "failed", "measured"]
    assert "is down" in runs["message"][1]
    assert "hunter2" not in runs["message"][1] + monitor.alerts()[0].body
    assert told() == ["failure.started", "failure.ended"]


def test_a_quiet_backfill_leaves_a_lasting_fault_for_the_next_run_to_tell(audit, monitor, told):
    for number, stuck in enumerate([[], ["age"], [], ["income"]]):
        monitor.record(made(USUAL, stuck=stuck), Origin(kind="backfill", window=day(number)), alert=False)
    assert told() == []
    audit(4, stuck=["income"])
    assert told() == ["drift.started"]


def test_a_run_is_kept_when_its_comparison_breaks(audit, told, monkeypatch):
    audit(0)
    monkeypatch.setattr("sensiflow.monitoring.judging.judge", lambda *runs, **options: 1 / 0)
    run = audit(1)
    assert (run.status, run.verdict, told()) == ("measured", "incomparable", ["comparison.started"])
    assert "ZeroDivisionError" in run.message


def test_a_run_by_hand_does_not_silence_the_window_that_is_audited_after_it(audit, monitor, history, told):
    monitor.record(made())
    audit(0, stuck=["income"])
    assert (told(), status(history, "churn").state) == (["drift.started"], "drifted")
    audit(1), audit(0, stuck=["income"], labels=True)
    assert (told(), status(history, "churn").state) == (["drift.started", "drift.ended"], "ok")
    assert history.episodes("churn")["runs"].tolist() == [1]


def test_an_audit_that_finds_its_window_recorded_still_ends_a_failure(audit, monitor, history, told):
    audit(0), monitor.record_failure("Down."), audit(0)
    assert (told(), status(history, "churn").state) == (["failure.started", "failure.ended"], "ok")


def test_late_labels_for_a_pinned_run_that_was_incomparable_raise_nothing(audit, monitor, told):
    audit(0)
    monitor.set_baseline(audit(1, metric="accuracy").run_id)
    labelled = audit(1, metric="accuracy", labels=True)
    assert (labelled.verdict, monitor.baseline().run) == ("baseline", labelled)
    assert told() == ["comparison.started", "comparison.ended"]


def test_a_window_dated_in_the_future_does_not_silence_the_monitor(audit, told):
    audit(0), audit(36_500), audit(1, stuck=["income"])
    assert told() == ["drift.started"]
