"""Ask for an audit's verdict, with the baseline and the monitor's ordinary past."""

import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, func, select

from sensiflow.drift.check import Check
from sensiflow.drift.comparable import obstacle
from sensiflow.drift.compare import judge, with_season
from sensiflow.drift.fault import Fault, Impact
from sensiflow.drift.past import ColumnHistory, Past, Seen
from sensiflow.drift.wording import percent
from sensiflow.errors import InputError
from sensiflow.monitoring import past
from sensiflow.monitoring.baselines import ORDINARY
from sensiflow.monitoring.run_policy import RunPolicy
from sensiflow.monitoring.serving import ModelId
from sensiflow.monitoring.verdicts import FIRST
from sensiflow.privacy import describe_error
from sensiflow.result import Result
from sensiflow.store.runs import LEAST_ROWS, Origin, Run, can_be_baseline
from sensiflow.store.schema import actions, runs

_FAULTS_WEIGHED = 10

Weigh = Callable[[Fault, ColumnHistory], Impact | None]


class Judge:
    """The verdict on one result. It is reached before the monitor is locked, and again only if the history moves.

    So the model is never called while others wait for the lock.
    """

    def __init__(self, result: Result, origin: Origin) -> None:
        self.result, self._window = result, origin.window
        self.model = ModelId(result.model_fingerprint, origin.version)
        self._asked: object = None
        self._check = FIRST
        self._past: Past | None = None
        self._impacts: dict[tuple[str | None, str], Impact | None] = {}

    def check(
        self,
        connection: Connection,
        monitor_id: int,
        rules: RunPolicy,
        turn: datetime,
        baseline_id: int | None,
        replaced: Collection[int],
    ) -> Check:
        if refusal := unfit(self.result, baseline_id):
            return refusal
        if baseline_id is None:
            return FIRST
        last_ids = [
            connection.scalar(select(func.max(table.c.id)).where(table.c.monitor_id == monitor_id))
            for table in (runs, actions)
        ]
        if (asked := (last_ids, baseline_id, rules)) != self._asked:
            time = self._window.start if self._window else turn
            chosen = past.choose(
                connection, monitor_id, rules.rolling_runs, turn, time, baseline_id, self.model, replaced
            )
            self._check = self._judged(connection, chosen, baseline_id, rules, time)
            self._asked = asked
        return _with_impacts(self._check, self._impacts)

    def remember_impacts(self, earlier: Check) -> None:
        """For a run that is judged again, when its model is no longer at hand."""
        self._impacts = {(fault.column, fault.kind): fault.impact for fault in earlier.faults}

    def weigh(self, weigh: Weigh) -> None:
        """Estimate what the weightiest faults of the last check do to the predictions."""
        for fault in [fault for fault in self._check.faults if fault.column][:_FAULTS_WEIGHED]:
            assert self._past and fault.feature is not None and fault.column is not None
            history = self._past.column(fault.feature, fault.column, with_gaps=True)
            # A model may refuse the mended values. The alert is due all the same.
            with suppress(Exception):
                self._impacts[fault.column, fault.kind] = weigh(fault, history.of_one_kind())

    def _judged(
        self,
        connection: Connection,
        chosen: Sequence[Run],
        baseline_id: int,
        rules: RunPolicy,
        time: datetime,
    ) -> Check:
        earlier = past.read(connection, chosen, baseline_id)
        results = {run.run_id: seen.result for run, seen in zip(chosen, earlier, strict=True)}
        # A rolling baseline starts afresh from a run that was pinned or accepted.
        since = [
            run.run_id for run in chosen if run.baseline_run_id == baseline_id and run.verdict in ORDINARY
        ]
        recent = [baseline_id, *since][-rules.rolling_runs :] if rules.rolling_runs and since else []
        self._past = Past.of(earlier, Seen(self.result, self._window), self._window is not None, rules.policy)
        try:
            drift = judge(self._past, results[baseline_id], [results[run_id] for run_id in recent])
        except InputError as refusal:
            return Check("incomparable", (str(refusal),), baseline_run_id=baseline_id)
        except Exception as error:
            # The measurement is sound and was costly, so it is kept; this verdict raises an alert.
            why = f"The comparison with run {baseline_id} failed: {describe_error(error)}."
            return Check("incomparable", (why,), baseline_run_id=baseline_id)
        drift = replace(
            drift, baseline_run_id=baseline_id, pooled_run_ids=() if drift.slid else tuple(recent)
        )
        season = past.a_year_before(chosen, time, self._window)
        if season is None or obstacle(results[season.run_id], self.result):
            return drift
        return replace(with_season(drift, results[season.run_id]), season_run_id=season.run_id)


def _with_impacts(check: Check, impacts: Mapping[tuple[str | None, str], Impact | None]) -> Check:
    """Each feature's reason goes on to say what its weightiest fault does."""
    faults = tuple(replace(fault, impact=impacts.get((fault.column, fault.kind))) for fault in check.faults)
    first = {fault.feature: fault for fault in reversed(faults) if fault.column}
    reasons = list(check.reasons)
    for at, name in enumerate(check.features):
        if fault := first.get(name):
            effect = f", {fault.impact}" if fault.impact else ""
            reasons[at] += f" It affects {percent(fault.rows)} of the rows{effect}."
    return replace(check, faults=faults, reasons=tuple(reasons))


def with_advice(check: Check, run: Run) -> Check:
    command = f"sensiflow baseline {shlex.quote(run.monitor)} {run.run_id}"
    advice = f"If the change from run {check.baseline_run_id} is meant, make this run the baseline: {command}"
    return replace(check, reasons=(*check.reasons, advice))


def unfit(result: Result, baseline_id: int | None) -> Check | None:
    if result.scores.rows < LEAST_ROWS:
        why = f"A verdict needs at least {LEAST_ROWS} rows, and this run has {result.scores.rows}."
        return Check("too few rows", (why,))
    if not can_be_baseline(result):
        why = f"There is no verdict, as the metric '{result.settings.metric}' gives no shares on these rows."
        return Check("incomparable", (why, *result.notes), baseline_run_id=baseline_id)
    return None
