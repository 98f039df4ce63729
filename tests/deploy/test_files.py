"""What can be checked of deploy/ without a container engine."""

import re
import tomllib
from pathlib import Path

import pytest
import yaml

from sensiflow.flows.config.monitors import read_config
from sensiflow.flows.serve.deployments import retrain_trigger

pytestmark = pytest.mark.quick

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
COMPOSE = (DEPLOY / "compose.yaml").read_text()


def test_the_work_pools_deployment_agrees_with_the_example_configuration():
    [deployment] = yaml.safe_load((DEPLOY / "prefect.yaml").read_text())["deployments"]
    monitor = read_config(DEPLOY / "sensiflow.toml")[deployment["name"]]
    [schedule], [trigger] = deployment["schedules"], deployment["triggers"]
    assert (schedule["cron"], schedule["timezone"]) == (monitor.schedule, monitor.zone)
    served = retrain_trigger(monitor.name)
    assert type(served)(**trigger) == served


def test_the_example_that_is_commented_out_is_valid(tmp_path):
    head, table, rest = (DEPLOY / "sensiflow.toml").read_text().partition("# [monitors.price]")
    (tmp_path / "sensiflow.toml").write_text(head + re.sub("(?m)^# ", "", table + rest))
    assert read_config(tmp_path / "sensiflow.toml")["price"].trigger.places.allowed == ("models:/price",)


def test_compose_opens_ports_on_loopback_only():
    services = yaml.safe_load(COMPOSE)["services"].values()
    ports = [port for service in services for port in service.get("ports", [])]
    assert ports
    assert all(port.startswith("127.0.0.1:") for port in ports)
    assert not any("network_mode" in service for service in services)


def test_compose_has_no_default_password():
    uses = re.findall(r"\$\{\w*PASSWORD(..)", COMPOSE)
    assert set(uses) == {":?"}
    assert all(password.startswith("${") for password in re.findall(r"://\w+:(\S+)@", COMPOSE))


def test_the_dockerfile_copies_all_that_the_package_is_built_from():
    lines = re.findall(r"(?m)^COPY (.+) \S+$", (DEPLOY / "Dockerfile").read_text())
    copied = {name for line in lines for name in line.split()}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = {Path(folder).parts[0] for folder in project["tool"]["setuptools"]["package-dir"].values()}
    assert folders | {"pyproject.toml", project["project"]["readme"]} <= copied
    assert all((ROOT / name).exists() for name in copied)
