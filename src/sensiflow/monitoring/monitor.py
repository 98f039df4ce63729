"""The calls that a flow or a command makes on one monitor."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, get_args

from sqlalchemy import Connection, Row

from sensiflow.drift.check import Check
from sensiflow.errors import InputError
from sensiflow.monitoring import alerts, baselines, delivery, gating, policies, schedules, serving, verdicts
from sensiflow.monitoring.alerts import Alert, Audience
from sensiflow.monitoring.baselines import Baseline, Choice
from sensiflow.monitoring.delivery import Delivery
from sensiflow.monitoring.gating import Trial
from sensiflow.monitoring.judging import Judge, Weigh
from sensiflow.monitoring.recording import Recorder
from sensiflow.monitoring.serving import ModelId
from sensiflow.options.policy import PolicyOptions
from sensiflow.options.settings import Cutting
from sensiflow.privacy import describe_error, scrub
from sensiflow.result import Result
from sensiflow.store import schema
from sensiflow.store.history import History
from sensiflow.store.monitors import (
    check_name,
    find_monitor,
    get_monitor,
    lock_known_monitor,
    lock_monitor,
    require_active,
    update_monitor,
)
from sensiflow.store.runs import Origin, Run, RunStatus, get_run, keyed_run, now, require_result
from sensiflow.store.segments import latest_cuts

_BY_HAND = Origin()
_DEFAULTS = Audience()
_UNSAID = PolicyOptions()
_PLAIN_TRIAL = Trial()


@dataclass(frozen=True)
class Outcome:
    run: Run
    check: Check | None
    """None for a failure, an empty window, or a run that was recorded unchecked."""
    new: bool
    """False where the history had the run already."""


class Monitor:
    """Each call that records is one transaction, and records once for its origin's key.

    With `alert=False` it raises no alert; the next run that may raise one tells of what still lasts.
    """

    def __init__(
        self, history: History, name: str, audience: Audience = _DEFAULTS, policy: PolicyOptions = _UNSAID
    ) -> None:
        """`policy` is what the runs' options say. It takes effect with a run, and only where it is new."""
        self._audience, self._policy = audience, policy
        self.name = check_name(name)
        self._database = history.database

    def is_retired(self) -> bool:
        with self._database.reading() as connection:
            monitor = find_monitor(connection, self.name)
            return bool(monitor and monitor.retired_at)

    def require_active(self) -> None:
        """So that a retired monitor's run stops before it measures."""
        with self._database.reading() as connection:
            if monitor := find_monitor(connection, self.name):
                require_active(monitor)

    def baseline(self) -> Baseline | None:
        """None until a run has become the baseline."""
        return self._found(lambda connection, monitor: monitor.baseline_run_id)

    def held_to(self, model: ModelId) -> Baseline | None:
        """What this model's audits are compared with."""
        return self._found(lambda connection, monitor: serving.held_to(connection, monitor, model))

    def in_service(self) -> Baseline | None:
        """The stored run that stands for the model of the latest audit."""
        return self._found(lambda connection, monitor: _id(serving.in_service(connection, monitor)))

    def run_of(self, model: ModelId) -> Baseline | None:
        """None unless the model has been audited or accepted."""
        return self._found(lambda connection, monitor: _id(serving.run_of(connection, monitor, model)))

    def cuts(self) -> dict[str, Cutting]:
        """How its latest runs cut their segments."""
        with self._database.reading() as connection:
            return latest_cuts(connection, get_monitor(connection, self.name).id)

    def sources(self, model: ModelId) -> list[str]:
        with self._database.reading() as connection:
            return serving.sources(connection, get_monitor(connection, self.name).id, model)

    def recorded(self, key: str) -> Outcome | None:
        """The measured run that has this key, so that a second start need not measure."""
        with self._database.reading() as connection:
            monitor = find_monitor(connection, self.name)
            run = keyed_run(connection, monitor.id, key, "measured") if monitor else None
            return _outcome(connection, run.run_id, new=False) if run else None

    def check(self, run_id: int) -> Check | None:
        """The verdict that was stored with a run."""
        with self._database.reading() as connection:
            return verdicts.read(connection, get_run(connection, run_id))

    def record(
        self, result: Result, origin: Origin = _BY_HAND, *, alert: bool = True, weigh: Weigh | None = None
    ) -> Outcome:
        """Keep a run and check it for drift. `weigh` has the model, and estimates what a fault does."""
        origin = self._versioned(origin, require_result(result))
        judge = Judge(result, origin)
        self._declare_options(result)
        with self._database.reading() as connection:
            if monitor := find_monitor(connection, self.name):
                Recorder(connection, monitor, origin, alert, self._audience).foresee(judge)
        if weigh:
            judge.weigh(weigh)
        return self._once(origin, "measured", alert, lambda recorder: recorder.audit(judge))

    def record_empty(self, origin: Origin, *, rows: int = 0, alert: bool = True) -> Outcome:
        """Keep a window that has no rows, or too few to measure."""
        return self._once(origin, "empty", alert, lambda recorder: recorder.empty(rows))

    def record_failure(
        self, error: BaseException | str, origin: Origin = _BY_HAND, *, alert: bool = True
    ) -> Outcome:
        """Keep a run that failed for good. A message given as text must hold no data row."""
        message = scrub(str(error)) if isinstance(error, str | InputError) else describe_error(error)
        return self._once(origin, "failed", alert, lambda recorder: recorder.failure(message))

    def judge(self, candidate: Result, same_rows: Result | None = None, trial: Trial = _PLAIN_TRIAL) -> Check:
        """The gate's verdict, not yet recorded. `same_rows` is the model in service on the candidate's rows."""
        with self._database.reading() as connection:
            return gating.judge(connection, find_monitor(connection, self.name), candidate, same_rows, trial)

    def record_gate(
        self, result: Result, check: Check, origin: Origin = _BY_HAND, *, alert: bool = True
    ) -> Outcome:
        """Keep a candidate model's run. If it has passed and is `promoted`, it becomes the baseline."""
        # A key that comes back with another model or other rows must not get the first one's verdict.
        key = origin.key and f"{origin.key} {result.identity or result.model_fingerprint}"
        origin = replace(origin, kind="gate", key=key)
        self._declare_options(result)
        return self._once(origin, "measured", alert, lambda recorder: recorder.gate(result, check))

    def deliver(self, urls: Sequence[str] | Mapping[str, Collection[str]] = ()) -> Delivery:
        """Send what waits to these Apprise URLs, each perhaps with its topics. A failure is reported, not raised."""
        if not isinstance(urls, Mapping):
            urls = dict.fromkeys([urls] if isinstance(urls, str) else urls, get_args(alerts.Topic))
        return delivery.deliver(self._database, self.name, urls)

    def hand_over(self) -> tuple[Alert, ...]:
        """The new alerts, for a caller that leaves their sending to another."""
        return delivery.hand_over(self._database, self.name)

    def note_delivered(self, run_id: int, urls: Sequence[str]) -> None:
        delivery.note_delivered(self._database, self.name, run_id, urls)

    def alerts(self, *, last: int | None = None) -> list[Alert]:
        """Oldest first."""
        with self._database.reading() as connection:
            own = schema.alerts.c.monitor_id == get_monitor(connection, self.name).id
            return alerts.read(connection, own, last=last)

    def set_baseline(self, choice: str | int) -> None:
        """A run's id, `first`, `rolling`, or `rolling:N` for the last N ordinary runs."""
        parsed = Choice.parse(choice)
        with self._database.writing() as connection:
            baselines.choose(connection, lock_known_monitor(connection, self.name), parsed)

    def declare_baseline(self, choice: str | int) -> None:
        """As `set_baseline`, for a configuration: saying the same again does not undo the gate's moves."""
        with self._database.writing() as connection:
            if not (monitor := lock_monitor(connection, self.name)).retired_at:
                baselines.declare(connection, monitor, choice)

    def declare_policy(self, policy: PolicyOptions) -> None:
        """For a configuration: saying the same again undoes no command."""
        with self._database.writing() as connection:
            if not (monitor := lock_monitor(connection, self.name)).retired_at:
                policies.declare(connection, monitor, policy, "configuration")

    def declare_schedule(self, schedule: str | timedelta | None, zone: str = "UTC") -> None:
        """A cron line or an interval, by which the monitor can be known to be overdue; None for no schedule."""
        text = None if schedule is None else schedules.as_text(schedule, zone)
        with self._database.writing() as connection:
            monitor = lock_monitor(connection, self.name)
            # A restart must not hide the runs that were missed before it.
            if (monitor.schedule, monitor.zone) != (text, zone) and not monitor.retired_at:
                update_monitor(connection, monitor.id, schedule=text, zone=zone, scheduled_since=now())

    def _versioned(self, origin: Origin, result: Result) -> Origin:
        if origin.version is not None:
            return origin
        with self._database.reading() as connection:
            if (monitor := find_monitor(connection, self.name)) is None:
                return origin
            return replace(
                origin, version=serving.known_version(connection, monitor.id, result.model_fingerprint)
            )

    def _declare_options(self, result: Result) -> None:
        if self._policy.said():
            with self._database.writing() as connection:
                require_active(monitor := lock_monitor(connection, self.name))
                policies.declare(connection, monitor, self._policy, "run", result.table.index.tolist())

    def _found(self, find: Callable[[Connection, Row[Any]], int | None]) -> Baseline | None:
        with self._database.reading() as connection:
            monitor = find_monitor(connection, self.name)
            run_id = find(connection, monitor) if monitor else None
            return None if run_id is None else baselines.load(connection, run_id)

    def _once(
        self, origin: Origin, status: RunStatus, alert: bool, record: Callable[[Recorder], tuple[int, bool]]
    ) -> Outcome:
        with self._database.writing() as connection:
            monitor = lock_monitor(connection, self.name)
            require_active(monitor)
            # Once an attempt has its result, nothing else is recorded for it.
            known = keyed_run(connection, monitor.id, origin.key, "measured")
            if known := known or keyed_run(connection, monitor.id, origin.key, status):
                return _outcome(connection, known.run_id, new=False)
            run_id, new = record(Recorder(connection, monitor, origin, alert, self._audience))
            return _outcome(connection, run_id, new=new)


def _id(run: Run | None) -> int | None:
    return run.run_id if run else None


def _outcome(connection: Connection, run_id: int, *, new: bool) -> Outcome:
    run = get_run(connection, run_id)
    return Outcome(run, verdicts.read(connection, run), new)
