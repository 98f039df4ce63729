"""A `sensiflow serve` of its own, since these stop it and its server. A proxy is set that does not answer."""

from datetime import UTC, datetime, timedelta

import psutil
import pytest
from deploy.served import Site
from monitoring.webhook import listening
from prefect.client.schemas.filters import FlowRunFilter

from sensiflow.flows.triggers import FLOW, reaching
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
        site = Site(tmp_path_factory.mktemp("site").resolve(), hook)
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
