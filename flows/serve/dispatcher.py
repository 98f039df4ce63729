"""Starts the runs that are due, each monitor's one at a time and oldest first, and sees each to its end.

Prefect's own runner starts a backlog in any order, gives up when its server misses three polls, and cancels
the runs in hand when it is stopped.
"""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.client.schemas.responses import SetStateStatus
from prefect.exceptions import ObjectNotFound
from prefect.states import AwaitingRetry, Cancelled, Crashed, Pending, State

from sensiflow.flows.config.monitors import MonitorConfig
from sensiflow.flows.runtime.paging import all_pages
from sensiflow.flows.scheduled import AWAITING_HISTORY, HISTORY_WAIT, is_retrain, origin_of, record_crash
from sensiflow.flows.serve.courier import Courier
from sensiflow.flows.serve.process import RunProcess
from sensiflow.options.references import resolve
from sensiflow.runs.alerting import sent_by_another
from sensiflow.store.history import History
from sensiflow.store.lock import turn

_UNFINISHED = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]
_MOST_INTERRUPTIONS = 3
_LAST_ALERTS_SECONDS = 30
_STOPPED = "`sensiflow serve` was stopped."
_INTERRUPTED = (
    "`sensiflow serve` was stopped again and again during this run. If memory ran out, set `memory`."
)
_ABANDONED = (
    "The run never ended: the `sensiflow serve` that started it was killed, or its machine went down."
)


