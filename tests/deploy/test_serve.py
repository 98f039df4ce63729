"""One real server for all of these: the one that `sensiflow serve` starts. Each leaves it fit for any other."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event
from unittest import mock

import httpx
import pandas as pd
import pytest
from deploy.served import FEATURES, Site, rows, train, utc
from monitoring.webhook import TOKEN, listening
from prefect.blocks.system import Secret
from prefect.client.schemas.filters import DeploymentFilter, LogFilter
from prefect.events.worker import EventsWorker
from prefect.flow_engine import run_flow
from prefect.logging.handlers import APILogWorker
from prefect.server.schemas.schedules import CronSchedule
from prefect.settings import temporary_settings
from prefect.states import Cancelling, Completed, Running, Scheduled
from store.backends import postgres  # noqa: F401

from sensiflow import History, InputError, backfill
from sensiflow.cli import main
from sensiflow.flows.config.monitors import read_config
from sensiflow.flows.runtime.local_server import local_server
from sensiflow.flows.runtime.paging import all_pages
from sensiflow.flows.scheduled import declare, deployed
from sensiflow.flows.serve.clearing import clear_old_runs
from sensiflow.flows.serve.deployments import catch_up, register
from sensiflow.flows.serve.dispatcher import Dispatcher, _queued_again
from sensiflow.flows.serve.loop import Service
from sensiflow.flows.serve.roster import Roster
from sensiflow.flows.serve.watching import WatchedFile
from sensiflow.flows.triggers import FLOW, reaching, retrained
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.status import status
from sensiflow.store.lock import turn

SERVED = """
[monitors.spend]
trigger = {models = ["models", "slow.py:load"]}
[monitors.untriggered]
[monitors.late]
data = "days.parquet"
time = "at"
last = "day"
labels = "labels.csv"
labels_key = "id"
labels_delay = "2d"
"""
TRIGGER = 'trigger = {models = ["models"]}'
HUNG = 'model = "hung.py:load"'
HOURS = 'data = "hours.parquet"\ntime = "at"\nlast = "hour"\nzone = "Europe/Paris"'


def five_days():
    """On the fourth a feature is stuck, which does no harm. On the fifth the labels no longer follow the rows."""
    table = rows(pd.date_range("2025-03-01", periods=2000, freq="216s", tz="UTC")).assign(id=range(2000))
    stuck, collapsed = table["at"].dt.day == 4, table["at"].dt.day == 5
    table.loc[stuck, "spend"] -= table["visits"]
    table.loc[stuck, "visits"] = 0
    table.loc[collapsed, "spend"] = table["spend"][collapsed].to_numpy()[::-1]
    return table


def await_labels(site):
    """Three days are in the history already."""
    model, data = site.folder / "models/production.joblib", site.folder / "days.parquet"
    five_days().drop(columns="spend").to_parquet(data)
    (site.folder / "labels.csv").write_text("id,spend\n")
    db = str(site.folder / "home/history.db")
    backfill(model, data, name="late", db=db, time="at", every="day", end="2025-03-04", curves=False)


@pytest.fixture(scope="module")
def site(tmp_path_factory, eventually):
    with listening() as hook:
        site = Site(tmp_path_factory.mktemp("site").resolve(), hook)
        await_labels(site)
        with site.served(SERVED, eventually):
            yield site
            # These send to the first server that they saw, for as long as the process lives.
            EventsWorker.drain_all(timeout=30)
            APILogWorker.drain_all(timeout=30)


@pytest.fixture(autouse=True)
def client(site, monkeypatch):
    for name in ("SENSIFLOW_HOME", "ALERT_URL"):
        monkeypatch.setenv(name, site.env[name])
    with reaching() as client:
        yield client
    (site.folder / "hold").unlink(missing_ok=True)


class Unserved:
    """A monitor on the same server that `serve` does not know. Its runs are made in this process."""

    def __init__(self, site, client, name, keys):
        self.client, self.name = client, name
        self.file = site.configure(f"[monitors.{name}]\n{keys}", f"{name}.toml")
        self.config = read_config(self.file)[name]
        declare(self.config)
        self.id = register(client, self.config, self.file)

    def queue(self, at=None, **parameters):
        state = Scheduled(scheduled_time=at)
        return self.client.create_flow_run_from_deployment(self.id, parameters=parameters, state=state)

    def run(self, at=None, **parameters):
        run = self.queue(at, **parameters)
        return self.start(run)

    def start(self, run):
        return run_flow(deployed(lambda _: self.config, tasks=False), flow_run=run, return_type="state")

    def dispatcher(self, limit=1):
        return Dispatcher(self.client, {self.id: self.config}, limit, print)

    def due(self):
        return self.client.get_scheduled_flow_runs_for_deployments([self.id], datetime.now(UTC))


@pytest.fixture
def unserved(site, client):
    return lambda name, keys="": Unserved(site, client, name, keys)


def artifact_keys(client, monitor):
    keys = (each.key for each in client.read_artifacts())
    return {key.rpartition("-")[2] for key in keys if key.startswith(f"{monitor}-audit-")}


def test_the_server_listens_on_loopback_reports_to_no_one_and_shuts_other_pages_out(site):
    server = site.server
    assert {each.laddr.ip for each in server.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
    assert server.environ()["PREFECT_SERVER_ANALYTICS_ENABLED"].lower() == "false"
    answer = httpx.get(f"{site.url}/health", headers={"Origin": "https://example.org"})
    assert "access-control-allow-origin" not in answer.headers


def test_a_bad_model_is_stopped_and_its_alert_reaches_the_webhook(site, eventually, capsys):
    model = train(site.folder / "models/bad.joblib", seed=1, scrambled="age")
    assert main(["retrained", "spend", str(model), "--version", "2", "--wait", "--json"]) == 3
    assert json.loads(capsys.readouterr().out)["verdict"] == "stopped"
    stopped = "the gate stopped version 2, whose loss is"
    assert eventually(lambda: sum(title.startswith(stopped) for title in site.alerts("spend"))) == 1


def test_late_labels_bring_one_alert_for_the_window_that_collapsed_and_none_on_drift(
    site, client, eventually
):
    deployment = client.read_deployment_by_name(f"{FLOW}/late").id

    def served(*times):
        for time_due in times:
            run = client.create_flow_run_from_deployment(
                deployment, state=Scheduled(scheduled_time=utc(time_due))
            )
        eventually(lambda: client.read_flow_run(run.id).state.is_final())
        runs = [(run["verdict"], run["labelled_rows"]) for run in site.runs("late")]
        return runs, [
            each.event.removeprefix("sensiflow.") for each in Monitor(site.history, "late").alerts()
        ]

    verdicts, drift = ["baseline", "ok", "ok", "drifted"], ["drift.started", "drift.ended"]
    assert served("2025-03-05 06:00", "2025-03-06 06:00") == (
        [(each, 0) for each in (*verdicts, "ok")],
        drift,
    )

    five_days()[["id", "spend"]].to_csv(site.folder / "labels.csv", index=False)
    labelled = [(each, 400) for each in (*verdicts, "degraded")]
    assert served("2025-03-06 18:00") == (labelled, [*drift, "performance.degraded"])
    assert Monitor(site.history, "late").alerts()[-1].run_id == site.runs("late")[-1]["run_id"]
    eventually(lambda: len(site.alerts("late")) == 3)


def test_a_scheduled_run_alerts_on_a_shift_with_a_link_if_the_file_asks(site, client, unserved):
    table, data = rows(range(3000)).drop(columns="at"), site.folder / "moving.csv"
    table.to_csv(data, index=False)
    keys = 'data = "moving.csv"\nalert_on_shift = true\ndashboard = "https://ml.example.com"'
    monitor = unserved("moving", keys)
    assert monitor.run().name == "Baseline"
    moved = table.assign(age=0.8 * table["age"], income=1.2 * table["income"])
    moved.assign(spend=table["spend"] + (moved - table)[FEATURES] @ [3, 2, 1]).to_csv(data, index=False)
    assert artifact_keys(client, "moving") == {"summary"}

    assert monitor.run().name == "Shifted"
    assert artifact_keys(client, "moving") == {"summary", "features", "chart"}
    [alert] = Monitor(site.history, "moving").alerts()
    assert alert.event == "sensiflow.shift.started"
    assert alert.body.endswith(f"https://ml.example.com/run?id={alert.run_id}")


def test_a_prefect_event_runs_the_gate(site, eventually):
    event = {
        "id": "0b0e7a52-7a0e-4d53-9d3c-3f1d5a1c0001",
        "occurred": datetime.now(UTC).isoformat(),
        "event": "sensiflow.retrained",
        "resource": {"prefect.resource.id": "sensiflow.monitor.spend"},
        "payload": {"model": str(train(site.folder / "models/good.joblib", seed=2)), "version": 3},
    }
    httpx.post(f"{site.url}/events", json=[event]).raise_for_status()
    [run] = eventually(lambda: site.runs("spend", version="3"))
    assert run["verdict"] == "accepted"


def test_the_sender_hears_of_a_monitor_that_is_unknown_takes_no_models_or_is_not_served(
    site, unserved, capsys
):
    with pytest.raises(InputError, match=r"no monitor 'spent'\. Closest: 'spend'"):
        retrained("spent", "models/good.joblib")
    with pytest.raises(InputError, match="takes no retrained models"):
        retrained("untriggered", "models/good.joblib")
    unserved("idle", TRIGGER)
    assert main(["retrained", "idle", "models/good.joblib"]) == 1
    assert "Nothing is serving 'idle'" in capsys.readouterr().err


def test_a_plain_request_is_answered_with_whether_it_was_taken(site, unserved):
    def post(monitor, **parameters):
        found = httpx.get(f"{site.url}/deployments/name/{FLOW}/{monitor}").json()
        address = f"{site.url}/deployments/{found['id']}/create_flow_run"
        answers = (httpx.post(address, json={"parameters": parameters}).status_code for _ in range(20))
        return next(each for each in answers if each != 503)  # The server's SQLite was busy.

    unserved("plain", TRIGGER)
    assert post("plain", model="models/good.joblib", version=4) == 201
    assert post("plain", model="models/good.joblib", config="other.toml") == 409
    assert post("untriggered", model="models/good.joblib") == 409


def test_the_same_event_twice_records_one_run_but_a_new_model_at_that_path_is_judged(site, unserved):
    monitor = unserved("twice", TRIGGER)
    monitor.run()
    train(site.folder / "models/new.joblib", seed=3, scrambled="age")
    assert [monitor.run(model="models/new.joblib").name for _ in range(2)] == ["Stopped", "Stopped"]
    assert len(site.runs("twice", kind="gate")) == len(site.alerts("twice")) == 1
    train(site.folder / "models/new.joblib", seed=3)
    assert monitor.run(model="models/new.joblib").name == "Accepted"


def test_a_model_outside_the_allowed_places_is_not_loaded_and_alerts_once(site, unserved):
    (site.folder / "outside.py").write_text("open(__file__ + '.ran', 'w')")
    monitor = unserved("guarded", TRIGGER)
    for _ in range(2):
        assert monitor.run(model="outside.py:load").is_failed()
    assert not (site.folder / "outside.py.ran").exists()
    [run] = site.runs("guarded", status="failed")
    assert "outside the places" in run["message"]
    assert site.alerts("guarded") == ["the gate could not judge a model"]


def test_a_retrain_that_names_no_model_does_not_pass_for_an_audit(site, unserved):
    assert unserved("nameless", TRIGGER).run(version="5").is_failed()
    assert "names no model" in site.runs("nameless")[0]["message"]


def test_a_late_run_takes_its_scheduled_window_and_a_second_start_records_nothing(site, unserved):
    monitor = unserved("tardy", HOURS)
    assert all(monitor.run(utc("2025-10-25 22:05")).is_completed() for _ in range(2))
    [run] = site.runs("tardy")
    assert (run["window_start"], run["rows"]) == (utc("2025-10-25 21:00"), 200)


def test_each_hour_is_audited_once_on_the_night_when_the_clocks_go_back(site, unserved):
    monitor, schedule = unserved("autumn", HOURS), CronSchedule(cron="5 * * * *", timezone="Europe/Paris")
    for tick in asyncio.run(schedule.get_dates(start=utc("2025-10-26 00:00"), end=utc("2025-10-26 03:00"))):
        monitor.run(tick.astimezone(UTC))
    starts = [utc("2025-10-25 23:00") + timedelta(hours=hours) for hours in range(3)]
    assert [(run["window_start"], run["rows"]) for run in site.runs("autumn")] == [(at, 200) for at in starts]


def test_windows_that_were_missed_while_the_server_was_down_are_queued(client, unserved):
    monitor = unserved("missed", HOURS)
    last = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(hours=8)
    started = client.create_flow_run_from_deployment(
        monitor.id, state=Scheduled(scheduled_time=last), idempotency_key=f"scheduled {monitor.id}"
    )
    client.set_flow_run_state(started.id, Completed(), force=True)
    hourly = replace(monitor.config, schedule="0 * * * *")
    register(client, hourly, monitor.file)
    catch_up(client, hourly, monitor.id)
    times = [run.expected_start_time for run in monitor.due() if run.idempotency_key]
    assert times[:8] == [last + timedelta(hours=hours) for hours in range(1, 9)]


def test_a_paused_monitor_catches_up_on_nothing_at_a_restart(client, unserved):
    monitor = unserved("paused", HOURS)
    last = Scheduled(scheduled_time=datetime.now(UTC) - timedelta(hours=8))
    started = client.create_flow_run_from_deployment(
        monitor.id, state=last, idempotency_key=f"scheduled {monitor.id}"
    )
    client.set_flow_run_state(started.id, Completed(), force=True)
    client.pause_deployment(monitor.id)
    register(client, replace(monitor.config, schedule="0 * * * *"), monitor.file)
    assert not [run for run in monitor.due() if run.idempotency_key]


def test_a_run_that_is_queued_again_keeps_its_place(client, unserved):
    monitor, now = unserved("requeued"), datetime.now(UTC)
    runs = [monitor.queue(now - timedelta(hours=hours)) for hours in (2, 1)]
    for state in (Running(), _queued_again(runs[0], "Stopped.")):
        client.set_flow_run_state(runs[0].id, state, force=True)
    assert [run.id for run in monitor.due()[:2]] == [run.id for run in runs]


def test_a_failing_run_alerts_through_a_secret_block_that_is_stored_nowhere_else(site, client, unserved):
    Secret(value=site.hook.url).save("pager", _sync=True)
    assert unserved("broken", 'data = "gone.csv"\nalert = "secret:pager"').run().is_failed()
    assert site.alerts("broken") == ["the audit failed"]
    files = [
        site.folder / "serve.log",
        *site.folder.glob("home/history.db*"),
        *site.folder.glob("prefect/prefect.db*"),
    ]
    assert not [file for file in files if TOKEN.encode() in file.read_bytes()]


def test_a_run_that_nobody_is_running_becomes_a_failure_but_not_one_that_runs_elsewhere(
    site, client, unserved
):
    monitor = unserved("abandoned")
    run = monitor.queue()
    client.set_flow_run_state(run.id, Running(), force=True)
    dispatcher = monitor.dispatcher()
    with turn(site.history.database, "abandoned"):
        for _ in range(2):
            dispatcher.sweep()
    dispatcher.sweep()
    assert not site.runs("abandoned")
    dispatcher.sweep()
    assert client.read_flow_run(run.id).state.is_crashed()
    dispatcher.stop()
    assert site.alerts("abandoned") == ["the audit failed"]


def test_a_backlog_runs_one_at_a_time_oldest_first_and_a_hung_run_is_ended(site, client, unserved):
    monitor = unserved("backlog", f'{HOURS}\n{HUNG}\ntimeout = "1s"')
    again, newer, older = (monitor.queue(utc(f"2025-10-25 {at}")) for at in ("22:01", "23:05", "22:05"))
    dispatcher = monitor.dispatcher(5)
    try:
        dispatcher.poll()
        assert [process.run.id for process in dispatcher.running.values()] == [older.id]
        assert client.read_flow_run(again.id).state.name == "Skipped"
        time.sleep(1)
        dispatcher.poll()
        assert [process.run.id for process in dispatcher.running.values()] == [newer.id]
    finally:
        dispatcher.stop()
    [failed] = site.runs("backlog", status="failed")
    assert "timeout" in failed["message"]
    assert failed["window_start"] == utc("2025-10-25 21:00")


def test_a_run_that_loses_its_server_is_queued_again_and_is_no_failure(site, client, unserved, eventually):
    monitor = unserved("cut")
    [run] = monitor.due()
    dispatcher = monitor.dispatcher()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with temporary_settings({"api.url": f"http://127.0.0.1:{closed.getsockname()[1]}/api"}):
            dispatcher.poll()
        [first] = dispatcher.running.values()
        eventually(first.ended)
    dispatcher.poll()
    [second] = dispatcher.running.values()
    dispatcher.stop()
    assert second is not first
    assert second.run.id == run.id
    assert not site.runs("cut", status="failed")


def test_a_killed_run_is_a_failure_with_an_alert(site, client, eventually):
    run_id, process = site.held_run(eventually, "killed")
    process.kill()
    eventually(lambda: client.read_flow_run(run_id).state.is_crashed())
    assert "signal 9" in site.runs("spend", version="killed")[0]["message"]
    eventually(lambda: "the gate could not judge version killed" in site.alerts("spend"))


def test_the_deployment_of_prefect_yaml_runs_on_a_process_worker(site, client, tmp_path):
    shutil.copy(Path(__file__).parents[2] / "deploy/prefect.yaml", tmp_path)
    config = site.configure(f"[monitors.churn]\n{TRIGGER}", "worker.toml")
    env = site.env | {"PREFECT_API_URL": site.url, "SENSIFLOW_CONFIG": str(config)}

    def prefect(line):
        command = [sys.executable, "-m", "prefect", "--no-prompt", *line.split()]
        subprocess.run(command, env=env, cwd=tmp_path, check=True, timeout=300)

    httpx.post(f"{site.url}/work_pools/", json={"name": "sensiflow", "type": "process"}).raise_for_status()
    prefect("deploy --all")
    client.create_flow_run_from_deployment(client.read_deployment_by_name(f"{FLOW}/churn").id)
    prefect("worker start --pool sensiflow --run-once")
    assert site.runs("churn", verdict="baseline")


def test_a_second_serve_on_the_home_is_told_where_the_first_is(site):
    with pytest.raises(InputError, match=f"PREFECT_API_URL={site.url}"), local_server(0):
        pass


def test_a_gap_behind_a_long_backlog_is_filled_once_however_often_serve_starts(client, unserved):
    monitor = unserved("long", HOURS)
    first = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(hours=260)
    hours = [first + timedelta(hours=hour) for hour in range(261)]
    for at in [first, *hours[47:]]:
        state = Scheduled(scheduled_time=at)
        run = client.create_flow_run_from_deployment(
            monitor.id, state=state, idempotency_key=f"scheduled {at}"
        )
        if at == first:
            client.set_flow_run_state(run.id, Completed(), force=True)
    for _ in range(2):
        register(client, replace(monitor.config, schedule="0 * * * *"), monitor.file)
    runs = all_pages(client.read_flow_runs, deployment_filter=DeploymentFilter(id={"any_": [monitor.id]}))
    # The scheduler adds future runs meanwhile, which may bring a run onto two pages.
    times = {run.id: run.expected_start_time for run in runs if run.idempotency_key}.values()
    assert sorted(at for at in times if at <= hours[-1]) == hours


@pytest.mark.parametrize("sender", ["function", "request"])
def test_a_model_that_is_overwritten_after_its_announcement_is_not_judged(site, client, unserved, sender):
    monitor = unserved(f"overwritten-{sender}", TRIGGER)
    monitor.run()
    path = train(site.folder / "models/latest.joblib", seed=4, scrambled="age")
    if sender == "function":
        run = client.read_flow_run(retrained(monitor.name, path).flow_run_id)
    else:
        run = monitor.queue(model=str(path))
        time.sleep(2.1)
    train(path, seed=4)
    assert monitor.start(run).is_failed()
    [gated] = site.runs(monitor.name, kind="gate")
    assert "has changed since it was announced" in gated["message"]


def test_a_model_that_is_announced_again_on_corrected_labels_is_judged_again(site, unserved):
    holdout = pd.read_csv(site.folder / "holdout.csv")
    monitor = unserved("relabelled", 'trigger = {models = ["models"], data = "relabelled.csv"}')
    monitor.run()
    for labels in (holdout["spend"], holdout["spend"], holdout["spend"] + 1):
        holdout.assign(spend=labels).to_csv(site.folder / "relabelled.csv", index=False)
        monitor.run(model="models/production.joblib")
    assert len(site.runs("relabelled", kind="gate")) == 2


def test_windows_that_are_due_while_postgresql_and_the_webhook_are_down_are_audited_and_told_of(
    site,
    client,
    unserved,
    postgres,  # noqa: F811
    monkeypatch,
    eventually,
):
    monkeypatch.setenv("HISTORY", postgres.new_url())
    monkeypatch.setenv("PREFECT_TASKS_DEFAULT_RETRY_DELAY_SECONDS", "0.01")
    monkeypatch.setattr("sensiflow.flows.serve.dispatcher.HISTORY_WAIT", timedelta(seconds=3))
    monitor = unserved("outage", f'{HOURS}\ndb = "env:HISTORY"')
    client.delete_flow_run(monitor.due()[0].id)
    runs = [monitor.queue(utc(f"2025-10-25 {at}")) for at in ("22:05", "23:05")]
    dispatcher = monitor.dispatcher()

    def polled_until(condition):
        eventually(lambda: dispatcher.poll() or condition())

    postgres.stop()
    try:
        with monkeypatch.context() as patch:
            patch.setattr(site.hook, "takes", lambda alert: not alert["title"].startswith("outage"))
            polled_until(lambda: client.read_flow_run(runs[0].id).run_count == 1 and not dispatcher.running)
            dispatcher.courier.finish(60)
        dispatcher.courier.wake(monitor.config)
        eventually(lambda: site.alerts("outage"))
    finally:
        postgres.start()
    polled_until(lambda: client.read_flow_run(runs[1].id).state.is_completed() and not dispatcher.running)
    dispatcher.stop()

    recorded = History(os.environ["HISTORY"]).runs("outage").sort_values("run_id")
    assert recorded["status"].tolist() == ["failed", "measured", "measured"]
    assert recorded["window_start"].dt.hour.tolist() == [21, 21, 22]
    assert site.alerts("outage") == ["the audit failed, and could not be recorded", "runs succeed again"]


def test_a_window_whose_data_is_out_of_reach_is_recorded_as_failed_and_tried_later(
    site, client, unserved, monkeypatch
):
    monkeypatch.setenv("PREFECT_TASKS_DEFAULT_RETRY_DELAY_SECONDS", "0.01")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monitor = unserved("away", f'data = "http://127.0.0.1:{closed.getsockname()[1]}/rows.csv"')
        run = monitor.queue()
        monitor.start(run)
    later = client.read_flow_run(run.id)
    assert later.state.is_scheduled() and later.expected_start_time == run.expected_start_time
    assert later.next_scheduled_start_time > datetime.now(UTC) + timedelta(minutes=1)
    assert site.alerts("away") == ["the audit failed"]


def test_a_run_that_is_killed_for_memory_as_its_unit_stops_is_a_failure(site, unserved, eventually):
    dispatcher = unserved("memory", HUNG).dispatcher()
    dispatcher.poll()
    [process] = dispatcher.running.values()
    process.kill()
    dispatcher.stop()
    assert "signal 9" in site.runs("memory", status="failed")[0]["message"]
    assert site.alerts("memory") == ["the audit failed"]


def test_a_run_during_which_serve_stops_again_and_again_is_a_failure(site, unserved):
    monitor, failures = unserved("looping", HUNG), []
    for _ in range(3):
        dispatcher = monitor.dispatcher()
        dispatcher.poll()
        dispatcher.stop()
        failures.append(len(site.runs("looping", status="failed")))
    assert failures == [0, 0, 1]


def test_a_slow_service_holds_up_no_other_run_and_gets_one_copy(site, unserved, monkeypatch):
    answer = Event()
    monkeypatch.setattr(
        site.hook, "takes", lambda alert: not alert["title"].startswith("slow") or answer.wait(60)
    )
    monitors = [unserved(f"slow-{number}", f'{HUNG}\ntimeout = "1s"') for number in range(2)]
    dispatcher = Dispatcher(monitors[0].client, {each.id: each.config for each in monitors}, 1, print)
    for _ in range(3):
        dispatcher.poll()
        time.sleep(1.1)
    assert [len(site.runs(each.name, status="failed")) for each in monitors] == [1, 1]
    time.sleep(3)  # Past the four seconds after which Apprise would give up.
    answer.set()
    for each in monitors:
        dispatcher.courier.wake(each.config)
    dispatcher.stop()
    assert [site.alerts(each.name) for each in monitors] == [["the audit failed"]] * 2


def test_a_run_outlives_the_process_that_it_was_forked_from_and_so_does_serve(site, client, eventually):
    run_id, process = site.held_run(eventually, "orphan")
    assert process.parent().pid != site.process.pid
    process.parent().kill()
    time.sleep(1)  # For `serve` to notice.
    (site.folder / "hold").unlink()
    eventually(lambda: client.read_flow_run(run_id).state.is_final())
    assert [run["verdict"] for run in site.runs("spend", version="orphan")] == ["accepted"]
    assert retrained("spend", "slow.py:load", version="next", wait=240)


def test_a_run_that_is_cancelled_is_ended_and_is_no_failure(site, client, eventually):
    run_id, process = site.held_run(eventually, "cancelled")
    client.set_flow_run_state(run_id, Cancelling())
    eventually(lambda: client.read_flow_run(run_id).state.is_cancelled())
    assert not process.is_running()
    assert not site.runs("spend", version="cancelled")


def test_old_flow_runs_go_with_their_logs_and_artifacts_but_for_the_schedules_latest(
    client, unserved, eventually
):
    monitor, other = unserved("cleared"), unserved("spared")
    ticks = [
        client.create_flow_run_from_deployment(monitor.id, idempotency_key=f"scheduled {number}")
        for number in range(2)
    ]
    for run in ticks:
        monitor.start(run)
    other.run()
    APILogWorker.drain_all(timeout=30)

    def runs(of):
        return {
            run.id for run in client.read_flow_runs(deployment_filter=DeploymentFilter(id={"any_": [of.id]}))
        }

    def traces(run):
        logs = client.read_logs(LogFilter(flow_run_id={"any_": [run.id]}))
        return [each.message for each in logs], sum(
            each.flow_run_id == run.id for each in client.read_artifacts()
        )

    before, others = runs(monitor), runs(other)
    clear_old_runs(client, monitor.id, timedelta(hours=1))
    assert runs(monitor) == before
    assert "Step: refine" in traces(ticks[0])[0] and traces(ticks[0])[1] == 1
    clear_old_runs(client, monitor.id, timedelta(0))
    assert (runs(monitor), runs(other)) == (before - {ticks[0].id}, others)
    eventually(lambda: traces(ticks[0]) == ([], 0))


@pytest.mark.parametrize("whose", ["own", "another's server", "a named database"])
def test_only_a_database_that_serve_owns_is_cleared(site, client, whose, eventually):
    name, stop = f"owned-{len(whose)}", Event()
    file = WatchedFile(site.configure(f"[monitors.{name}]", f"{name}.toml"))
    local = None if whose == "another's server" else mock.Mock(revive=lambda: False)
    named = {"server.database.connection_url": "sqlite+aiosqlite:///shared.db"} if "named" in whose else {}
    with temporary_settings(named):
        service = Service(client, local, file, 1, timedelta(0), print)
        eventually(lambda: service.tick(stop) or (site.runs(name) and not service.dispatcher.running))
        service.dispatcher.stop()
    left = client.read_flow_runs(deployment_filter=DeploymentFilter(name={"any_": [name]}))
    assert len(left) == (0 if whose == "own" else 1)


@pytest.mark.parametrize("fault", ['alert = "env:NOT_SET"', "baseline = 99999", 'db = "models"'])
def test_one_wrong_monitor_keeps_all_of_a_changed_configuration_out(site, client, fault):
    def monitors(text):
        return read_config(site.configure(text, "roster.toml"))

    def overdue():
        later = datetime.now(UTC) + timedelta(days=3)
        return [status(site.history, name, at=later).overdue for name in ("stays", "goes")]

    roster = Roster(client, site.folder / "roster.toml")
    roster.take(old := monitors('[monitors.stays]\n[monitors.goes]\nschedule = "1d"'), print)
    with pytest.raises(InputError, match=r"^wrong: "):
        roster.take(monitors(f'[monitors.stays]\nschedule = "1d"\n[monitors.wrong]\n{fault}'), print)
    assert list(roster.monitors.values()) == list(old.values())
    assert not client.read_deployment_by_name(f"{FLOW}/stays").schedules
    assert client.read_deployment_by_name(f"{FLOW}/goes").schedules
    assert overdue() == [False, True]
    assert "wrong" not in site.history.monitors()


@pytest.mark.parametrize("when", ["serving", "stopped"])
def test_a_monitor_that_is_taken_out_loses_its_schedule_unless_another_file_has_it(
    site, client, unserved, when
):
    names = dropped, moved, kept = [f"{name}-{when}" for name in ("dropped", "moved", "kept")]
    file = site.configure("".join(f'[monitors.{name}]\nschedule = "1d"\n' for name in names), f"{when}.toml")
    roster = Roster(client, file)
    roster.take(monitors := read_config(file), print)
    unserved(moved, 'schedule = "1d"')
    roster = roster if when == "serving" else Roster(client, file)
    roster.take({kept: monitors[kept]}, print)
    if when == "stopped":
        roster.withdraw_leftovers(print)
    else:
        assert not status(site.history, dropped, at=datetime.now(UTC) + timedelta(days=3)).overdue
    assert [len(client.read_deployment_by_name(f"{FLOW}/{name}").schedules) for name in names] == [0, 1, 1]


def test_a_retired_monitors_audit_ends_at_once_and_its_gate_passes_nothing(site, unserved):
    monitor = unserved("retired", TRIGGER)
    monitor.run()
    assert main(["retire", "retired"]) == 0
    assert monitor.run().name == "Retired"
    assert monitor.run(model="models/production.joblib").is_failed()
    assert len(site.runs("retired")) == 1
