"""One real server for all of these: the one that `sensiflow serve` starts."""

import asyncio
import json
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import psutil
import pytest
from deploy.served import Site, train, utc
from monitoring.webhook import TOKEN, listening
from prefect.blocks.system import Secret
from prefect.client.schemas.filters import FlowRunFilter
from prefect.events.worker import EventsWorker
from prefect.flow_engine import run_flow
from prefect.logging.handlers import APILogWorker
from prefect.server.schemas.schedules import CronSchedule
from prefect.settings import temporary_settings
from prefect.states import Completed, Running, Scheduled

from sensiflow import InputError
from sensiflow.cli import main
from sensiflow.flows.config import read_config
from sensiflow.flows.scheduled import deployed
from sensiflow.flows.scheduled_lock import turn
from sensiflow.flows.serving_deployments import catch_up, register
from sensiflow.flows.serving_local import local_server
from sensiflow.flows.serving_runs import Dispatcher, _queued_again
from sensiflow.flows.triggers import FLOW, reaching, retrained
from sensiflow.monitoring.status import status

SERVED = """
[monitors.spend]
trigger = {models = ["models", "slow.py:load"]}
[monitors.ticking]
schedule = "5s"
"""
TRIGGER = 'trigger = {models = ["models"]}'
HOURS = 'data = "hours.parquet"\ntime = "at"\nlast = "hour"\nzone = "Europe/Paris"'


@pytest.fixture(scope="module")
def site(tmp_path_factory, eventually):
    with listening() as hook:
        site = Site(tmp_path_factory.mktemp("site").resolve(), hook)
        site.configure(SERVED)
        site.start()
        try:
            eventually(site.serving)
            yield site
        finally:
            # These send to the first server that they saw, for as long as the process lives.
            EventsWorker.drain_all(timeout=30)
            APILogWorker.drain_all(timeout=30)
            site.stop()


@pytest.fixture(autouse=True)
def client(site, monkeypatch):
    for name in ("SENSIFLOW_HOME", "ALERT_URL"):
        monkeypatch.setenv(name, site.env[name])
    with reaching() as client:
        yield client


class Unserved:
    """A monitor on the same server that `serve` does not know. Its runs are made in this process."""

    def __init__(self, site, client, name, keys):
        self.client, self.name = client, name
        self.config = read_config(site.configure(f"[monitors.{name}]\n{keys}", f"{name}.toml"))[name]
        self.id = register(client, self.config)

    def queue(self, at=None, **parameters):
        state = Scheduled(scheduled_time=at)
        return self.client.create_flow_run_from_deployment(self.id, parameters=parameters, state=state)

    def run(self, at=None, **parameters):
        run = self.queue(at, **parameters)
        return run_flow(deployed(lambda _: self.config), flow_run=run, return_type="state")

    def due(self):
        return self.client.get_scheduled_flow_runs_for_deployments([self.id], datetime.now(UTC))


@pytest.fixture
def unserved(site, client):
    return lambda name, keys="": Unserved(site, client, name, keys)


def held_run(site, eventually, version):
    """A gate that stays in its first step, and its process."""
    (site.folder / "pid").unlink(missing_ok=True)
    (site.folder / "hold").touch()
    receipt = retrained("spend", "slow.py:load", version=version)
    eventually((site.folder / "pid").exists)
    return receipt.flow_run_id, psutil.Process(int((site.folder / "pid").read_text()))


def test_a_schedule_fires_twice_and_records_two_runs(site, client, eventually):
    def fired():
        found = client.read_flow_runs(flow_run_filter=FlowRunFilter(state={"type": {"any_": ["COMPLETED"]}}))
        return {run.state.message.partition(":")[0] for run in found if run.auto_scheduled}

    eventually(lambda: len(fired()) >= 2)
    assert fired() <= {f"Run {run['run_id']}" for run in site.runs("ticking", status="measured")}
    deployment = client.read_deployment_by_name(f"{FLOW}/ticking")
    client.delete_deployment_schedule(deployment.id, deployment.schedules[0].id)
    assert status(site.history, "ticking", at=datetime.now(UTC) + timedelta(hours=1)).overdue


