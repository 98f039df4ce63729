import json

import numpy as np
import pandas as pd
import pytest
from flows.harness import (
    FEATURES,
    QUICK,
    customers,
    dated,
    eventually,
    last_flow_run,
    saved,
    task_states,
    trained,
)
from monitoring.webhook import listening
from prefect import flow, task
from prefect.client.schemas.filters import FlowRunFilter
from sklearn.linear_model import Ridge

import sensiflow
from sensiflow import History, InputError
from sensiflow.flows import audit

pytestmark = pytest.mark.usefixtures("prefect")
MODEL, TABLE = trained(), customers()
X, Y = TABLE[FEATURES], TABLE["left"]


def test_the_flow_gives_the_numbers_of_measure_through_a_task_a_step(prefect):
    draw = np.random.default_rng(0)
    wide = draw.normal(size=(1500, 40))
    y = wide @ 0.7 ** np.arange(40) + draw.normal(size=1500)
    model = Ridge().fit(wide, y)
    options = {"rows": 900, "top": 3, "screen_rows": 60, "seed": 4, "train": (wide[:300], y[:300])}
    options |= {"sample_weight": draw.uniform(1, 2, 1500), "unit": np.arange(1500) // 3}

    done, expected = (
        audit(model, wide, y, name="same", **options),
        sensiflow.measure(model, wide, y, **options),
    )

    assert set(expected.table["stage"]) == {1, 2}
    pd.testing.assert_frame_equal(done.result.table, expected.table)
    pd.testing.assert_frame_equal(done.result.train, expected.train)
    pd.testing.assert_frame_equal(History().load(done.run_id).table, expected.table, check_dtype=False)
    assert (done.result.curves, done.result.findings) == (expected.curves, expected.findings)
    fold = ["subsample", "calibrate", "screen", "refine", "normalize"]
    steps = ["load", "read baseline", *fold, *fold, "explain", "record", "alert", "publish"]
    assert task_states(prefect, "publish") == [(name, "Completed") for name in steps]


def test_files_and_objects_give_the_same_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved("model.joblib", MODEL), saved("test.csv", TABLE)

    from_files = audit("model.joblib", "test.csv", name="churn", target="left", rows=400, **QUICK)
    from_memory = audit(MODEL, X, Y.tolist(), name="churn", rows=400, version="2", **QUICK)

    pd.testing.assert_frame_equal(from_files.result.table, from_memory.result.table)
    assert (from_files.drift.verdict, from_memory.drift.verdict) == ("baseline", "ok")
    assert from_files.run.model_source == str(tmp_path / "model.joblib")
    assert (from_memory.run.model_source, from_memory.run.version) == (None, "2")


def test_a_training_flow_may_hand_it_the_future_of_a_model(prefect):
    @flow
    def training():
        return audit(task(trained).submit(), X, Y, name="churn", **QUICK).run_id

    assert History().run(training()).verdict == "baseline"
    assert last_flow_run(prefect).parent_task_run_id is not None


def test_a_run_carries_its_summary_table_and_chart_under_any_name(prefect):
    audit(MODEL, X, name="<b>Über</b> {churn}/[red]", **QUICK)

    of_run = FlowRunFilter(id={"any_": [last_flow_run(prefect).id]})
    artifacts = {each.type: each.data for each in prefect.read_artifacts(flow_run_filter=of_run)}
    assert [row["feature"] for row in json.loads(artifacts["table"])] == FEATURES
    assert r"\<b\>Über\</b\>" in artifacts["markdown"]
    assert artifacts["image"].startswith("data:image/svg+xml")


def test_an_episode_alerts_at_its_start_and_its_end_by_webhook_and_by_event(prefect, monkeypatch):
    with listening() as hook:
        monkeypatch.setenv("ON_CALL", hook.url)
        for seed, broken in enumerate([False, True, True, False]):
            rows = customers(seed=seed)[FEATURES]
            audit(MODEL, rows.assign(fee=0.0) if broken else rows, name="paged", alert="env:ON_CALL", **QUICK)

    assert hook.titles == ["paged: 'fee' now holds one value", "paged: the drift in 'fee' has ended"]

    def events():
        query = {"filter": {"resource": {"id": ["sensiflow.monitor.paged"]}, "order": "ASC"}}
        found = prefect._client.post("/events/filter", json=query).json()["events"]
        return len(found) == 2 and [(each["event"], each["payload"]["features"]) for each in found]

    assert eventually(events) == [("sensiflow.drift.started", ["fee"]), ("sensiflow.drift.ended", ["fee"])]


def test_a_dead_webhook_loses_no_run_and_gets_its_alert_later():
    audit(MODEL, X, name="churn", **QUICK)
    with listening() as hook:
        hook.takes = lambda alert: False
        missed = audit(MODEL, X.assign(fee=0.0), name="churn", alert=hook.url, **QUICK)
        hook.takes = lambda alert: True
        audit(MODEL, X.assign(fee=0.0), name="churn", alert=hook.url, **QUICK)

    assert missed.drift.drifted and len(missed.problems) == 1
    assert hook.titles == ["churn: 'fee' now holds one value"]


def test_a_window_takes_its_own_rows_and_an_empty_one_is_recorded():
    table = dated([1, 2])
    common = {"name": "churn", "time": "day", "zone": "Asia/Tokyo", **QUICK}

    february = audit(
        MODEL, table.drop(columns="left"), table["left"], start="2025-02-01", end="2025-03-01", **common
    )
    march = audit(MODEL, table, start="2025-03-01", end="2025-04-01", **common)

    rows = table[table["day"].dt.month == 2]
    expected = sensiflow.measure(MODEL, rows[FEATURES], rows["left"], **QUICK)
    pd.testing.assert_frame_equal(february.result.table, expected.table)
    assert february.run.window_start.isoformat() == "2025-01-31T15:00:00+00:00"
    assert (march.run.status, march.result, march.drift) == ("empty", None, None)


def test_groups_that_were_found_stay_those_of_the_baseline():
    first = audit(MODEL, X.assign(noise=X["fee"]), name="churn", groups="auto", **QUICK)
    second = audit(MODEL, X, name="churn", groups="auto", **QUICK)

    assert list(first.result.groups.values()) == [("fee", "noise")]
    assert second.result.groups == first.result.groups
    assert second.drift.verdict != "incomparable"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "churn", "row": 5}, "no option 'row'. Closest: 'rows'"),
        ({}, "missing a required .*'name'"),
        ({"name": "churn", "repeats": 0}, "repeats must be a whole number"),
        ({"name": "churn", "start": "2025-01-01"}, "needs both start and end"),
        ({"name": "churn", "y": Y[:5]}, "has 5 labels"),
        ({"name": "churn", "alert": "env:NOT_SET", "unattended": False}, "NOT_SET is not set"),
    ],
)
def test_bad_input_is_refused_and_makes_no_history(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        audit(MODEL, X, **options)
    assert not (tmp_path / "home").exists()
