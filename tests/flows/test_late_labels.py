"""A daily audit under cron, whose labels come two days after each window."""

from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from deploy.served import rows, train

import sensiflow
from sensiflow.cli import main
from sensiflow.monitoring.monitor import Monitor
from sensiflow.runs import labelling, late_labels, revisiting
from sensiflow.store import runs

FIRST = datetime(2025, 3, 1, tzinfo=UTC)
TABLE = rows(pd.date_range(FIRST, periods=2000, freq="864s")).rename_axis("id").reset_index()


class Cron:
    def __init__(self, folder):
        self.folder, self.now, self.labels = folder, FIRST, folder / "labels.csv"
        self.model = train(folder / "model.joblib")
        self.history = sensiflow.History(folder / "history.db")
        TABLE.drop(columns="spend").to_parquet(folder / "rows.parquet")
        self.arrive(TABLE)

    def arrive(self, table):
        table[["id", "spend"]].to_csv(self.labels, index=False)

    def audit(self, day, data="rows.parquet", time="at"):
        """On the morning after that day."""
        start, end = FIRST + timedelta(day), FIRST + timedelta(day + 1)
        self.now = end + timedelta(hours=6)
        late = {"labels": self.labels, "labels_key": "id", "labels_delay": "2d"}
        where = {"name": "m", "db": str(self.folder / "history.db"), "start": start, "end": end, "time": time}
        done = sensiflow.audit(self.model, self.folder / data, curves=False, repeats=1, **late, **where)
        assert done.run.status == "measured"
        return [((each.window.start - FIRST).days, each.state) for each in done.revisited]

    @property
    def events(self):
        return [each.event.removeprefix("sensiflow.") for each in Monitor(self.history, "m").alerts()]


@pytest.fixture
def cron(tmp_path, monkeypatch):
    cron = Cron(tmp_path)

    class Clock(datetime):
        @classmethod
        def now(cls, zone):
            return cron.now

    for module in (labelling, late_labels, revisiting, runs):
        monkeypatch.setattr(module, "datetime", Clock)
    return cron


def test_each_window_gets_its_labels_once_oldest_first_and_a_run_does_a_bounded_part(cron, monkeypatch):
    assert [cron.audit(day) for day in (0, 1, 2, 2)] == [[], [], [(0, "labelled")], []]
    monkeypatch.setattr(late_labels, "MOST_WINDOWS", 1)
    assert [cron.audit(day) for day in (6, 6, 6)] == [[(1, "labelled")], [(2, "labelled")], []]
    assert cron.audit(1) == []
    assert cron.history.runs("m")["labelled_rows"].tolist() == [100, 100, 100, 0]
    assert cron.events == []


def test_trouble_with_the_labels_costs_no_audit_and_alerts_once(cron):
    cron.labels.unlink()
    assert [cron.audit(day) for day in range(4)][2:] == [[(0, "failed")]] * 2
    cron.arrive(pd.concat([TABLE, TABLE[:2]]))
    assert cron.audit(4) == [(0, "failed"), (1, "labelled"), (2, "labelled")]
    assert cron.events == ["labels.started"]
    assert cron.history.runs("m")["message"].str.contains("duplicate keys: 2 of").sum() == 1
    cron.arrive(TABLE)
    assert cron.audit(5) == [(0, "labelled"), (3, "labelled")]
    assert cron.events == ["labels.started", "labels.ended"]


def test_labels_are_waited_for_a_week_and_then_said_never_to_have_come(cron):
    cron.arrive(TABLE[195:])
    assert [cron.audit(day) for day in (0, 1, 3)][-1] == [(0, "waiting"), (1, "waiting")]
    assert cron.events == []
    assert cron.audit(10) == [(0, "given up"), (1, "labelled"), (3, "labelled")]
    assert cron.audit(10) == []
    assert [each.title for each in Monitor(cron.history, "m").alerts()] == ["m: a window's labels never came"]


@pytest.mark.parametrize("kept", [True, False])
def test_labels_meet_the_model_that_served_or_none(cron, kept):
    cron.audit(0), cron.audit(1)
    cron.model = train(cron.folder / "new.joblib" if kept else cron.model, seed=1)
    state = "labelled" if kept else "given up"
    assert [cron.audit(day) for day in (2, 3, 3)] == [[(0, state)], [(1, state)], []]
    measured = cron.history.runs("m").query("status == 'measured'")
    assert measured["model_fingerprint"].factorize()[0].tolist() == [0, 0, 1, 1]
    assert cron.events == ([] if kept else ["labels.started"])


def test_a_table_without_times_must_still_hold_the_windows_own_rows(cron):
    for day, name in enumerate(["0.csv", "today.csv", "today.csv", "today.csv"]):
        TABLE[100 * day :][:100].drop(columns="spend").to_csv(cron.folder / name, index=False)
        found = cron.audit(day, name, time=None)
        assert found == {2: [(0, "labelled")], 3: [(1, "given up")]}.get(day, [])


def test_the_command_fails_on_trouble_and_keeps_the_labels_password_to_itself(tmp_path, capsys):
    cron = Cron(tmp_path)
    window = ["--time", "at", "--start", "2025-03-01", "--end", "2025-03-02"]
    labels = ["--labels", "nodriver://me:marked@host/db", "--labels-query", "select 1", "--labels-key", "id"]
    given = [
        "audit",
        str(cron.model),
        str(tmp_path / "rows.parquet"),
        *window,
        *labels,
        "--labels-delay",
        "1d",
    ]
    assert main([*given, "--name", "m", "--db", str(tmp_path / "history.db"), "--no-prefect", "--json"]) == 1
    out, err = capsys.readouterr()
    assert '"state": "failed"' in out
    assert "marked" not in out + err + cron.history.runs("m").to_csv()
