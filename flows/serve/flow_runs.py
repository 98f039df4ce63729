"""What the dispatcher asks the Prefect server, in answers that do not grow with the number of monitors."""

import time
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.client.schemas.responses import SetStateStatus
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound
from prefect.states import State

from sensiflow.flows.runtime.paging import all_pages

# Prefect takes a deployment for unserved after a minute's silence.
_LISTENING_SECONDS = 20
_LOOKED_AHEAD = 20


class FlowRuns:
    def __init__(self, client: SyncPrefectClient) -> None:
        self._client = client
        self._shown: set[UUID] = set()
        self._show_at = 0.0

    def show_listening(self, deployments: Collection[UUID]) -> None:
        """This request is what makes a deployment ready. It writes to each of them, so it is not the poll."""
        if time.monotonic() >= self._show_at or self._shown != set(deployments):
            now: Any = datetime.now(UTC)
            self._client.get_scheduled_flow_runs_for_deployments(list(deployments), now, 1)
            self._shown, self._show_at = set(deployments), time.monotonic() + _LISTENING_SECONDS

    def next_due(self, deployments: Collection[UUID]) -> list[FlowRun]:
        """The first due runs of the one that has waited longest, oldest first."""
        first = self._due(deployments, 1)
        return self._due([first[0].deployment_id], _LOOKED_AHEAD) if first else []

    def unfinished(self, deployments: Collection[UUID]) -> list[FlowRun]:
        begun = runs_of(deployments, [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING])
        return list(all_pages(self._client.read_flow_runs, flow_run_filter=begun)) if deployments else []

    def state(self, run: FlowRun) -> State[Any] | None:
        try:
            return self._client.read_flow_run(run.id).state
        except ObjectNotFound:
            return None

    def states(self, run: FlowRun) -> list[State[Any]]:
        return self._client.read_flow_run_states(run.id)

    def set(self, run: FlowRun, state: State[Any], *, force: bool = False) -> bool:
        """The server lets one of several claim a run."""
        try:
            return self._client.set_flow_run_state(run.id, state, force).status == SetStateStatus.ACCEPT
        except ObjectNotFound:
            return False

    def _due(self, deployments: Collection[Any], limit: int) -> list[FlowRun]:
        if not deployments:
            return []
        now = {"before_": datetime.now(UTC)}
        due = runs_of(deployments, [StateType.SCHEDULED], next_scheduled_start_time=now)
        order = FlowRunSort.NEXT_SCHEDULED_START_TIME_ASC
        return self._client.read_flow_runs(flow_run_filter=due, sort=order, limit=limit)


def runs_of(deployments: Collection[UUID], states: Collection[StateType], **more: Any) -> FlowRunFilter:
    wanted = {"deployment_id": {"any_": list(deployments)}, "state": {"type": {"any_": list(states)}}}
    return FlowRunFilter.model_validate(wanted | more)
