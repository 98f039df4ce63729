"""Starts the runs that are due, each monitor's one at a time and oldest first, and sees each to its end.

Prefect's own runner starts a backlog in any order, gives up when its server misses three polls, and cancels
the runs in hand when it is stopped.
"""

import time
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from threading import Event
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun
from prefect.states import AwaitingRetry, Cancelled, Crashed, Pending, State

from sensiflow.flows.config.monitors import MonitorConfig
from sensiflow.flows.scheduled import AWAITING_HISTORY, HISTORY_WAIT, is_retrain, origin_of, record_crash
from sensiflow.flows.serve.courier import Courier
from sensiflow.flows.serve.flow_runs import FlowRuns
from sensiflow.flows.serve.process import RunProcess
from sensiflow.flows.serve.troubles import Troubles
from sensiflow.options.references import resolve
from sensiflow.runs.alerting import sent_by_another
from sensiflow.store.history import History
from sensiflow.store.lock import turn

_GLANCE_SECONDS = 0.05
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
        after_run: Callable[[UUID], None] = lambda deployment_id: None,
    ) -> None:
        self.monitors = monitors
        """By their deployments' ids. They may change between polls, and a run under way keeps its own."""
        self.running: dict[UUID, RunProcess] = {}
        self.courier = Courier(tell)
        self._resting: dict[UUID, datetime] = {}
        """Until when a monitor waits for its history, with all its runs in their order."""
        self._runs, self._limit, self._tell, self._after_run = FlowRuns(client), limit, tell, after_run
        self._suspects: set[UUID] = set()
        self._troubles = Troubles(tell)

    def poll(self) -> None:
        for deployment_id, process in list(self.running.items()):
            if self._settled(process):
                del self.running[deployment_id]
                self.courier.wake(process.config)
                self._after_run(deployment_id)
        self._resting = {each: until for each, until in self._resting.items() if until > datetime.now(UTC)}
        self._runs.show_listening(self.monitors)
        passed = {*self.running, *self._resting}
        while len(self.running) < self._limit and (due := self._runs.next_due(self.monitors.keys() - passed)):
            assert due[0].deployment_id
            passed.add(due[0].deployment_id)
            self._start_first(due[0].deployment_id, due)

    def wait(self, stop: Event, seconds: float) -> None:
        """Until a run ends, at the latest, so that a backlog leaves no core idle."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not stop.wait(_GLANCE_SECONDS if self.running else seconds):
            if any(process.ended() for process in self.running.values()):
                return

    def sweep(self) -> None:
        """Record the runs that nobody is running. One that is only starting or ending is not seen twice."""
        unfinished = self._runs.unfinished(self.monitors.keys() - self.running.keys())
        suspects, self._suspects = self._suspects, set()
        for run in unfinished:
            assert run.deployment_id
            config = self.monitors[run.deployment_id]
            with (
                self._troubles.outlasted(config.name),
                turn(History(resolve(config.options.db)).database, config.name, wait=False) as free,
            ):
                if free and run.id in suspects:
                    self._crashed(config, run, _ABANDONED)
                elif free:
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
            if (state := self._runs.state(run)) is None or state.is_final():
                self.courier.wake(config)
            elif state.is_cancelling():
                self._runs.set(run, Cancelled(), force=True)
            elif run.id in died or self._interruptions(run) + 1 >= _MOST_INTERRUPTIONS:
                self._crashed(config, run, died.get(run.id) or _INTERRUPTED)
            else:
                self._runs.set(run, _queued_again(run, _STOPPED), force=True)
        self.running.clear()
        self.courier.finish(_LAST_ALERTS_SECONDS)

    def _interruptions(self, run: FlowRun) -> int:
        return sum(state.message == _STOPPED for state in self._runs.states(run))

    def _start_first(self, deployment_id: UUID, due: list[FlowRun]) -> None:
        config = self.monitors[deployment_id]
        for position, run in enumerate(due):
            if _superseded(config, run, due[position + 1 :]):
                why = "A later run that is due takes the same rows."
                self._runs.set(run, Cancelled(name="Skipped", message=why))
            elif self._runs.set(run, Pending()):
                self.running[deployment_id] = RunProcess(config, run.model_copy(update={"state": Pending()}))
                self._tell(f"{config.name}: the {origin_of(config, run).kind} starts.")
                return

    def _settled(self, process: RunProcess) -> bool:
        config, run = process.config, process.run
        ended = process.ended()
        state = self._runs.state(run)
        if state is None or state.is_cancelling() or state.is_cancelled():
            process.kill()
            self._runs.set(run, Cancelled(), force=True)
            self._tell(f"{config.name}: the run was cancelled.")
        elif not ended:
            return False
        elif state.is_completed() or state.is_failed():
            self._tell(f"{config.name}: {state.name}. {state.message or ''}")
        elif state.is_scheduled():
            self._tell(f"{config.name}: {state.message} The window will be tried again.")
            if state.name == AWAITING_HISTORY and run.deployment_id:
                self._resting[run.deployment_id] = datetime.now(UTC) + HISTORY_WAIT
                self._runs.set(run, _queued_again(run, state.message or ""), force=True)
        elif process.lost_its_server:
            self._runs.set(run, _queued_again(run, "The Prefect server was out of reach."), force=True)
        else:
            self._crashed(config, run, process.crash or state.message or _ABANDONED)
        return True

    def _crashed(self, config: MonitorConfig, run: FlowRun, message: str) -> None:
        with sent_by_another():
            record_crash(config, run, message)
        self.courier.wake(config)
        self._runs.set(run, Crashed(message=message), force=True)
        self._tell(f"{config.name}: Crashed. {message}")


def _superseded(config: MonitorConfig, run: FlowRun, later: Iterable[FlowRun]) -> bool:
    """After an outage, several audits of one window, or of a table as it now stands, would all say the same."""
    audits = (each for each in later if not is_retrain(each))
    window = origin_of(config, run).window
    return not is_retrain(run) and any(origin_of(config, each).window == window for each in audits)


def _queued_again(run: FlowRun, why: str) -> State[Any]:
    """At its own time, so that it keeps its place ahead of later windows and newer models."""
    return AwaitingRetry(scheduled_time=run.expected_start_time, message=why)
