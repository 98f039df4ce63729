"""The operators under a real Airflow, through `airflow dags test`."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from flows.harness import FEATURES, customers, prefect, saved, trained  # noqa: F401
from made_results import assert_same

import sensiflow
from sensiflow import History, flows
from sensiflow.cli import main
from sensiflow.monitoring.monitor import Monitor

EXAMPLE = Path(__file__).parents[2] / "deploy/airflow_dag.py"
TRIALS = """
import json, os
from datetime import UTC, datetime, timedelta

import pandas as pd
from airflow.sdk import DAG, task

from sensiflow import InputError
from sensiflow.airflow import AuditOperator, GateOperator

FOLDER = os.environ["AIRFLOW_VAR_CHURN_FOLDER"]
GIVEN = {"model": f"{FOLDER}/first.joblib", "data": f"{FOLDER}/scored.csv", "target": "left"}


class LosesItsAnswer(AuditOperator):
    def execute(self, context):
        answer = super().execute(context)
        if context["ti"].try_number == 1:
            raise OSError("The worker was lost.")
        return answer


@task(trigger_rule="all_done")
def keep(*answers):
    with open(f"{FOLDER}/xcoms.json", "w") as file:
        json.dump(answers, file)


retries = {"retries": 1, "retry_delay": timedelta(0)}
with DAG("trials", schedule="@daily", start_date=datetime(2025, 1, 1, tzinfo=UTC), default_args=retries):
    audit = LosesItsAnswer(task_id="retried", name="retried", **GIVEN)
    gate = GateOperator(task_id="gate", name="retried", **GIVEN | {"model": f"{FOLDER}/candidates/2.joblib"})
    audit >> gate
    linked = {"name": "linked", "alert_on_shift": True, "dashboard": "https://{{ dag.dag_id }}.example.com"}
    calm = AuditOperator(task_id="calm", **linked, **GIVEN)
    stuck = AuditOperator(task_id="stuck", **linked, **GIVEN | {"data": f"{FOLDER}/stuck.csv"})
    calm >> stuck
    keep(audit.output, gate.output, stuck.output)
    AuditOperator(task_id="last", name="last", time="scored_at", last="day", **GIVEN)
    AuditOperator(task_id="no_interval", name="no interval", time="scored_at", **GIVEN)
    AuditOperator.partial(
        task_id="mapped", model=GIVEN["model"], data=GIVEN["data"], options={"target": "left"}
    ).expand(name=["east", "west"])

    refused = []
    for leak in (
        {"data": pd.DataFrame()},
        {"db": "postgresql://ann:word@host/db"},
        {"alert": "json://host/token"},
        {"dashboard": "https://host/?token=word"},
    ):
        try:
            AuditOperator(task_id="leak", name="leak", dag=DAG("aside"), **GIVEN | leak)
        except InputError as refusal:
            refused.append(str(refusal))
    with open(f"{FOLDER}/refused.txt", "w") as file:
        print(*refused, sep="\\n", file=file)
