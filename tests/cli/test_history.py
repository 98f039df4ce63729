import csv
from datetime import timedelta
from pathlib import Path

import pytest
from flows.harness import FEATURES, QUICK, customers, trained

import sensiflow
from sensiflow.monitoring import status
from sensiflow.monitoring.monitor import Monitor
from sensiflow.store.runs import Origin, now

pytestmark = pytest.mark.quick

NAME = "[red]churn\x1b[0m"


@pytest.fixture(scope="module")
def results():
    tables = [customers(seed=seed)[FEATURES] for seed in range(3)]
    return [sensiflow.measure(trained(), each, **QUICK) for each in (*tables[:2], tables[2].assign(fee=0.0))]


@pytest.fixture
def monitor(run, results):
    """Run 1 is the baseline, 2 is ok, 3 failed and 4 drifted. Run 5 is another monitor's."""
    churn = Monitor(sensiflow.History(), NAME)
    churn.record(results[0], Origin(version="[bold]1"))
    churn.record(results[1])
    churn.record_failure("The disk is full.")
    churn.record(results[2])
    Monitor(sensiflow.History(), "other").record(results[0])
    return churn


def test_the_history_shows_the_state_the_runs_and_the_trends(run, monitor):
    out = run("history", NAME).out

    assert out.startswith(r"[red]churn\x1b[0m: drifted. Drift in 'fee'.")
    assert all(words in out for words in ("[bold]1", "baseline", "The disk is full."))
    fee = next(line for line in out.splitlines() if line.startswith("fee "))
    assert fee.split()[1].endswith("▁") and len(fee.split()[1]) == 3
    assert "The last 2 of 4 runs" in run("history --last 2", NAME).out


def test_a_monitor_that_has_stopped_running_is_marked_overdue(run, monitor, monkeypatch):
    monitor.declare_schedule("0 6 * * *")
    monkeypatch.setattr(status, "now", lambda: now() + timedelta(days=3))

    assert "overdue" in run("history", NAME).out and "overdue" in run("history").out
    assert [each["overdue"] for each in run("history --json").json["monitors"]] == [True, False]


def test_one_run_is_shown_in_full_and_two_side_by_side(run, monitor):
    assert "now holds one value" in run("history --run 4", NAME).out
    assert run("history --run 4 --json", NAME).json["drift"]["features"] == ["fee"]
    assert run("history --run 3 --json", NAME).json["run"]["status"] == "failed"
    assert "Drift in 'fee'" in run("history --compare 1 4", NAME).out
    assert run("history --compare 1 2 --json", NAME).json["drift"]["drifted"] is False


def test_the_history_is_exported(run, monitor):
    assert run("history --out runs.csv", NAME).status == 0
    assert len(list(csv.DictReader(Path("runs.csv").read_text().splitlines()))) == 3 * 4 + 1
    assert [each["run_id"] for each in run("history --json", NAME).json["runs"]] == [1, 2, 3, 4]


def test_the_baseline_is_shown_pinned_and_made_rolling(run, monitor):
    assert "is run 1 (version [bold]1)" in run("baseline", NAME).out
    assert run("baseline --json", NAME, "2").json["baseline_run_id"] == monitor.baseline().run.run_id == 2
    assert "last 3 ordinary runs" in run("baseline", NAME, "rolling:3").out


def test_a_report_is_written_of_the_latest_run_or_of_a_named_one(run, monitor):
    run("report --out latest.html", NAME), run("report --run 2 --out earlier.html", NAME)
    assert "now holds one value" in Path("latest.html").read_text()
    assert "No drift" in Path("earlier.html").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["history", "others"], "Closest: 'other'"),
        (["history", NAME, "--run", "5"], "belongs to 'other'"),
        (["history", NAME, "--compare", "1", "3"], "no result"),
        (["baseline", NAME, "3"], "cannot be the baseline"),
        (["baseline", "x", "1", "--db", "typo.db"], "no history at"),
        (["dashboard", "--host", "0.0.0.0"], "SENSIFLOW_DASHBOARD_TOKEN"),
    ],
)
def test_what_cannot_be_shown_is_refused(run, monitor, words, message):
    ending = run("", *words)
    assert ending.status == 2 and message in ending.err
    assert not Path("typo.db").exists()
