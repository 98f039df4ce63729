"""The flow of a monitor's deployment: an audit, or the gate where a retrained model is named.

Anyone who can reach Prefect can set a run's parameters. So the deployment's name says which monitor this is,
and all but the candidate comes from the configuration.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

import xxhash
from prefect import Flow, State, flow, get_client
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.states import AwaitingRetry, Completed, Scheduled

from sensiflow.errors import InputError, closest
from sensiflow.flows.announced import require_unchanged
from sensiflow.flows.config.monitors import MonitorConfig, RowsConfig, read_config
from sensiflow.flows.config.timetable import is_read_alike
from sensiflow.flows.triggers import FLOW
from sensiflow.models.fingerprint import model_fingerprint
from sensiflow.models.loading import LoadedModel, load_model
from sensiflow.options.references import resolve
from sensiflow.options.request import RunRequest, Span
from sensiflow.passing import is_outage
from sensiflow.periods import Window
from sensiflow.progress import watched_by
from sensiflow.runs.attempt import Attempt
from sensiflow.runs.auditing import audit
from sensiflow.runs.failures import record_failure
from sensiflow.runs.gating import gate
from sensiflow.runs.outcomes import Audited
from sensiflow.runs.records import open_monitor
from sensiflow.runs.steps import retrying
from sensiflow.store.database import StoreError
from sensiflow.store.history import History
from sensiflow.store.lock import turn
from sensiflow.store.monitors import Retired
from sensiflow.store.runs import Origin
from sensiflow.tasks.events import announce
from sensiflow.tasks.run_steps import TASKS, WITHOUT_TASKS, log_step, this_attempt
from sensiflow.tasks.step import step

VERSION_CHARACTERS = 200
ANNOUNCED = ("model", "version", "key", "content")
AWAITING_HISTORY = "AwaitingHistory"
HISTORY_WAIT = timedelta(seconds=30)
OUTAGE_WAITS = (timedelta(minutes=2), timedelta(minutes=15), timedelta(hours=1), timedelta(hours=6))
_WINDOWS_TOLD = 5


def deployed(find: Callable[[FlowRun], MonitorConfig], *, tasks: bool = True) -> Flow[..., State[Any]]:
    """Without `tasks`, the steps are lines in the flow run's log."""
    steps = TASKS if tasks else WITHOUT_TASKS
    first = _FirstSteps(step(wait_for_turn), step(identify)) if tasks else retrying(_FirstSteps())

    def on_crashed(flow: Any, flow_run: FlowRun, state: State[Any]) -> None:
        record_crash(find(flow_run), flow_run, f"The run crashed. {state.message or ''}")

    @flow(
        name=FLOW, validate_parameters=False, persist_result=False, log_prints=False, on_crashed=[on_crashed]
    )
    def monitor(
        model: str | None = None,
        version: str | int | None = None,
        key: str | None = None,
        content: str | None = None,
    ) -> State[Any]:
        """Audit the monitor's model. Given a retrained model, run the gate on it."""
        context = FlowRunContext.get()
        assert context and context.flow_run
        config, run, attempt = find(context.flow_run), context.flow_run, this_attempt(steps)
        try:
            with ExitStack() as held, nullcontext() if tasks else watched_by(log_step):
                with attempt.recording(config.options, origin_of(config, run)):
                    first.wait_for_turn(config, held)
                    candidate = first.identify(config, run) if is_retrain(run) else None
                done = _gate(attempt, config, run, *candidate) if candidate else _audit(attempt, config, run)
        except Exception as error:
            if is_retrain(run) or not (instead := _in_place_of_failing(error, run)):
                raise
            return instead
        verdict = done.run.verdict or done.run.status
        lines = [
            f"Run {done.run_id}: {done.run.message or verdict}",
            *map(str, done.revisited[-_WINDOWS_TOLD:]),
        ]
        return Completed(name=verdict.capitalize(), message="\n".join(lines))

    return monitor


def _in_place_of_failing(error: Exception, run: FlowRun) -> State[Any] | None:
    """A window waits for the history as long as it takes, and for its data or its model for some hours."""
    now: Any = datetime.now(UTC)
    if isinstance(error, Retired):
        return Completed(name="Retired", message=str(error))
    if isinstance(error, StoreError):
        return Scheduled(scheduled_time=now + HISTORY_WAIT, name=AWAITING_HISTORY, message=str(error))
    if is_outage(error) and run.run_count <= len(OUTAGE_WAITS):
        return AwaitingRetry(scheduled_time=now + OUTAGE_WAITS[run.run_count - 1], message=str(error))
    return None


def is_retrain(run: FlowRun) -> bool:
    """A version without a model is a retrain that went wrong, and must not pass for an audit."""
    return any(value is not None for value in run.parameters.values())