class Dispatcher:
    def __init__(
        self,
        client: SyncPrefectClient,
        monitors: Mapping[UUID, MonitorConfig],
        limit: int,
        tell: Callable[[str], None],
    ) -> None:
        self.monitors = monitors
        """By their deployments' ids."""
        self.running: dict[UUID, RunProcess] = {}
        self.courier = Courier(tell)
        self._resting: dict[UUID, datetime] = {}
        """Until when a monitor waits for its history, with all its runs in their order."""
        self._client, self._limit, self._tell = client, limit, tell
        self._suspects: set[UUID] = set()

    def poll(self) -> None:
        for deployment_id, process in list(self.running.items()):
            if self._settled(process):
                del self.running[deployment_id]
                self.courier.wake(process.config)
        self._resting = {each: until for each, until in self._resting.items() if until > datetime.now(UTC)}
        if busy := {*self.running, *self._resting}:
            self._due(busy, limit=1)  # Asking is what shows Prefect that someone listens.
        idle = [each for each in self.monitors if each not in busy]
        due = self._due(idle) if idle else []
        for position, run in enumerate(due):
            assert run.deployment_id
            if run.deployment_id in self.running or len(self.running) >= self._limit:
                continue
            config = self.monitors[run.deployment_id]
            if _superseded(config, run, due[position + 1 :]):
                self._set(
                    run, Cancelled(name="Skipped", message="A later run that is due takes the same rows.")
                )
            elif self._set(run, Pending()):
                self._start(config, run)

    def sweep(self, deployment_id: UUID) -> None:
        """Record the runs that nobody is running. One that is only starting or ending is not seen twice."""
        config, own = self.monitors[deployment_id], self.running.get(deployment_id)
        pages = all_pages(
            self._client.read_flow_runs,
            deployment_filter=filters.DeploymentFilter(id=filters.DeploymentFilterId(any_=[deployment_id])),
            flow_run_filter=filters.FlowRunFilter(
                state=filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=_UNFINISHED))
            ),
        )
        if own or not (unfinished := list(pages)):
            return
        with turn(History(resolve(config.options.db)).database, config.name, wait=False) as free:
            for run in unfinished:
                if not free:
                    self._suspects.discard(run.id)
                elif run.id in self._suspects:
                    self._crashed(config, run, _ABANDONED)
                    self._suspects.remove(run.id)
                else:
                    self._suspects.add(run.id)

    def stop(self) -> None:
        """The runs in hand go back in the queue, with their finished stages, unless they caused the stop.

        systemd stops a whole unit when one of its processes is killed for memory.
        """
        died = {process.run.id: process.crash for process in self.running.values() if process.died}
        for process in self.running.values():
            process.kill()
        for process in self.running.values():
            config, run = process.config, process.run
            if (state := self._state(run)) is None or state.is_final():
                self.courier.wake(config)
            elif state.is_cancelling():
                self._set(run, Cancelled(), force=True)
            elif run.id in died or self._interruptions(run) + 1 >= _MOST_INTERRUPTIONS:
                self._crashed(config, run, died.get(run.id) or _INTERRUPTED)
            else:
                self._set(run, _queued_again(run, _STOPPED), force=True)
        self.running.clear()
        self.courier.finish(_LAST_ALERTS_SECONDS)

    def _interruptions(self, run: FlowRun) -> int:
        return sum(state.message == _STOPPED for state in self._client.read_flow_run_states(run.id))

    def _start(self, config: MonitorConfig, run: FlowRun) -> None:
        assert run.deployment_id
        self.running[run.deployment_id] = RunProcess(config, self._client.read_flow_run(run.id))
        self._tell(f"{config.name}: the {origin_of(config, run).kind} starts.")

    def _settled(self, process: RunProcess) -> bool:
        config, run = process.config, process.run
        ended = process.ended()
        state = self._state(run)
        if state is None or state.is_cancelling() or state.is_cancelled():
            process.kill()
            self._set(run, Cancelled(), force=True)
            self._tell(f"{config.name}: the run was cancelled.")
        elif not ended:
            return False
        elif state.is_completed() or state.is_failed():
            self._tell(f"{config.name}: {state.name}. {state.message or ''}")
        elif state.is_scheduled():
            self._tell(f"{config.name}: {state.message} The window will be tried again.")
            if state.name == AWAITING_HISTORY and run.deployment_id:
                self._resting[run.deployment_id] = datetime.now(UTC) + HISTORY_WAIT
                self._set(run, _queued_again(run, state.message or ""), force=True)
        elif process.lost_its_server:
            self._set(run, _queued_again(run, "The Prefect server was out of reach."), force=True)
        else:
            self._crashed(config, run, process.crash or state.message or _ABANDONED)
        return True

    def _crashed(self, config: MonitorConfig, run: FlowRun, message: str) -> None:
        with sent_by_another():
            record_crash(config, run, message)
        self.courier.wake(config)
        self._set(run, Crashed(message=message), force=True)
        self._tell(f"{config.name}: Crashed. {message}")

    def _due(self, deployments: Iterable[UUID], limit: int | None = None) -> list[Any]:
        now: Any = datetime.now(UTC)
        return self._client.get_scheduled_flow_runs_for_deployments(list(deployments), now, limit)

    def _state(self, run: FlowRun) -> State[Any] | None:
        try:
            return self._client.read_flow_run(run.id).state
        except ObjectNotFound:
            return None

    def _set(self, run: FlowRun, state: State[Any], *, force: bool = False) -> bool:
        """The server lets one of several claim a run."""
        try:
            return self._client.set_flow_run_state(run.id, state, force).status == SetStateStatus.ACCEPT
        except ObjectNotFound:
            return False


def _superseded(config: MonitorConfig, run: FlowRun, later: Iterable[FlowRun]) -> bool:
    """After an outage, several audits of one window, or of a table as it now stands, would all say the same."""
    audits = (each for each in later if each.deployment_id == run.deployment_id and not is_retrain(each))
    window = origin_of(config, run).window
    return not is_retrain(run) and any(origin_of(config, each).window == window for each in audits)


def _queued_again(run: FlowRun, why: str) -> State[Any]:
    """At its own time, so that it keeps its place ahead of later windows and newer models."""
    return AwaitingRetry(scheduled_time=run.expected_start_time, message=why)