"""


class Airflow:
    def __init__(self, folder):
        self.folder, self.db = folder, folder / "history.db"
        self.environment = os.environ | {
            "AIRFLOW_HOME": str(folder / "airflow"),
            "AIRFLOW__CORE__DAGS_FOLDER": str(folder / "dags"),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW_VAR_CHURN_FOLDER": str(folder),
            "SENSIFLOW_HOME": str(folder),
        }

    def command(self, *words):
        line = [sys.executable, "-m", "airflow", *words]
        return subprocess.run(line, env=self.environment, capture_output=True, text=True)

    def run(self, dag, *words):
        """The state and the tries of each task in the new DAG run, and the log."""
        done = self.command("dags", "test", dag, *words)
        with closing(sqlite3.connect(self.folder / "airflow/airflow.db")) as database:
            latest = "run_id = (SELECT run_id FROM dag_run ORDER BY id DESC LIMIT 1) AND dag_id = ?"
            query = f"SELECT task_id, state, try_number FROM task_instance WHERE {latest} ORDER BY try_number"
            states = {task: (state, tries) for task, state, tries in database.execute(query, [dag])}
        assert states, done.stdout + done.stderr
        return states, done.stdout


@pytest.fixture(scope="module")
def airflow(tmp_path_factory):
    folder = tmp_path_factory.mktemp("airflow")
    (folder / "dags").mkdir(), (folder / "candidates").mkdir()
    shutil.copy(EXAMPLE, folder / "dags")
    (folder / "dags/trials.py").write_text(TRIALS)
    for name in ("model", "first"):
        saved(folder / f"{name}.joblib", trained())
    saved(folder / "candidates/2.joblib", trained(101, scrambled="tenure"))
    saved(folder / "candidates/3.joblib", trained(102))
    days = [customers(600 + day, day).assign(scored_at=f"2025-03-0{day} 12:00") for day in (1, 2, 3)]
    saved(folder / "scored.csv", pd.concat(days)), saved(folder / "holdout.csv", customers(seed=9))
    saved(folder / "stuck.csv", pd.concat(days).assign(fee=0.0))
    started = Airflow(folder)
    migrated = started.command("db", "migrate")
    assert migrated.returncode == 0, migrated.stderr
    return started


@pytest.fixture(scope="module")
def audited(airflow):
    states, _ = airflow.run("churn_audit", "2025-03-02")
    assert states == {"audit": ("success", 1)}
    return History(airflow.db).latest("churn")


def test_an_audit_takes_the_tasks_data_interval(audited):
    assert (f"{audited.window_start:%F %R}", f"{audited.window_end:%F %R}", audited.rows) == (
        "2025-03-01 00:00",
        "2025-03-02 00:00",
        601,
    )


def test_a_stopped_model_is_not_promoted_or_tried_again_and_a_sound_one_is(airflow, audited):
    def serves(name):
        return (airflow.folder / "model.joblib").read_bytes() == (airflow.folder / name).read_bytes()

    states, log = airflow.run("churn_retrain", "--conf", json.dumps({"version": "2"}))
    assert (states["gate"], states["promote"][0]) == (("failed", 1), "upstream_failed")
    assert "The gate did not accept the model" in log and serves("first.joblib")

    states, _ = airflow.run("churn_retrain", "--conf", json.dumps({"version": "3"}))
    assert states == {"gate": ("success", 1), "promote": ("success", 1)}
    assert serves("candidates/3.joblib")
    runs = History(airflow.db).runs("churn")
    assert runs[["version", "verdict"]].values.tolist()[1:] == [["2", "stopped"], ["3", "accepted"]]


def test_retries_mapped_tasks_and_schedules_without_an_interval(airflow):
    states, log = airflow.run("trials", "2025-03-03T00:00")
    history = History(airflow.db)

    assert states["retried"] == ("success", 2) and history.runs("retried")["kind"].tolist() == [
        "audit",
        "gate",
    ]
    xcoms = (airflow.folder / "xcoms.json").read_text()
    assert [(each["verdict"], each["features"]) for each in json.loads(xcoms)] == [
        ("baseline", []),
        ("stopped", ["tenure"]),
        ("drifted", ["fee"]),
    ]
    assert len(xcoms) < 1000
    stuck = json.loads(xcoms)[-1]
    assert (stuck["shifted"], [(each["feature"], each["rows"]) for each in stuck["impact"]]) == (
        [],
        [("fee", 1)],
    )
    [alert] = Monitor(history, "linked").alerts()
    assert alert.body.endswith(f"https://trials.example.com/run?id={stuck['run_id']}")
    assert history.latest("last").rows == 602
    assert states["no_interval"] == ("failed", 1) and "has no data interval" in log
    assert history.runs("no interval")["status"].tolist() == ["failed"]
    assert history.latest("east").rows == history.latest("west").rows == 1806


def test_rows_and_passwords_are_kept_out_of_airflows_database(airflow, audited):
    rows, password, token, link = (airflow.folder / "refused.txt").read_text().splitlines()
    assert "must be text" in rows and "holds a password" in password and "is a secret" in token
    assert "no password, token or query" in link


@pytest.mark.usefixtures("prefect")
def test_the_function_the_flow_the_commands_and_the_operator_store_the_same_run(airflow, audited, tmp_path):
    model, data = (str(airflow.folder / name) for name in ("first.joblib", "scored.csv"))
    options = {"time": "scored_at", "target": "left", "start": "2025-03-01", "end": "2025-03-02"}
    sensiflow.audit(model, data, name="function", **options)
    flows.audit(model, data, name="flow", **options)
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    assert main(["audit", model, data, "--name", "command", *flags]) == 0
    assert main(["audit", model, data, "--name", "plain command", "--no-prefect", *flags]) == 0

    history, expected = History(), History(airflow.db).load(audited.run_id)
    assert len(history.monitors()) == 4
    for name in history.monitors():
        run = history.latest(name)
        own = {
            field: getattr(audited, field) for field in ("run_id", "monitor", "recorded_at", "model_source")
        }
        assert replace(run, **own) == audited
        assert_same(replace(history.load(run.run_id), timings=expected.timings, plan=expected.plan), expected)