def origin_of(config: MonitorConfig, run: FlowRun) -> Origin:
    """What is known of a run before it has loaded anything."""
    due = due_time(run)
    if not is_retrain(run):
        return Origin(
            kind="audit", key=f"scheduled {due.isoformat()}", window=_window(config, config.rows, due)
        )
    # The same failing event on another day is news again.
    event = _digest(due.date(), *(run.parameters.get(name) for name in ANNOUNCED))
    return Origin(kind="gate", key=f"announced {event}", version=_version(run.parameters))


def record_crash(config: MonitorConfig, run: FlowRun, message: str) -> None:
    announce(config.name, record_failure(message, config.options, origin_of(config, run)))


def declare(config: MonitorConfig) -> None:
    """From the schedule in the history, the monitor shows as overdue even when nothing runs at all."""
    monitor = open_monitor(config.options)
    # Without a schedule, the history goes by the beat of the runs that it has seen.
    followed = not isinstance(config.schedule, str) or is_read_alike(config.schedule, config.zone)
    monitor.declare_schedule(config.schedule if followed else None, config.zone)
    monitor.declare_baseline(config.baseline)
    monitor.declare_policy(config.policy)


def wait_for_turn(config: MonitorConfig, held: ExitStack) -> None:
    open_monitor(config.options).require_active()
    declare(config)
    held.enter_context(turn(History(resolve(config.options.db)).database, config.name))


def identify(config: MonitorConfig, run: FlowRun) -> tuple[LoadedModel, str]:
    """The announced model, and a key that is the same for the same event: a path may hold a new model each day."""
    event = run.parameters
    if config.trigger is None:
        raise InputError(
            f"'{config.name}' takes no retrained models. Give it a trigger in the configuration."
        )
    if not isinstance(event.get("model"), str) or not event["model"]:
        raise InputError("The retrain names no model. Give its path or URI as text, under the key 'model'.")
    place = config.trigger.places.admit(event["model"])
    loaded = load_model(place)
    # After loading, so that no write can come between the check and the model that is judged.
    require_unchanged(
        loaded.source if place.startswith("models:/") else place, event.get("content") or None, due_time(run)
    )
    content = model_fingerprint(loaded.model) or event.get("content") or run.id
    return loaded, f"retrained {_digest(content, loaded.version, _version(event), event.get('key') or None)}"


@dataclass(frozen=True)
class _FirstSteps:
    wait_for_turn: Callable[[MonitorConfig, ExitStack], None] = wait_for_turn
    identify: Callable[[MonitorConfig, FlowRun], tuple[LoadedModel, str]] = identify


def _audit(attempt: Attempt, config: MonitorConfig, run: FlowRun) -> Audited:
    origin = origin_of(config, run)
    window = origin.window
    if window and window.start.fold and config.rows.last == "hour":
        # When the clocks go back, a cron line fires once for the two hours that share a name.
        first = Window.before(window.start, "hour", config.zone)
        key = f"{origin.key}, first of two hours"
        attempt.run(audit, _request(config, config.model, config.rows, first, key=key))
    return attempt.run(audit, _request(config, config.model, config.rows, window, key=origin.key))


def _gate(attempt: Attempt, config: MonitorConfig, run: FlowRun, model: LoadedModel, key: str) -> Audited:
    assert config.trigger
    rows = config.trigger.rows
    window = _window(config, rows, due_time(run))
    request = _request(config, model, rows, window, key=key, version=_version(run.parameters))
    return attempt.run(gate, request, max_loss_increase=config.trigger.max_loss_increase)


def _request(
    config: MonitorConfig, model: Any, rows: RowsConfig, window: Window | None, **options: Any
) -> RunRequest:
    return RunRequest(
        model,
        rows.data,
        train=config.train,
        settings=config.settings,
        reading=rows.reading,
        span=Span(start=window.start, end=window.end, zone=config.zone) if window else Span(zone=config.zone),
        options=replace(config.options, **options),
    )


def due_time(run: FlowRun) -> datetime:
    """The time that the run was scheduled for, which stays the same however late or often it starts."""
    assert run.expected_start_time
    return datetime.fromtimestamp(run.expected_start_time.timestamp(), UTC)


def _window(config: MonitorConfig, rows: RowsConfig, due: datetime) -> Window | None:
    return Window.before(due, rows.last, config.zone) if rows.last else None


def _version(event: Mapping[str, Any]) -> str | None:
    version = event.get("version")
    return None if version in (None, "") else str(version)[:VERSION_CHARACTERS]


def _digest(*parts: object) -> str:
    return xxhash.xxh128_hexdigest(ascii(parts).encode())


def _from_environment(run: FlowRun) -> MonitorConfig:
    if not (path := os.environ.get("SENSIFLOW_CONFIG")) or run.deployment_id is None:
        raise InputError(
            "This flow runs from a deployment, with SENSIFLOW_CONFIG set to sensiflow.toml's path."
        )
    with get_client(sync_client=True) as client:
        name = client.read_deployment(run.deployment_id).name
    if name not in (monitors := read_config(path)):
        raise InputError(
            f"{path} has no monitor with the deployment's name, '{name}'.{closest(name, monitors)}"
        )
    return monitors[name]


monitor = deployed(_from_environment)
"""The entry point for work pools."""
