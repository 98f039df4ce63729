import csv
import json

import pandas as pd
import pytest
from made_results import day, made
from sqlalchemy import text

from sensiflow import InputError
from sensiflow.monitoring import export as exporting
from sensiflow.monitoring.export import export
from sensiflow.monitoring.monitor import Monitor
from sensiflow.store.runs import Origin

pytestmark = pytest.mark.quick


@pytest.fixture
def filled(audit, monitor, history, monkeypatch):
    monkeypatch.setattr(exporting, "_BATCH_RUNS", 2)
    audit(0), audit(1, stuck=["income"]), audit(1, stuck=["income"], labels=True)
    monitor.record_empty(Origin(window=day(2)))
    return history


def test_a_csv_holds_every_run_with_unrounded_figures(filled, tmp_path):
    table = pd.read_csv(export(filled, "churn", tmp_path / "out.csv"), dtype=str)
    assert table["status"].tolist() == ["measured"] * 10 + ["empty"]
    assert list(map(float, table["share"].dropna())) == filled.table("churn")["share"].tolist()
    assert pd.Timestamp(table["window_end"].iloc[-1]) == day(2).end


def test_json_is_strict_and_nests_features_in_runs(filled, tmp_path):
    found = json.loads(export(filled, "churn", tmp_path / "out.json").read_text(), parse_constant=pytest.fail)
    assert [len(run["features"]) for run in found["runs"]] == [5, 5, 0]
    assert [run["features"][0]["importance"] for run in found["runs"][:2]] == [None, 0.0125]
    assert [(each["features"], each["ended"]) for each in found["episodes"]] == [(["income"], None)]


def test_formulas_stay_text_in_a_csv(history, tmp_path):
    risky, plain = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1"], ['a,"b"\nc', "<b>", "x=1"]
    Monitor(history, "=name").record(made(dict.fromkeys(risky + plain, 1.0)), Origin(version="=2"))
    with export(history, "=name", tmp_path / "out.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["feature"] for row in rows] == [f"'{name}" for name in risky] + plain
    assert (rows[0]["monitor"], rows[0]["version"]) == ("'=name", "'=2")


def test_an_export_that_fails_leaves_the_old_file(history, tmp_path):
    (folder := tmp_path / "exports").mkdir()
    (old := folder / "out.csv").write_text("old")
    for path, words in {
        old: "no monitor",
        folder / "out.xls": "ends in",
        folder / "no/out.csv": "written",
    }.items():
        with pytest.raises(InputError, match=words):
            export(history, "churn", path)
    assert [path.read_text() for path in folder.iterdir()] == ["old"]


def test_the_views_show_the_same_history_in_plain_sql(filled):
    queries = {
        "SELECT verdict FROM sensiflow_runs WHERE monitor = 'churn' ORDER BY time": [
            "baseline",
            "drifted",
            None,
        ],
        "SELECT round(share) FROM sensiflow_features WHERE feature = 'income' ORDER BY time": [40, 0],
        "SELECT features FROM sensiflow_episodes WHERE ended IS NULL": ['["income"]'],
        "SELECT kind FROM sensiflow_alerts WHERE delivered_at IS NULL": ["started", "started"],
    }
    with filled.database.reading() as connection:
        assert {query: connection.scalars(text(query)).all() for query in queries} == queries
