"""A monitor's deployment on the Prefect server: its schedule, its trigger, and the runs that it has missed."""

from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.schedules import CronSchedule, IntervalSchedule
from prefect.client.schemas.sorting import FlowRunSort
from prefect.events import DeploymentEventTrigger
from prefect.utilities.callables import parameter_schema

from sensiflow.flows import scheduled
from sensiflow.flows.config import MonitorConfig
from sensiflow.flows.triggers import EVENT, FLOW
from sensiflow.inputs.window import time_zone
from sensiflow.tasks.history import open_monitor

MOST_MISSED_RUNS = 1000
# Prefect's scheduler notices a new schedule within about five seconds.
_SCHEDULER_LAG = timedelta(seconds=10)


def register(client: SyncPrefectClient, config: MonitorConfig) -> UUID:
    scheduled.declare(config)
    deployment_id = client.create_deployment(
        client.create_flow_from_name(FLOW),
        config.name,
        description=scheduled.monitor.description,
        schedules=[DeploymentScheduleCreate(schedule=prefect_schedule(config))] if config.schedule else [],
        entrypoint=f"{scheduled.__name__}.monitor",
        parameter_openapi_schema=_parameters(config),
        enforce_parameter_schema=True,
    )
    client.delete_resource_owned_automations(f"prefect.deployment.{deployment_id}")
    if config.trigger:
        trigger = retrain_trigger(config.name)
        trigger.set_deployment_id(deployment_id)
        client.create_automation(trigger.as_automation())
    catch_up(client, config, deployment_id)
    if open_monitor(config.options).baseline() is None:
        # The gate needs a baseline, and a wrong path should show now and not at six tomorrow.
        client.create_flow_run_from_deployment(deployment_id)
    return deployment_id


def prefect_schedule(config: MonitorConfig) -> CronSchedule | IntervalSchedule:
    if isinstance(config.schedule, timedelta):
        # With a fixed anchor a restart does not shift the beat. It is a Monday's midnight.
        anchor: Any = datetime(2024, 1, 1, tzinfo=time_zone(config.zone))
        return IntervalSchedule(interval=config.schedule, anchor_date=anchor, timezone=config.zone)
    return CronSchedule(cron=str(config.schedule), timezone=config.zone)


def _parameters(config: MonitorConfig) -> dict[str, Any]:
    """The server refuses a request that does not fit, so its sender hears of a mistake at once."""
    schema = parameter_schema(scheduled.monitor).model_dump_for_openapi()
    return schema | {"additionalProperties": False} | ({} if config.trigger else {"properties": {}})


def retrain_trigger(name: str) -> DeploymentEventTrigger:
    """Without its default and its cast, a template would start no run for a faulty event, and tell nobody."""
    template = "{{{{ event.payload.get('{}') | default('', true) | string }}}}"
    return DeploymentEventTrigger(
        name=f"{name} was retrained",
        expect={EVENT},
        match={"prefect.resource.id": f"sensiflow.monitor.{name}"},
        parameters={
            key: {"__prefect_kind": "jinja", "template": template.format(key)}
            for key in ("model", "version", "key")
        },
    )


def catch_up(client: SyncPrefectClient, config: MonitorConfig, deployment_id: UUID) -> None:
    """A server plans three runs ahead, so one that was down for longer would leave windows out."""
    if config.schedule is None or client.read_deployment(deployment_id).paused:
        return
    now = datetime.now(UTC)
    past = client.read_flow_runs(
        deployment_filter=filters.DeploymentFilter(id=filters.DeploymentFilterId(any_=[deployment_id])),
        flow_run_filter=filters.FlowRunFilter(
            expected_start_time=filters.FlowRunFilterExpectedStartTime(before_=now),  # type: ignore[arg-type]
        ),
        sort=FlowRunSort.EXPECTED_START_TIME_DESC,
    )
    planned = [run for run in past if (run.idempotency_key or "").startswith("scheduled ")]
    # Those that still wait may lie on both sides of a gap.
    begun = [run for run in planned if run.state and not run.state.is_scheduled()] or planned[-1:]
    last = begun[0].expected_start_time if begun else None
    since = last + timedelta(seconds=1) if last and config.rows.last else now
    span = {"start_time": since.isoformat(), "end_time": (now + _SCHEDULER_LAG).isoformat()}
    counts = {"min_runs": MOST_MISSED_RUNS, "max_runs": MOST_MISSED_RUNS}
    client.request(
        "POST", "/deployments/{id}/schedule", path_params={"id": deployment_id}, json=span | counts
    )
