"""What only whole processes show."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest
from flows.harness import customers, saved, trained

from sensiflow import History
from sensiflow.monitoring.monitor import Monitor


@pytest.fixture
def start(tmp_path):
    """Starts Python in a new home, without the settings that the other tests have."""
    saved(tmp_path / "model.joblib", trained()), saved(tmp_path / "test.csv", customers())
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "DO_NOT"))
    }
    homes = {"PREFECT_HOME": str(tmp_path / "prefect"), "SENSIFLOW_HOME": str(tmp_path / "home")}

    def python(*arguments, **variables):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(
            [sys.executable, *arguments], cwd=tmp_path, env=inherited | homes | variables, **pipes
        )

    return python


def servers(folder):
    found = psutil.process_iter(["cmdline", "cwd"])
    here = (each for each in found if each.info["cwd"] == str(folder))
    return [each for each in here if "sensiflow.flows.runtime.server_process" in (each.info["cmdline"] or ())]


def test_help_needs_no_pandas_and_measure_no_prefect(start):
    code = """if True:
        import sys
        from sensiflow.cli import main
        assert main(["--help"]) == main(["audit", "--help"]) == 0
        assert not {"pandas", "numpy", "prefect"} & set(sys.modules)
        assert main(["measure", "model.joblib", "test.csv"]) == 0
        assert not {"prefect", "sqlalchemy", "altair"} & set(sys.modules)
    """
    process = start("-c", code, PYTHONIOENCODING="ascii", COLUMNS="120")
    out, err = process.communicate()
    assert (process.returncode, err) == (0, "")
    assert "#" * 30 in out


def test_the_functions_and_no_prefect_never_import_prefect(start):
    code = """if True:
        import sys
        import pandas as pd
        import sensiflow
        from sensiflow.cli import main
        pd.read_csv("test.csv").assign(day=["2025-01-15", "2025-02-15"] * 300).to_csv("dated.csv", index=False)
        for job, more in {"backfill": {"time": "day"}, "audit": {}, "gate": {}}.items():
            getattr(sensiflow, job)("model.joblib", "dated.csv", name="function", **more)
            flags = [f"--{name}={value}" for name, value in more.items()]
            assert main([job, "model.joblib", "dated.csv", "--name", "command", "--no-prefect", *flags]) == 0
        assert main(["gate", "gone.joblib", "test.csv", "--name", "command", "--no-prefect", "--unattended"]) == 2
        assert [len(sensiflow.History().runs(name)) for name in ("function", "command")] == [4, 5]
        assert "prefect" not in sys.modules
    """
    process = start("-c", code)
    _, err = process.communicate()
    assert process.returncode == 0, err


def test_four_audits_in_a_new_home_all_succeed_on_a_clean_screen_and_lose_no_record(start, tmp_path):
    line = ["-m", "sensiflow.cli", "audit", "model.joblib", "test.csv", "--name", "churn", "--json"]
    processes = [start(*line) for _ in range(4)]
    endings = [each.communicate() for each in processes]

    assert [each.returncode for each in processes] == [0] * 4, endings
    assert sorted(json.loads(out)["run_id"] for out, _ in endings) == [1, 2, 3, 4]
    # A slow machine is told of its progress now and then, in a few words.
    assert all(len(line.split()) <= 3 for _, err in endings for line in err.splitlines()), endings
    assert sorted(History(tmp_path / "home/history.db").runs("churn")["verdict"]) == ["baseline", *["ok"] * 3]
    with closing(sqlite3.connect(tmp_path / "prefect/prefect.db")) as prefect:
        assert prefect.execute("select state_type, count(*) from task_run group by 1").fetchall() == [
            ("COMPLETED", 44)
        ]
    assert servers(tmp_path) == []


def test_a_temporary_server_reports_to_nobody_and_dies_with_its_parent(start, tmp_path):
    parent = start(
        "-c",
        "from sensiflow.flows.runtime import server; server.start(); print(flush=True); import time; time.sleep(99)",
    )
    parent.stdout.readline()
    (server,) = servers(tmp_path)
    variables = server.environ()
    parent.kill()
    parent.communicate()

    assert (variables["DO_NOT_TRACK"], variables["PREFECT_SERVER_ANALYTICS_ENABLED"].lower()) == (
        "1",
        "false",
    )
    psutil.wait_procs([server], timeout=10)
    assert servers(tmp_path) == []


def test_the_demo_tells_its_story_apart_from_the_users_history_and_server(start, tmp_path):
    own = {"SENSIFLOW_DB": str(tmp_path / "real.db"), "PREFECT_API_URL": "http://127.0.0.1:1/api"}
    process = start("-m", "sensiflow.cli", "demo", **own)
    out, err = process.communicate()

    assert process.returncode == 0, err
    history = History(tmp_path / "home/demo/history.db")
    verdicts = ["baseline", *["ok"] * 7, "drifted", "drifted", "ok", "stopped", "accepted"]
    assert history.runs("demo-churn")["verdict"].tolist() == verdicts
    events = [each.event for each in Monitor(history, "demo-churn").alerts()]
    assert events == ["sensiflow.drift.started", "sensiflow.drift.ended", "sensiflow.gate.stopped"]
    report = tmp_path / "home/demo/report.html"
    assert out.endswith(f"Report: {report}\n") and "region = south" in report.read_text()
    assert re.search(r"where region = south\..* flips [\d.]+% of the decisions", out)
    assert re.search(r"higher where region = east \(\d+% of the rows\)\.\n", out)
    assert "How good is it?" in out and "How good is it?" in report.with_name("review.html").read_text()
    assert not (tmp_path / "real.db").exists() and not (tmp_path / "prefect/prefect.db").exists()


def test_an_audit_works_behind_a_proxy_and_a_password_and_its_last_task_is_recorded(tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")} | {
        "HTTP_PROXY": "http://127.0.0.1:1",
        "PREFECT_HOME": str(tmp_path / "prefect"),
        "SENSIFLOW_HOME": str(tmp_path / "home"),
        "PREFECT_SERVER_API_AUTH_STRING": "ann:word",
        "PREFECT_API_AUTH_STRING": "ann:word",
    }
    script = """if True:
        import httpx, numpy as np
        from sensiflow.flows import audit
        from sensiflow.flows.runtime import server

        answers, get = [], httpx.Client.get
        httpx.Client.get = lambda *given, **more: answers.append(get(*given, **more)) or answers[-1]
        audit(lambda X: X[:, 0], np.arange(100.0).reshape(50, 2), name="churn", curves=False)
        server.start().stop()
        print(answers[-1].json()["state_type"])
    """
    done = subprocess.run(
        [sys.executable, "-c", script], env=env, capture_output=True, text=True, check=False
    )
    assert done.stdout.strip() == "COMPLETED", done.stderr
