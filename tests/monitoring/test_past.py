"""What the judge is given of a history, however long it is and whichever release wrote it."""

from dataclasses import replace

import pytest
from made_results import USUAL, day, made
from store.frozen import thaw

from sensiflow import History
from sensiflow.drift.compare import judge
from sensiflow.drift.past import Past, Seen
from sensiflow.drift.unusual import STEP_RUNS
from sensiflow.monitoring.monitor import Monitor
from sensiflow.store.runs import Origin


@pytest.fixture
def local(tmp_path):
    return Monitor(History(tmp_path / "history.db"), "churn")


def with_gaps(part):
    result = made()
    return replace(
        result, summaries=result.summaries | {"income": replace(result.summaries["income"], missing=part)}
    )


def test_a_fault_that_outlasts_the_latest_runs_is_never_learned(local):
    parts = [0] * 3 + [0.3] * (STEP_RUNS + 5) + [0]
    runs = [local.record(with_gaps(part), Origin(window=day(at))).run for at, part in enumerate(parts)]
    assert {run.verdict for run in runs[3:-1]} == {"drifted"}
    assert [alert.kind for alert in local.alerts()] == ["started", "ended"]


@pytest.mark.parametrize(("last_year", "verdict"), [(0.3, "ok"), (0, "drifted")])
def test_what_came_gently_a_year_ago_is_known_when_it_comes_back(local, last_year, verdict):
    season = [last_year * min(step, 10 - step) / 5 for step in range(11)]
    for week, part in enumerate([0] * 3 + season + [0] * (STEP_RUNS + 6)):
        assert not local.record(with_gaps(part), Origin(window=day(7 * week))).check.drifted
    assert local.record(with_gaps(0.3), Origin(window=day(7 * 60))).run.verdict == verdict


def test_the_stored_statistics_give_the_stored_verdicts_again(monitor, history):
    past = []
    for at, part in enumerate([0, 0.01, 0.2, 0.2, 0.6, 0]):
        outcome = monitor.record(with_gaps(part), Origin(window=day(at)))
        now = Seen(history.load(outcome.run.run_id), day(at))
        if past:
            again = judge(Past.of(past, now, dated=True), past[0].result)
            assert (again.verdict, again.faults) == (outcome.check.verdict, outcome.check.faults)
        past.append(replace(now, at_fault=outcome.check.features, faults=outcome.check.faults))
    assert [[fault.news for fault in run.faults] for run in past] == [[], [], [True], [False], [True], []]


def test_an_episode_that_the_first_release_opened_goes_on_without_a_second_alert(url):
    thaw("0001", url)
    monitor = Monitor(History(url), "churn")
    runs = [monitor.record(made(stuck=["income"]), Origin(window=day(at))).run for at in (4, 5)]
    assert [run.drifted_features for run in runs] == [["income"]] * 2
    assert [alert.kind for alert in monitor.alerts() if alert.topic == "drift"] == ["started"]


def test_a_run_that_comes_while_a_fault_is_weighed_is_taken_into_account(monitor, history):
    monitor.record(made(), Origin(window=day(0)))

    def meanwhile(fault, column):
        Monitor(history, "churn").record(with_gaps(0.3), Origin(window=day(1)))

    [fault] = monitor.record(with_gaps(0.3), Origin(window=day(2)), weigh=meanwhile).check.faults
    assert not fault.news and len(monitor.alerts()) == 1


def test_a_lasting_gap_hides_no_model_that_has_lost_a_feature(local):
    runs = [
        made(),
        with_gaps(0.2),
        replace(made(USUAL | {"age": 0.01}, model="other"), summaries=with_gaps(0.2).summaries),
    ]
    checks = [
        local.record(result, Origin(window=day(at))).check for at, result in enumerate([made()] * 4 + runs)
    ]
    assert [check.features for check in checks[-2:]] == [("income",), ("income", "age")]
