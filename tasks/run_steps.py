"""The steps of an audit, a gate and a backfill as tasks, and the flow run that they belong to."""

from prefect.context import FlowRunContext
from prefect.logging import get_run_logger
from prefect.runtime import deployment

from sensiflow.runs import alerting, candidates, inputs, records, revisiting, windows
from sensiflow.runs.attempt import Attempt
from sensiflow.runs.steps import Steps, retrying
from sensiflow.tasks.chain import CHAIN
from sensiflow.tasks.events import alert, announce
from sensiflow.tasks.publishing import publish, publish_sparingly, publish_windows
from sensiflow.tasks.step import step

TASKS = Steps(
    chain=CHAIN,
    check_alerts=step(alerting.check_alerts),
    recall=step(records.recall),
    load=step(inputs.read_inputs, "load"),
    read_baseline=step(records.read_baseline),
    record=step(records.record),
    alert=step(alert),
    publish=publish,
    load_unlabelled=step(inputs.read_unlabelled, "load"),
    recall_labelled=step(revisiting.recall_labelled),
    find_waiting=step(revisiting.find_waiting),
    load_again=step(revisiting.load_again),
    require_baseline=step(candidates.require_baseline),
    load_baseline_model=step(candidates.load_baseline_model),
    judge=step(candidates.judge),
    record_verdict=step(candidates.record_verdict),
    load_windows=step(windows.load_windows),
    audit_window=step(windows.audit_window),
    publish_windows=publish_windows,
    announce_failure=announce,
)
WITHOUT_TASKS = retrying(Steps(alert=alert, publish=publish_sparingly, announce_failure=announce))
"""The records of a small run's tasks cost Prefect's server more than the run itself."""


def this_attempt(steps: Steps = TASKS) -> Attempt:
    """The flow run in hand."""
    context = FlowRunContext.get()
    if context is None or context.flow_run is None:
        return Attempt(steps=steps)
    run = context.flow_run
    return Attempt(
        steps=steps,
        key=str(run.id),
        is_retry=run.run_count > 1,
        will_retry=lambda error: run.run_count <= (run.empirical_policy.retries or 0),
        scheduled=deployment.id is not None,
    )


def log_step(name: str, done: int, total: int) -> None:
    """Where there are no tasks, the flow run's log says how far it has come."""
    if not total:
        get_run_logger().info("Step: %s", name)
