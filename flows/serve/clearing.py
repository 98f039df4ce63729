"""Delete a monitor's old flow runs, so that Prefect's database stops growing. The history is the record.

Prefect's own vacuum would take the runs of every flow in the database, and a user's other flows share the one in
PREFECT_HOME. Events are left to it: by default it keeps them for a week.
"""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import ArtifactFilter, ArtifactFilterFlowRunId
from prefect.client.schemas.objects import TERMINAL_STATES
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound

from sensiflow.flows.serve.deployments import is_of_the_schedule
from sensiflow.flows.serve.flow_runs import runs_of

# Each new run makes room for so many, so that years of old ones hold nothing up.
_AT_A_TIME = 20


def clear_old_runs(client: SyncPrefectClient, deployment_id: UUID, keep: timedelta) -> None:
    """The server deletes a flow run's states, tasks and logs with it, but not its artifacts."""
    ended = runs_of([deployment_id], TERMINAL_STATES, end_time={"before_": datetime.now(UTC) - keep})
    old = client.read_flow_runs(
        flow_run_filter=ended, sort=FlowRunSort.EXPECTED_START_TIME_DESC, limit=_AT_A_TIME
    )
    # Missed windows are counted from the schedule's latest run.
    latest = next(filter(is_of_the_schedule, old), None)
    for run in (each for each in old if each is not latest):
        with suppress(ObjectNotFound):
            its_own = ArtifactFilter(flow_run_id=ArtifactFilterFlowRunId(any_=[run.id]))
            for artifact in client.read_artifacts(artifact_filter=its_own):
                client.delete_artifact(artifact.id)
            client.delete_flow_run(run.id)
