from unittest import mock

import pytest
from flows.harness import FEATURES, QUICK, customers, trained
from monitoring.webhook import listening
from pandas.testing import assert_frame_equal
from prefect.settings import temporary_settings

import sensiflow
from sensiflow import History, InputError, flows, measure
from sensiflow.engine import steps
from sensiflow.errors import RunError
from sensiflow.monitoring.monitor import Monitor
from sensiflow.runs import inputs
from sensiflow.store import database
from sensiflow.store.database import StoreError

pytestmark = pytest.mark.usefixtures("prefect")
MODEL, X = trained(), customers()[FEATURES]
LABELS = customers()["left"]


@pytest.fixture(params=["flow", "function"])
def audit(request, monkeypatch):
    monkeypatch.setenv("PREFECT_TASKS_DEFAULT_RETRY_DELAY_SECONDS", "0")
    return flows.audit if request.param == "flow" else sensiflow.audit


@pytest.fixture
def counted(monkeypatch):
    """Counts a function's calls, and has the first few raise an error, before or after they do their work."""

    def patch(owner, name, error=None, times=0, after=False):
        real, calls = getattr(owner, name), []

        def call(*args, **kwargs):
            calls.append(name)
            failing = len(calls) <= times
            answer = real(*args, **kwargs) if after or not failing else None
            if failing:
                raise error
            return answer

        monkeypatch.setattr(owner, name, call)
        return calls

    return patch


def test_a_passing_error_is_retried_without_repeating_a_stage_or_a_record(audit, counted):
    refined = counted(steps, "tally")
    recorded = counted(Monitor, "record", StoreError("The answer was lost."), times=2, after=True)

    done = audit(MODEL, X, name="churn", **QUICK)

    assert (len(refined), len(recorded)) == (1, 3)
    assert History().runs("churn")["run_id"].tolist() == [done.run_id]


def test_bad_input_is_not_retried(audit, counted):
    loads = counted(inputs, "load_model")
    with pytest.raises(InputError, match="no file"):
        audit("gone.joblib", X, name="churn")
    assert len(loads) == 1


def test_a_retried_flow_run_keeps_its_finished_stages_until_it_is_recorded(counted, tmp_path):
    refined = counted(steps, "tally")
    counted(steps, "measure_jointly", OSError("lost"), times=4)

    done = flows.audit.with_options(retries=1)(MODEL, X, name="churn", **QUICK)

    assert len(refined) == 1
    assert History().runs("churn")["status"].tolist() == ["measured"]
    assert done.result.table.index.tolist() == FEATURES
    assert not list((tmp_path / "home/checkpoints").iterdir())


@pytest.mark.parametrize(
    "other",
    [
        {"data": X.assign(fee=0.0)},
        {"y": 1 - LABELS},
        {"y": None},
        {"sample_weight": 1 + LABELS},
        {"unit": X.index // 5},
        {"metric": ["brier", "f1"]},
    ],
)
def test_finished_stages_are_not_reused_for_other_rows_labels_weights_units_or_metrics(audit, counted, other):
    counted(steps, "measure_jointly", OSError("lost"), times=4)
    with pytest.raises(RunError):
        audit(MODEL, X, LABELS, name="churn", key="night", **QUICK)
    given = {"data": X, "y": LABELS} | other

    done = audit(MODEL, name="churn", key="night", **given, **QUICK)

    assert_frame_equal(done.result.table, measure(MODEL, given.pop("data"), **given, **QUICK).table)


def test_a_second_start_with_the_same_key_loads_and_records_nothing(audit, counted):
    loads = counted(inputs, "admit")
    first, second = (audit(MODEL, X, name="churn", key="night", **QUICK) for _ in range(2))

    assert (second.run_id, first.new, second.new, len(loads)) == (first.run_id, True, False, 1)
    assert second.result.table["share"].tolist() == first.result.table["share"].tolist()


def test_a_run_that_fails_for_good_is_in_the_history_and_alerts_until_one_succeeds(audit, counted):
    counted(steps, "tally", OSError(28, "No space left on device"), times=4)
    with listening() as hook:
        with pytest.raises(RunError, match="No space left"):
            audit(MODEL, X, name="churn", alert=hook.url, **QUICK)
        audit(MODEL, X, name="churn", alert=hook.url, **QUICK)

    assert History().runs("churn")["status"].tolist() == ["failed", "measured"]
    assert hook.titles == ["churn: the audit failed", "churn: runs succeed again"]


def test_bad_input_alerts_where_nobody_is_watching(audit):
    with listening() as hook, pytest.raises(InputError):
        audit(MODEL, "gone.csv", name="churn", alert=hook.url)

    assert "gone.csv" in History().runs("churn")["message"].item()
    assert hook.titles == ["churn: the audit failed"]


def test_a_prefect_server_that_is_down_is_a_failed_run_and_alerts():
    down = temporary_settings({"api.url": "http://127.0.0.1:1/api"})
    with listening() as hook, down, pytest.raises(RunError, match=r"127\.0\.0\.1:1/api does not answer"):
        flows.audit(MODEL, X, name="churn", alert=hook.url)

    assert History().runs("churn")["status"].tolist() == ["failed"]
    assert hook.titles == ["churn: the audit failed"]


def test_a_history_that_is_down_alerts_once_and_records_the_failures_when_it_is_back(audit):
    with listening() as hook:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                database.Database, "_connection", mock.Mock(side_effect=StoreError("The history is down."))
            )
            for _ in range(2):
                with pytest.raises(StoreError):
                    audit(MODEL, X, name="churn", alert=hook.url)
        assert hook.titles == ["churn: the audit failed, and could not be recorded"]
        audit(MODEL, X, name="churn", alert=hook.url, **QUICK)

    assert History().runs("churn")["status"].tolist() == ["failed", "failed", "measured"]
    assert hook.titles[1:] == ["churn: runs succeed again"]


def test_a_home_that_cannot_be_written_still_alerts(audit, tmp_path):
    (tmp_path / "home").touch()
    with listening() as hook, pytest.raises(InputError):
        audit(MODEL, X, name="churn", alert=hook.url)

    assert hook.titles == ["churn: the audit failed, and could not be recorded"]


def test_finished_stages_hold_every_metric(audit, counted):
    asked = {"metric": ["f1", "roc_auc"], **QUICK}
    refined = counted(steps, "tally")
    counted(steps, "measure_jointly", OSError("lost"), times=4)
    with pytest.raises(RunError):
        audit(MODEL, X, LABELS, name="churn", key="night", **asked)

    done = audit(MODEL, X, LABELS, name="churn", key="night", **asked)

    assert len(refined) == 1
    assert_frame_equal(
        done.result.metrics["roc_auc"], measure(MODEL, X, LABELS, metric="roc_auc", **QUICK).table
    )
