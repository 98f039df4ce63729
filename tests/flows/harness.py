"""One real Prefect server for a test process, and a small model with its rows."""

import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

FEATURES = ["tenure", "fee", "calls", "noise"]
QUICK = {"curves": False, "repeats": 2}


@pytest.fixture
def prefect(monkeypatch, tmp_path):
    """A client of the temporary server that the flows start. Each test has its own history, and no waits."""
    from prefect import get_client
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    from sensiflow.flows.runtime import server
    from sensiflow.tasks.step import Step

    monkeypatch.setenv("SENSIFLOW_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(Step, "retry_delay_seconds", property(lambda _: 0, lambda *_: None), raising=False)
    with server.connected(), get_client(sync_client=True) as client:
        yield client
        EventsWorker.drain_all(timeout=30)
        APILogWorker.drain_all(timeout=30)


def customers(rows=600, seed=0):
    draw = np.random.default_rng(seed)
    X = pd.DataFrame(draw.normal(size=(rows, 4)), columns=FEATURES)
    return X.assign(left=(X @ [2, 1.5, 1, 0] + draw.logistic(size=rows) > 0).astype(int))


def trained(seed=100, scrambled=None):
    table = customers(2000, seed)
    if scrambled:
        table[scrambled] = table[scrambled].to_numpy()[::-1]
    return LogisticRegression().fit(table[FEATURES], table["left"])


def dated(months, rows=300):
    parts = [customers(rows, month).assign(day=pd.Timestamp(2025, month, 10)) for month in months]
    return pd.concat(parts, ignore_index=True)


def saved(path, thing):
    if isinstance(thing, pd.DataFrame):
        thing.to_csv(path, index=False)
    else:
        joblib.dump(thing, path)
    return str(path)


def last_flow_run(client):
    return client.read_flow_runs(sort="START_TIME_DESC", limit=1)[0]


def eventually(read, seconds=60):
    """The server records tasks and events a little after they happen."""
    deadline = time.monotonic() + seconds
    while not (found := read()):
        assert time.monotonic() < deadline, "the server never recorded it"
        time.sleep(0.1)
    return found


def task_states(client, last):
    """The latest flow run's tasks in their order, once the one named `last` has ended."""
    from prefect.client.schemas.filters import FlowRunFilter

    of_run = FlowRunFilter(id={"any_": [last_flow_run(client).id]})

    def read():
        runs = sorted(client.read_task_runs(flow_run_filter=of_run), key=lambda run: run.expected_start_time)
        states = [(run.name.rpartition("-")[0], run.state_name) for run in runs]
        return states if runs and states[-1][0] == last and runs[-1].end_time else None

    return eventually(read)


def files_holding(marker, *folders):
    files = (file for folder in folders for file in Path(folder).rglob("*") if file.is_file())
    return [file for file in files if marker.encode() in file.read_bytes()]
