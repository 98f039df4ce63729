import numpy as np
import pandas as pd
import pytest
from flows.harness import FEATURES, QUICK, dated, saved, task_states, trained
from monitoring.webhook import listening

import sensiflow
from sensiflow import History, InputError
from sensiflow.flows import backfill

pytestmark = pytest.mark.usefixtures("prefect")
MODEL = trained()
MONTHLY = {"name": "churn", "time": "day", "every": "month", "target": "left", **QUICK}


def test_it_goes_past_thin_windows_pages_nobody_and_adds_nothing_the_second_time(prefect, tmp_path):
    table = pd.concat([dated([1, 2, 5]), dated([4], rows=1)], ignore_index=True)
    table.loc[table["day"].dt.month == 2, "fee"] = 0
    data = saved(tmp_path / "year.csv", table)

    with listening() as hook:
        first, second = (backfill(MODEL, data, alert=hook.url, groups="auto", **MONTHLY) for _ in range(2))

    assert [each.run.verdict or each.run.status for each in first] == [
        "baseline",
        "drifted",
        "empty",
        "empty",
        "ok",
    ]
    assert [(each.run.run_id, each.new) for each in second] == [(each.run.run_id, False) for each in first]
    assert len(History().runs("churn")) == 5 and hook.titles == []
    assert [name for name, _ in task_states(prefect, "publish windows")].count("audit window") == 5


def test_a_window_has_the_numbers_of_its_rows_alone():
    table = dated([1, 2, 3])
    (outcome,) = backfill(MODEL, table, start="2025-02-01", end="2025-03-15", **MONTHLY)

    rows = table[table["day"].dt.month == 2]
    expected = sensiflow.measure(MODEL, rows[FEATURES], rows["left"], **QUICK)
    pd.testing.assert_frame_equal(History().load(outcome.run.run_id).table, expected.table, check_dtype=False)


def test_a_window_that_the_model_fails_on_is_recorded_once_and_the_rest_follow():
    table = dated([1, 2, 3])
    table.loc[table["day"].dt.month == 2, "fee"] = np.nan

    for _ in range(2):
        backfill(MODEL, table, **MONTHLY)

    assert History().runs("churn")["status"].tolist() == ["measured", "failed", "measured"]


def test_a_wrong_option_is_not_recorded_for_every_window():
    with pytest.raises(InputError, match="no_such"):
        backfill(MODEL, dated([1, 2]), metric="no_such", **MONTHLY)
    assert History().monitors() == []
