"""A monitor's deployment on the Prefect server: its schedule, its trigger, and the runs that it has missed."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.sorting import FlowRunSort
from prefect.events import DeploymentEventTrigger
from prefect.states import Scheduled
from prefect.utilities.callables import parameter_schema

from sensiflow.flows import scheduled
from sensiflow.flows.config.monitors import MonitorConfig
from sensiflow.flows.config.timetable import prefect_schedule, prefect_times
from sensiflow.flows.runtime.paging import all_pages
from sensiflow.flows.triggers import EVENT, FLOW
from sensiflow.periods import Window
from sensiflow.runs.records import open_monitor

# Prefect's scheduler notices a new schedule within about five seconds.
_SCHEDULER_LAG = timedelta(seconds=10)


def register(client: SyncPrefectClient, config: MonitorConfig, file: Path) -> UUID:
    schedules = [prefect_schedule(config.schedule, config.zone)] if config.schedule else []
    deployment_id = _deploy(client, config.name, _description(file), schedules, gates=bool(config.trigger))
    catch_up(client, config, deployment_id)
    monitor = open_monitor(config.options)
    if monitor.baseline() is None and not monitor.is_retired():
        # The gate needs a baseline, and a wrong path should show now and not at six tomorrow.
        client.create_flow_run_from_deployment(deployment_id)
    return deployment_id


def withdraw(client: SyncPrefectClient, name: str) -> None:
    """Nothing is deleted, so a monitor that was left out by mistake goes on where it was when it is put back."""
    _deploy(client, name, "This monitor was taken out of its configuration.", [], gates=False)


def registered_from(client: SyncPrefectClient, file: Path) -> set[str]:
    """The names of those that no other configuration has taken over since."""
    ours = filters.FlowFilter(name=filters.FlowFilterName(any_=[FLOW]))
    deployments = all_pages(client.read_deployments, flow_filter=ours)
    return {each.name for each in deployments if each.description == _description(file)}


def _description(file: Path) -> str:
    return f"{scheduled.monitor.description} Served from {file}."


def _deploy(
    client: SyncPrefectClient, name: str, description: str, schedules: list[Any], *, gates: bool
) -> UUID:
    # The server refuses a request that does not fit, so its sender hears of a mistake at once.
    schema = parameter_schema(scheduled.monitor).model_dump_for_openapi() | {"additionalProperties": False}
    deployment_id = client.create_deployment(
        client.create_flow_from_name(FLOW),
        name,
        description=description,
        schedules=[DeploymentScheduleCreate(schedule=each) for each in schedules],
        entrypoint=f"{scheduled.__name__}.monitor",
        parameter_openapi_schema=schema if gates else schema | {"properties": {}},
        enforce_parameter_schema=True,
    )
    client.delete_resource_owned_automations(f"prefect.deployment.{deployment_id}")
    if gates:
        trigger = retrain_trigger(name)
        trigger.set_deployment_id(deployment_id)
        client.create_automation(trigger.as_automation())
    return deployment_id


def retrain_trigger(name: str) -> DeploymentEventTrigger:
    """Without its default and its cast, a template would start no run for a faulty event, and tell nobody."""
    template = "{{{{ event.payload.get('{}') | default('', true) | string }}}}"
    return DeploymentEventTrigger(
        name=f"{name} was retrained",
        expect={EVENT},
        match={"prefect.resource.id": f"sensiflow.monitor.{name}"},
        parameters={
            key: {"__prefect_kind": "jinja", "template": template.format(key)} for key in scheduled.ANNOUNCED
        },
    )


def catch_up(client: SyncPrefectClient, config: MonitorConfig, deployment_id: UUID) -> None:
    """A server plans three runs ahead, so one that was down for longer would leave windows out."""
    if config.schedule is None or client.read_deployment(deployment_id).paused:
        return
    now = datetime.now(UTC)
    planned = _planned_since_last_start(client, deployment_id, now + _SCHEDULER_LAG)
    since = planned[-1] if planned and config.rows.last else now
    taken = {_rows_of(config, due) for due in planned if due >= since}
    for due in _first_times(config, since, now + _SCHEDULER_LAG):
        if _rows_of(config, due) not in taken:
            client.create_flow_run_from_deployment(
                deployment_id,
                state=Scheduled(scheduled_time=due),  # type: ignore[arg-type]
                idempotency_key=f"scheduled {deployment_id} {due.isoformat()}",
            )


def _planned_since_last_start(
    client: SyncPrefectClient, deployment_id: UUID, until: datetime
) -> list[datetime]:
    """The times of the schedule's runs, newest first, back to the last that has begun. Gaps may lie among them."""
    runs = all_pages(
        client.read_flow_runs,
        deployment_filter=filters.DeploymentFilter(id=filters.DeploymentFilterId(any_=[deployment_id])),
        flow_run_filter=filters.FlowRunFilter(
            expected_start_time=filters.FlowRunFilterExpectedStartTime(before_=until),  # type: ignore[arg-type]
        ),
        sort=FlowRunSort.EXPECTED_START_TIME_DESC,
    )
    times = []
    for run in runs:
        if is_of_the_schedule(run):
            times.append(scheduled.due_time(run))
            if run.state and not run.state.is_scheduled():
                break
    return times


def is_of_the_schedule(run: FlowRun) -> bool:
    return (run.idempotency_key or "").startswith("scheduled ")


def _rows_of(config: MonitorConfig, due: datetime) -> Window | None:
    return Window.before(due, config.rows.last, config.zone) if config.rows.last else None


def _first_times(config: MonitorConfig, since: datetime, until: datetime) -> Iterator[datetime]:
    """The first scheduled time for each window. Later ones would only audit it again."""
    assert config.schedule
    while (due := prefect_times(config.schedule, config.zone, since, 1)[0]) <= until:
        yield due
        if config.rows.last is None:
            return
        since = Window.containing(due, config.rows.last, config.zone).utc[1]
