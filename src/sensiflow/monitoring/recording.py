"""Record a run with its verdict, episode and alerts, inside one transaction on a locked monitor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, Row, update

from sensiflow.drift.check import Check
from sensiflow.drift.comparable import obstacle
from sensiflow.errors import InputError
from sensiflow.monitoring import (
    alerts,
    aside,
    baselines,
    feed,
    following,
    judging,
    serving,
    verdicts,
)
from sensiflow.monitoring.alerts import Audience, Outbox
from sensiflow.monitoring.judging import Judge
from sensiflow.monitoring.run_policy import RunPolicy, policy_of
from sensiflow.monitoring.serving import ModelId
from sensiflow.result import Result
from sensiflow.store import episodes, order
from sensiflow.store.monitors import update_monitor
from sensiflow.store.order import JUDGED, current
from sensiflow.store.results import read_results
from sensiflow.store.runs import (
    LEAST_ROWS,
    Origin,
    Run,
    add_result,
    add_run,
    all_runs,
    can_be_baseline,
    get_run,
    now,
    select_runs,
    update_run,
)
from sensiflow.store.schema import runs

MESSAGE_CHARACTERS = 4_000


@dataclass(frozen=True)
class Recorder:
    """Each method gives the run's id, and whether the run is new."""

    connection: Connection
    monitor: Row[Any]
    origin: Origin
    alert: bool
    audience: Audience

    @property
    def _rules(self) -> RunPolicy:
        monitor, audience = self.monitor, self.audience
        return RunPolicy(
            policy_of(monitor), monitor.rolling_runs, self.alert, audience.shifts, audience.digest
        )

    def foresee(self, judge: Judge) -> None:
        """Let the judge reach its verdict, on a connection that only reads."""
        earlier = self._earlier(judge.result)
        if self._repeated(judge.result, earlier) is None:
            self._check(judge, earlier)

    def audit(self, judge: Judge) -> tuple[int, bool]:
        result = judge.result
        earlier = self._earlier(result)
        if known := self._repeated(result, earlier):
            return self._confirm(known)
        check, baseline_id = self._check(judge, earlier)
        replaced = [each.run_id for each in earlier]
        run_id = add_result(
            self.connection, self.monitor.id, self.origin, result, policy=self._rules.document()
        )
        run = get_run(self.connection, run_id)
        if turn := order.inherited_turn(self.connection, self.monitor.id, replaced):
            update_run(self.connection, run.run_id, turn=turn)
        if check.verdict == "incomparable" and baseline_id and can_be_baseline(result):
            check = judging.with_advice(check, run)
        same_rows = [each.run_id for each in earlier if each.data_fingerprint == result.data_fingerprint]
        corrects = baseline_id in same_rows and check.verdict in JUDGED
        in_force = {self.monitor.baseline_run_id, self._held_to(result)}
        if baseline_id in replaced and (corrects or check.verdict == "ok"):
            # The baseline's own rows, or its window with nothing moved: this run takes its place and its verdict.
            check = self._inherited(baseline_id)
            succeeds = baseline_id == self.monitor.baseline_run_id
            in_force.discard(baseline_id)
        else:
            succeeds = check.verdict == "baseline"
        run = verdicts.store(self.connection, run, check)
        if succeeds:
            update_monitor(self.connection, self.monitor.id, baseline_run_id=run.run_id)
        for each in earlier:
            if each.run_id not in in_force:
                self._replace(each, run)
        accepted = [name for each in earlier for name in each.accepted_features or ()]
        if accepted or check.muted_faults:
            run = aside.mark(self.connection, run, (), accepted)
        episodes.store(self.connection, self.monitor.id, run.run_id)
        following.follow(self._outbox(run), check, result, earlier, alert=self.alert)
        if self.alert and run.verdict == "too few rows":
            self._tell_if_dry(run)
        return run.run_id, True

    def empty(self, rows: int) -> tuple[int, bool]:
        window = self.origin.window
        if window is None:
            raise InputError("Only a window can be empty: a run without one needs rows.")
        # What was measured stays, though its rows may since have been deleted.
        if earlier := self._same_window():
            return self._confirm(earlier[0])
        found = f"Only {rows:,} {'row lies' if rows == 1 else 'rows lie'}" if rows else "No rows lie"
        message = f"{found} between {window.start.isoformat()} and {window.end.isoformat()}."
        run_id = add_run(self.connection, self.monitor.id, self.origin, "empty", rows=rows, message=message)
        if self.alert:
            self._tell_if_dry(get_run(self.connection, run_id))
        return run_id, True

    def failure(self, message: str) -> tuple[int, bool]:
        run_id = add_run(
            self.connection, self.monitor.id, self.origin, "failed", message=message[:MESSAGE_CHARACTERS]
        )
        if self.alert:
            alerts.failed(self._outbox(get_run(self.connection, run_id)))
        return run_id, True

    def gate(self, result: Result, check: Check) -> tuple[int, bool]:
        run = get_run(self.connection, add_result(self.connection, self.monitor.id, self.origin, result))
        if check.verdict == "accepted" and not can_be_baseline(result):
            why = f"The baseline stays, since a baseline needs shares from at least {LEAST_ROWS} rows."
            check = replace(check, verdict="too few rows", reasons=(*check.reasons, why))
        elif check.verdict == "incomparable" and can_be_baseline(result) and check.promoted:
            check = judging.with_advice(check, run)
        check = replace(check, former_baseline_id=self.monitor.baseline_run_id)
        run = verdicts.store(self.connection, run, check)
        if check.passed and check.promoted:
            # An open episode goes on: only an audit can see that production has mended.
            update_monitor(self.connection, self.monitor.id, baseline_run_id=run.run_id)
        elif self.alert and check.verdict == "stopped":
            alerts.stopped(self._outbox(run), check)
        elif self.alert and not check.passed:
            alerts.failed(self._outbox(run))
        return run.run_id, True

    def _earlier(self, result: Result) -> list[Run]:
        """The runs that this one would take the place of."""
        return [run for run in self._same_window() if run.status == "empty" or self._same_model(run, result)]

    def _repeated(self, result: Result, earlier: Sequence[Run]) -> Run | None:
        for run in earlier:
            if self._adds_nothing(result, run):
                return run
            # To repeat anything older than the window's last verdict is news.
            if run.verdict in JUDGED:
                break
        return None

    def _check(self, judge: Judge, earlier: Sequence[Run]) -> tuple[Check, int | None]:
        """With the baseline that it was made against."""
        connection, origin, replaced = self.connection, self.origin, [each.run_id for each in earlier]
        turn = order.inherited_turn(connection, self.monitor.id, replaced)
        turn = turn or order.turn_of_new_run(
            connection, self.monitor.id, origin.kind, origin.window, origin.recorded_at or now()
        )
        baseline_id = self._baseline_for(judge.result, earlier)
        return judge.check(connection, self.monitor.id, self._rules, turn, baseline_id, replaced), baseline_id

    def _held_to(self, result: Result) -> int | None:
        return serving.held_to(
            self.connection, self.monitor, ModelId(result.model_fingerprint, self.origin.version)
        )

    def _outbox(self, run: Run) -> Outbox:
        return Outbox(self.connection, self.monitor.id, run, self.audience)

    def _confirm(self, run: Run) -> tuple[int, bool]:
        if self.origin.kind == "audit":
            update_monitor(self.connection, self.monitor.id, confirmed_at=now())
        if self.alert and run.status == "empty":
            self._tell_if_dry(run)
        elif self.alert:
            alerts.succeeded(self._outbox(run))
        return run.run_id, False

    def _tell_if_dry(self, run: Run) -> None:
        if feed.has_dried_up(self.connection, self.monitor.id, run):
            alerts.dried_up(self._outbox(run))

    def _inherited(self, run_id: int) -> Check:
        check = verdicts.read(self.connection, get_run(self.connection, run_id))
        return check if check and check.verdict in JUDGED else verdicts.FIRST

    def _same_window(self) -> list[Run]:
        window = self.origin.window
        if window is None:
            return []
        query = select_runs(
            current(self.monitor.id), runs.c.time == window.start, runs.c.window_end == window.end
        )
        query = query.where(runs.c.kind != "gate", runs.c.status != "failed")
        return all_runs(self.connection, query.order_by(runs.c.id.desc()))

    def _same_model(self, run: Run, result: Result) -> bool:
        if run.model_fingerprint or result.model_fingerprint:
            return run.model_fingerprint == result.model_fingerprint
        return run.version == self.origin.version

    def _adds_nothing(self, result: Result, run: Run) -> bool:
        if run.status == "empty" or result.identity is None:
            return False
        if run.verdict == "incomparable" and run.baseline_run_id != self._held_to(result):
            return False
        return baselines.load(self.connection, run.run_id).result.identity == result.identity

    def _baseline_for(self, result: Result, earlier: Sequence[Run]) -> int | None:
        """A window that is measured again, as when its labels come, meets the baseline of its own day."""
        held_to = self._held_to(result)
        for run in earlier:
            was_baseline = run.verdict == "baseline" or run.run_id == held_to
            own = run.run_id if was_baseline else run.baseline_run_id
            if (
                own is not None
                and run.verdict in JUDGED
                and get_run(self.connection, own).status != "withdrawn"
            ):
                stored = read_results(self.connection, [run.run_id])[run.run_id]
                if not obstacle(stored, result):
                    return own
        return held_to

    def _replace(self, old: Run, new: Run) -> None:
        """The old run stays in the database, but leaves the monitor's tables and episodes."""
        if old.verdict in JUDGED and new.verdict not in JUDGED:
            return
        update_run(self.connection, old.run_id, replaced_by=new.run_id)
        if old.verdict == new.verdict or old.run_id == self.monitor.baseline_run_id:
            judged = (runs.c.monitor_id == self.monitor.id) & (runs.c.baseline_run_id == old.run_id)
            self.connection.execute(update(runs).where(judged).values(baseline_run_id=new.run_id))
        if old.ends_episode:
            update_run(self.connection, new.run_id, ends_episode=True)
