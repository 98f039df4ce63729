"""Which alerts another policy would have raised.

The runs, and what people did between them, are recorded again in a temporary history, by the code that
recorded them. So no rule is written twice, and the real history is only read.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Connection, Row, insert, select

from sensiflow.drift.check import Check
from sensiflow.drift.unusual import STEP_RUNS
from sensiflow.errors import InputError
from sensiflow.monitoring import (
    acknowledging,
    alerts,
    baselines,
    lifetime,
    past,
    policies,
    verdicts,
    withdrawal,
)
from sensiflow.monitoring.alerts import Alert, Audience
from sensiflow.monitoring.judging import Judge
from sensiflow.monitoring.policies import PolicyChange
from sensiflow.monitoring.recording import Recorder
from sensiflow.monitoring.run_policy import RunPolicy
from sensiflow.options.policy import REPLAYED_RUNS, Policy, PolicyOptions
from sensiflow.progress import tell
from sensiflow.result import Result
from sensiflow.store import schema
from sensiflow.store.actions import Stamp
from sensiflow.store.history import History
from sensiflow.store.monitors import get_monitor, lock_monitor, monitor_by_id, update_monitor
from sensiflow.store.runs import Origin, Run, add_result, add_run, all_runs, can_be_baseline, select_runs
from sensiflow.store.schema import runs

# The other alerts, as of a failure or from the gate, are the same under any policy.
_TOPICS = ("drift", "feature", "performance", "shift", "digest")
_UNCHANGED = PolicyChange(PolicyOptions())


@dataclass(frozen=True)
class Replay:
    runs: list[Run]
    """Those that were judged again, as the history has them."""
    came: list[Alert]
    would_come: list[Alert]


def replay(
    history: History, name: str, *, last: int = REPLAYED_RUNS, unmute: Collection[str] = (), **options: Any
) -> Replay:
    """Judge the `last` runs again, each under the policy of its day as changed by the keywords of `PolicyOptions`."""
    change = PolicyChange.of(unmute, options)
    if last < 1:
        raise InputError(f"last counts runs, from 1 on, but it is {last}.")
    with history.database.reading() as connection:
        monitor = get_monitor(connection, name)
        change.check(connection, monitor)
        listed = all_runs(connection, select_runs(runs.c.monitor_id == monitor.id).order_by(runs.c.id))
        own = select(schema.actions).where(schema.actions.c.monitor_id == monitor.id)
        done = connection.execute(own.order_by(schema.actions.c.id)).all()
        came = _alerts(connection, monitor.id)
    withdrawn = {each.run_id: each.details["was"] for each in done if each.kind == "withdraw"}
    listed = [replace(run, **withdrawn.get(run.run_id, {})) for run in listed]
    # The runs just after a thinned stretch lack the past that they were judged by.
    thinned = max((at + STEP_RUNS + 1 for at, run in enumerate(listed) if run.status == "thinned"), default=0)
    if not (again := listed[max(len(listed) - last, thinned) :]):
        return Replay([], [], [])
    start = again[0].run_id
    with _temporary() as connection:
        copy = _Copy(history, monitor, connection, lock_monitor(connection, monitor.name).id)
        steps = [(run.run_id, 0, run) for run in listed] + [
            (each.after_run_id, each.id, each) for each in done
        ]
        for count, (run_id, _, step) in enumerate(sorted(steps, key=lambda each: each[:2])):
            tell("replay", count, len(steps))
            if isinstance(step, Run):
                copy.record(step, change if run_id >= start else None)
            else:
                copy.act(step, change if run_id >= start else _UNCHANGED)
        would_come = _alerts(connection, copy.monitor_id)
    return Replay(again, *([each for each in some if each.run_id >= start] for some in (came, would_come)))


@contextmanager
def _temporary() -> Iterator[Connection]:
    with TemporaryDirectory() as folder, History(Path(folder, "replay.db")).database.writing() as connection:
        yield connection


def _alerts(connection: Connection, monitor_id: int) -> list[Alert]:
    table = schema.alerts
    return alerts.read(connection, table.c.monitor_id == monitor_id, table.c.topic.in_(_TOPICS))


class _AsStored(Judge):
    """For the runs before those to judge again."""

    def __init__(self, result: Result, origin: Origin, stored: Check) -> None:
        super().__init__(result, origin)
        self._stored = stored

    def check(self, *given: Any) -> Check:
        *_, baseline_id, _ = given
        if baseline_id is None:
            return super().check(*given)
        return replace(self._stored, baseline_run_id=self._stored.baseline_run_id and baseline_id)


@dataclass(frozen=True)
class _Copy:
    source: History
    original: Row[Any]
    connection: Connection
    monitor_id: int

    @property
    def monitor(self) -> Row[Any]:
        return monitor_by_id(self.connection, self.monitor_id)

    def record(self, run: Run, change: PolicyChange | None) -> None:
        """Without a change, its verdict is taken as it is."""
        window = past.window_of(run)
        origin = Origin(
            kind=run.kind, window=window, version=run.version, run_id=run.run_id, recorded_at=run.recorded_at
        )
        if run.status in ("empty", "failed"):
            add_run(self.connection, self.monitor_id, origin, run.status, rows=run.rows)
            return
        with self.source.database.reading() as connection:
            row = connection.execute(select(runs).where(runs.c.id == run.run_id)).mappings().one()
            if run.status == "thinned":
                self.connection.execute(insert(runs), {**row, "monitor_id": self.monitor_id})
                return
            result, check = baselines.load(connection, run.run_id).result, verdicts.read(connection, run)
            was = RunPolicy.of(connection, self.original, run)
        if check is None:
            add_result(self.connection, self.monitor_id, origin, result)
            if self.monitor.baseline_run_id is None and can_be_baseline(result):
                update_monitor(self.connection, self.monitor_id, baseline_run_id=run.run_id)
        elif run.kind == "gate":
            Recorder(self.connection, self.monitor, origin, False, Audience()).gate(result, check)
        else:
            if row["policy"] is None:
                self._follow_unlogged_pin(run)
            update_monitor(self.connection, self.monitor_id, rolling_runs=was.rolling_runs)
            policy = (change or _UNCHANGED).applied_to(was.policy)
            policies.put(self.connection, self.monitor, policy, Stamp(at=run.recorded_at))
            judge = Judge(result, origin) if change else _AsStored(result, origin, check)
            judge.remember_impacts(check)
            audience = Audience(was.shifts, was.digest)
            Recorder(self.connection, self.monitor, origin, was.alert, audience).audit(judge)

    def act(self, action: Row[Any], change: PolicyChange) -> None:
        connection, monitor, details = self.connection, self.monitor, action.details
        stamp = Stamp(action.who, action.done_at, action.note)
        # Under another policy, there may have been no episode to act on.
        with suppress(InputError):
            match action.kind:
                case "policy":
                    policies.put(connection, monitor, change.applied_to(Policy(**details["policy"])), stamp)
                case "baseline" if action.run_id:
                    baselines.pin(connection, monitor, action.run_id)
                case "acknowledge":
                    until = details["until"] and datetime.fromisoformat(details["until"])
                    acknowledging.acknowledge(connection, monitor, details["feature"], until, stamp)
                case "accept":
                    acknowledging.accept(connection, monitor, details["feature"], stamp)
                case "withdraw":
                    withdrawal.withdraw(connection, monitor, action.run_id, stamp)
                case "retire":
                    lifetime.retire(connection, monitor, stamp)
                case "resume":
                    lifetime.resume(connection, monitor, stamp)

    def _follow_unlogged_pin(self, run: Run) -> None:
        """An earlier release kept no log, but each run names its baseline."""
        if run.baseline_run_id and run.baseline_run_id > (self.monitor.baseline_run_id or 0):
            with suppress(InputError):
                baselines.pin(self.connection, self.monitor, run.baseline_run_id)
