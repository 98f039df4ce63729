"""A `sensiflow serve` of its own, since these stop it and its server. A proxy is set that does not answer."""

from datetime import UTC, datetime, timedelta

import psutil
import pytest
from deploy.served import Site
from monitoring.webhook import listening
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter

from sensiflow import InputError
from sensiflow.flows.triggers import FLOW, reaching, retrained
from sensiflow.monitoring.status import status

SERVED = """
[monitors.spend]
trigger = {models = ["slow.py:load"]}
[monitors.ticking]
schedule = "5s"
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory, eventually):
    with listening() as hook:
        site = Site(tmp_path_factory.mktemp("site").resolve(), hook, "--keep", "10s")
        site.env = {name: value for name, value in site.env.items() if not name.lower().endswith("_proxy")}
        site.env["HTTP_PROXY"] = "http://127.0.0.1:1"
        with site.served(SERVED, eventually):
            yield site


@pytest.fixture
def site(running, monkeypatch):
    monkeypatch.setenv("SENSIFLOW_HOME", running.env["SENSIFLOW_HOME"])
    return running


def test_a_schedule_fires_twice_and_records_two_runs(site, eventually):
    def fired():
        with reaching() as client:
            found = client.read_flow_runs(
                flow_run_filter=FlowRunFilter(state={"type": {"any_": ["COMPLETED"]}})
            )
        return {run.state.message.partition(":")[0] for run in found if run.auto_scheduled}

    eventually(lambda: len(fired()) >= 2)
    assert fired() <= {f"Run {run['run_id']}" for run in site.runs("ticking", status="measured")}
    assert status(site.history, "ticking", at=datetime.now(UTC) + timedelta(hours=1)).overdue


def test_a_server_that_dies_is_started_again(site, eventually):
    site.server.kill()
    eventually(lambda: "was started again" in site.log)
    with reaching() as client:
        assert client.read_deployment_by_name(f"{FLOW}/spend")


def test_old_flow_runs_are_cleared_and_the_history_keeps_their_runs(site, eventually):
    def oldest():
        with reaching() as client:
            ours = DeploymentFilter(name={"any_": ["ticking"]})
            return client.read_flow_runs(deployment_filter=ours, sort="EXPECTED_START_TIME_ASC", limit=1)[
                0
            ].id

    first, runs = oldest(), len(site.runs("ticking"))
    eventually(lambda: oldest() != first)
    assert len(site.runs("ticking")) >= runs


def test_a_changed_file_is_taken_up_a_wrong_one_is_not_and_the_run_under_way_finishes(site, eventually):
    def schedules(name):
        with reaching() as client:
            return [
                each.schedule.interval for each in client.read_deployment_by_name(f"{FLOW}/{name}").schedules
            ]

    site.held_run(eventually, "under way")
    site.configure('[monitors.ticking]\nschedul = "1d"')
    eventually(lambda: "There is no key 'schedul'" in site.log)
    assert schedules("ticking") == [timedelta(seconds=5)]

    site.configure('[monitors.added]\n[monitors.ticking]\nschedule = "1d"')
    eventually(lambda: "added: Baseline" in site.log)
    assert schedules("ticking") == [timedelta(days=1)]
    with pytest.raises(InputError, match="takes no retrained models"):
        retrained("spend", "slow.py:load")
    (site.folder / "hold").unlink()
    assert eventually(lambda: site.runs("spend", version="under way"))[0]["verdict"] == "accepted"

    site.configure(SERVED)
    eventually(lambda: "Added: spend" in site.log and site.log.count("Changed: ticking") == 2)
    assert "added is no longer served" in site.log


def test_after_a_restart_the_run_in_hand_and_the_schedule_go_on(site, eventually):
    _, process = site.held_run(eventually, "interrupted")
    family, logged = psutil.Process(site.process.pid).children(recursive=True), len(site.log)
    assert process in family
    assert site.stop() == 0
    eventually(lambda: not [each for each in family if each.is_running() and each.status() != "zombie"])
    assert "Traceback" not in site.log[logged:]
    (site.folder / "hold").unlink()
    before = len(site.runs("ticking"))
    site.start()
    eventually(site.serving)
    [run] = eventually(lambda: site.runs("spend", version="interrupted"))
    assert run["verdict"] == "accepted"
    eventually(lambda: len(site.runs("ticking")) > before)