def test_the_server_listens_on_loopback_reports_to_no_one_and_shuts_other_pages_out(site):
    server = site.server
    assert {each.laddr.ip for each in server.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
    assert server.environ()["PREFECT_SERVER_ANALYTICS_ENABLED"].lower() == "false"
    answer = httpx.get(f"{site.url}/health", headers={"Origin": "https://example.org"})
    assert "access-control-allow-origin" not in answer.headers


def test_a_bad_model_is_stopped_and_its_alert_reaches_the_webhook(site, eventually, capsys):
    eventually(lambda: site.runs("spend", verdict="baseline"))
    model = train(site.folder / "models/bad.joblib", seed=1, scrambled="age")
    assert main(["retrained", "spend", str(model), "--version", "2", "--wait", "--json"]) == 3
    assert json.loads(capsys.readouterr().out)["verdict"] == "stopped"
    assert site.alerts("spend") == ["the gate stopped version 2"]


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
        retrained("ticking", "models/good.joblib")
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
    assert post("ticking", model="models/good.joblib") == 409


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
    monitor = unserved("late", HOURS)
    assert all(monitor.run(utc("2025-10-25 22:05")).is_completed() for _ in range(2))
    [run] = site.runs("late")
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
        monitor.id, state=Scheduled(scheduled_time=last), idempotency_key="scheduled x"
    )
    client.set_flow_run_state(started.id, Completed(), force=True)
    hourly = replace(monitor.config, schedule="0 * * * *")
    register(client, hourly)
    catch_up(client, hourly, monitor.id)
    times = [run.expected_start_time for run in monitor.due() if run.idempotency_key]
    assert times[:8] == [last + timedelta(hours=hours) for hours in range(1, 9)]


def test_a_paused_monitor_catches_up_on_nothing_at_a_restart(client, unserved):
    monitor = unserved("paused", HOURS)
    last = Scheduled(scheduled_time=datetime.now(UTC) - timedelta(hours=8))
    started = client.create_flow_run_from_deployment(monitor.id, state=last, idempotency_key="scheduled x")
    client.set_flow_run_state(started.id, Completed(), force=True)
    client.pause_deployment(monitor.id)
    register(client, replace(monitor.config, schedule="0 * * * *"))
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
    dispatcher = Dispatcher(client, {monitor.id: monitor.config}, 1, print)
    with turn(site.history.database, "abandoned"):
        for _ in range(2):
            dispatcher.sweep(monitor.id)
    dispatcher.sweep(monitor.id)
    assert not site.runs("abandoned")
    dispatcher.sweep(monitor.id)
    assert client.read_flow_run(run.id).state.is_crashed()
    assert site.alerts("abandoned") == ["the audit failed"]


def test_a_backlog_runs_one_at_a_time_oldest_first_and_a_hung_run_is_ended(site, client, unserved):
    monitor = unserved("backlog", f'{HOURS}\ntimeout = "1s"')
    again, newer, older = (monitor.queue(utc(f"2025-10-25 {at}")) for at in ("22:01", "23:05", "22:05"))
    dispatcher = Dispatcher(client, {monitor.id: monitor.config}, 5, print)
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
    dispatcher = Dispatcher(client, {monitor.id: monitor.config}, 1, print)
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
    run_id, process = held_run(site, eventually, "killed")
    process.kill()
    eventually(lambda: client.read_flow_run(run_id).state.is_crashed())
    assert "signal 9" in site.runs("spend", status="failed")[-1]["message"]
    assert site.alerts("spend")[-1] == "the gate could not judge version killed"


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


def test_a_server_that_dies_is_started_again(site, client, eventually):
    site.server.kill()
    eventually(lambda: "was started again" in site.log)
    assert client.read_deployment_by_name(f"{FLOW}/spend")


def test_a_second_serve_on_the_home_is_told_where_the_first_is(site):
    with pytest.raises(InputError, match=f"PREFECT_API_URL={site.url}"), local_server(0):
        pass


def test_after_a_restart_the_run_in_hand_and_the_schedule_go_on(site, eventually):
    _, process = held_run(site, eventually, "interrupted")
    family = psutil.Process(site.process.pid).children(recursive=True)
    assert process in family
    assert site.stop() == 0
    eventually(lambda: not [each for each in family if each.is_running() and each.status() != "zombie"])
    assert "Traceback" not in site.log
    (site.folder / "hold").unlink()
    before = len(site.runs("ticking"))
    site.start()
    eventually(site.serving)
    [run] = eventually(lambda: site.runs("spend", version="interrupted"))
    assert run["verdict"] == "accepted"
    eventually(lambda: len(site.runs("ticking")) > before)
