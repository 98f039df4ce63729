import math
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from made_results import USUAL, assert_same, day, full, made
from sqlalchemy import Engine, event

from sensiflow import History, InputError
from sensiflow.periods import Window

pytestmark = pytest.mark.quick

AWKWARD = [
    "=1+1",
    "<b>x</b>",
    "it's",
    '"; DROP TABLE sf_runs; --',
    "a.b[0]",
    "100%",
    ":name",
    "naïve 🙂",
    "a\nb",
]


def test_a_result_comes_back_whole(history):
    assert_same(history.load(history.record("churn", full())), full())


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=12)
@given(st.dictionaries(st.text(max_size=12), st.floats(allow_infinity=False), min_size=1, max_size=6))
def test_any_names_and_figures_come_back_exactly(history, figures):
    result = made(dict.fromkeys(figures, 1.0))
    result.table["sensitivity"] = pd.Series(figures)
    assert_same(history.load(history.record("churn", result)), result)


def test_names_are_kept_as_typed(history):
    name = " ".join(AWKWARD)
    history.record(name, made(dict.fromkeys(AWKWARD, 1.0)), version=name)
    assert history.monitors() == [name]
    assert history.runs(name)["version"].tolist() == [name]
    assert set(history.table(name)["feature"]) == set(AWKWARD)
    assert set(history.shares(name, AWKWARD)["feature"]) == set(AWKWARD)


def test_each_call_is_a_new_run_unless_its_key_is_known(history):
    plain = [history.record("churn", made()) for _ in range(2)]
    keyed = [history.record("churn", made(), key="attempt") for _ in range(2)]
    elsewhere = history.record("fraud", made(), key="attempt")
    assert keyed[0] == keyed[1] != elsewhere
    assert history.runs("churn")["run_id"].tolist() == [*plain, keyed[0]]


def test_a_run_that_fails_midway_leaves_nothing(history):
    def fail(connection, cursor, statement, *rest):
        if statement.startswith("INSERT INTO sf_features"):
            raise KeyboardInterrupt

    event.listen(Engine, "before_cursor_execute", fail)
    try:
        with pytest.raises(KeyboardInterrupt):
            history.record("churn", made(), key="attempt")
    finally:
        event.remove(Engine, "before_cursor_execute", fail)
    assert history.monitors() == []
    assert_same(history.load(history.record("churn", made(), key="attempt")), made())


def test_runs_are_ordered_by_their_windows_and_page_from_the_newest(history):
    for number in (2, 0, 3, 1):
        history.record("churn", made(), version=str(number), window=day(number))
    assert history.runs("churn")["version"].tolist() == ["0", "1", "2", "3"]
    assert history.runs("churn", last=2, skip=1)["version"].tolist() == ["1", "2"]
    assert history.table("churn", last=2)["version"].unique().tolist() == ["2", "3"]
    assert history.latest("churn").version == "3"


def test_times_are_stored_in_utc_across_a_change_of_clocks(history):
    paris = ZoneInfo("Europe/Paris")
    window = Window(datetime(2026, 3, 29, tzinfo=paris), datetime(2026, 3, 30, tzinfo=paris))
    run = history.run(history.record("churn", made(), window=window))
    assert run.window_start.isoformat() == "2026-03-28T23:00:00+00:00"
    assert run.window_end.isoformat() == "2026-03-29T22:00:00+00:00"
    assert abs((datetime.now(UTC) - run.recorded_at).total_seconds()) < 600


def test_the_table_has_a_row_per_run_and_feature_with_and_without_labels(history):
    first, second = history.record("churn", made()), history.record("churn", full())
    table = history.table("churn").set_index(["run_id", "feature"])
    assert table.loc[first, "share"].to_dict() == pytest.approx(USUAL)
    assert math.isnan(table.loc[(first, "age"), "importance"])
    assert table.loc[(second, "age"), "importance"] == 0.0125
    assert history.table("churn", fold="train")["feature"].tolist() == ["age", "income"]


def test_the_leaders_include_one_that_has_fallen_from_the_baseline(history):
    history.record("churn", made())
    history.record("churn", made(stuck=["income"]))
    assert history.leaders("churn", top=2) == ["age", "income"]
    assert history.shares("churn", top=2)["share"].round().tolist() == [40, 25, 42, 0]
    assert history.feature("churn", "income")["share"].tolist() == pytest.approx([40, 0])
    assert history.feature("churn", "unheard of").empty


def test_where_the_model_came_from_is_kept_without_passwords(history):
    sources = {"model_source": "/models/churn.joblib", "data_source": "postgresql://me:hunter2@db/sales"}
    run = history.run(history.record("churn", made(), version=7, **sources))
    assert (run.model_source, run.model_fingerprint, run.version) == ("/models/churn.joblib", "model-1", "7")
    assert "hunter2" not in run.data_source
    assert run.data_source.endswith("db/sales")


def test_an_undefined_score_is_stored_as_missing(history):
    result = made(labels=True)
    run_id = history.record("churn", replace(result, scores=replace(result.scores, score=math.nan)))
    assert history.run(run_id).score is None


def test_what_is_unknown_is_refused_by_name(history):
    history.record("churn", made())
    with pytest.raises(InputError, match=r"no monitor 'chrun'\. Closest: 'churn'"):
        history.runs("chrun")
    for run_id in (99, 10**30, "one"):
        with pytest.raises(InputError, match="has no run"):
            history.load(run_id)
    for name in ("", "x" * 201, None):
        with pytest.raises(InputError, match="1 to 200 characters"):
            history.record(name, made())
    with pytest.raises(InputError, match="not a DataFrame"):
        history.record("churn", made().table)
    with pytest.raises(InputError, match="last counts runs"):
        history.runs("churn", last=-1)


def test_a_read_only_history_reads_and_does_not_write(history, url):
    run_id = history.record("churn", made())
    reader = History(url, read_only=True)
    assert_same(reader.load(run_id), made())
    with pytest.raises(InputError, match="read-only"):
        reader.record("churn", made())
