from pathlib import Path

import pytest
from flows.harness import customers, dated, saved, trained

from sensiflow import History

pytestmark = pytest.mark.usefixtures("prefect")
CHURN = "--name churn --target left --no-curves --repeats 2"


def test_an_audit_reports_its_run_and_its_drift_and_still_ends_well(run):
    first = run(f"audit model.joblib test.csv {CHURN} --version 7 --json").json
    saved("test.csv", customers(seed=1).assign(fee=0))
    second = run(f"audit model.joblib test.csv {CHURN} --report drift.html")

    assert (first["run_id"], first["run"]["version"], first["drift"]["drifted"]) == (1, "7", False)
    assert sum(each["share"] for each in first["features"]) == pytest.approx(100)
    assert second.status == 0
    assert "Drift in 'fee'." in second.out and "now holds one value" in second.out
    assert "Drift in" in Path("drift.html").read_text()


@pytest.mark.parametrize(("flag", "events"), [("", []), ("--alert-on-shift", ["sensiflow.shift.started"])])
def test_a_shift_ends_well_and_alerts_only_if_asked(run, flag, events):
    line, table = f"audit model.joblib test.csv {CHURN} --no-prefect {flag}", customers(3000)
    saved("test.csv", table), run(line)
    saved("test.csv", table.assign(tenure=0.8 * table["tenure"], fee=1.2 * table["fee"]))

    ending = run(f"{line} --dashboard https://ml.example.com/ --json")

    assert (ending.status, ending.json["drift"]["verdict"]) == (0, "shifted")
    assert [each["event"] for each in ending.json["alerts"]] == events
    assert all(each["body"].endswith("https://ml.example.com/run?id=2") for each in ending.json["alerts"])


def test_a_dashboard_with_a_password_is_refused_and_not_repeated(run):
    ending = run(f"audit model.joblib test.csv {CHURN} --dashboard https://ann:marked@ml.example.com")
    assert ending.status == 2 and "no password" in ending.err and "marked" not in ending.err


def test_the_gate_ends_with_3_and_its_reasons_until_it_is_overruled(run):
    run(f"audit model.joblib test.csv {CHURN}")
    line = f"gate {saved('new.joblib', trained(1, scrambled='fee'))} test.csv {CHURN}"

    stopped, overruled = run(line), run(f"{line} --accept --json")

    assert stopped.status == 3
    assert all(
        words in stopped.out for words in ("stopped the new model", "'fee' fell", "By the model", "--accept")
    )
    assert (overruled.status, overruled.json["accepted"]) == (0, True)
    assert overruled.json["drift"]["table"][0]["feature"] == "fee"


def test_a_backfill_lists_its_windows(run):
    line = f"backfill model.joblib {saved('year.csv', dated([1, 3]))} {CHURN} --time day --every month"

    assert "3 windows (1 baseline, 1 empty, 1 ok), of which 3 new" in run(line).out
    again = run(f"{line} --json").json
    assert (again["new"], [each["rows"] for each in again["runs"]]) == (0, [300, 0, 300])


def test_bad_input_leaves_the_history_as_it_was(run):
    run(f"audit model.joblib test.csv {CHURN}")
    Path("cut.joblib").write_bytes(Path("model.joblib").read_bytes()[:200])
    Path("cut.parquet").write_bytes(customers().to_parquet()[:900])
    before = Path("home/history.db").read_bytes()

    endings = [
        run(f"audit cut.joblib test.csv {CHURN}"),
        run(f"audit model.joblib cut.parquet {CHURN}"),
        run(f"audit model.joblib gone.csv {CHURN}"),
        run(f"audit model.joblib postgresql://ann:marked@127.0.0.1:1/db {CHURN} --query", "select 1"),
    ]

    assert [(each.status, each.out, "marked" in each.err) for each in endings] == [(2, "", False)] * 4
    assert Path("home/history.db").read_bytes() == before
    assert run(f"audit model.joblib gone.csv {CHURN} --unattended").status == 2
    assert History().runs("churn")["status"].tolist() == ["measured", "failed"]


def test_a_history_that_is_down_is_status_1_without_its_password(run):
    ending = run(f"audit model.joblib test.csv {CHURN} --db postgresql://ann:marked@127.0.0.1:1/db")
    assert ending.status == 1
    assert "cannot be used" in ending.err and "marked" not in ending.err
