"""Ask the drift statistics for a verdict, with the baseline and the monitor's ordinary past."""

import shlex
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row

from sensiflow.drift import gate
from sensiflow.drift.check import Check
from sensiflow.drift.compare import compare
from sensiflow.errors import InputError, listed
from sensiflow.monitoring.baselines import ordinary_runs, reference
from sensiflow.monitoring.verdicts import FIRST
from sensiflow.privacy import describe_error
from sensiflow.result import Result
from sensiflow.store.results import read_results
from sensiflow.store.runs import LEAST_ROWS, Run, can_be_baseline


def judge_run(
    connection: Connection,
    monitor: Row[Any],
    run: Run,
    result: Result,
    baseline_id: int | None,
    replaced: Collection[int],
) -> Check:
    if unfit := _unfit(result, baseline_id):
        return unfit
    if baseline_id is None:
        return FIRST
    past = [each for each in ordinary_runs(connection, monitor.id, before=run) if each.run_id not in replaced]
    # A rolling baseline starts afresh from a run that was pinned or accepted.
    since = [each.run_id for each in past if each.baseline_run_id == baseline_id]
    recent = [baseline_id, *since][-monitor.rolling_runs :] if monitor.rolling_runs and since else []
    results = read_results(connection, {baseline_id, *(each.run_id for each in past)})
    try:
        drift = compare(
            results[baseline_id],
            result,
            ordinary=[results[each.run_id] for each in past],
            recent=[results[run_id] for run_id in recent],
            dated=run.window_start is not None,
        )
    except InputError as refusal:
        return with_advice(Check("incomparable", (str(refusal),), baseline_run_id=baseline_id), run)
    except Exception as error:
        # The measurement is sound and was costly, so it is kept; this verdict raises an alert.
        why = f"The comparison with run {baseline_id} failed: {describe_error(error)}."
        return Check("incomparable", (why,), baseline_run_id=baseline_id)
    return replace(drift, baseline_run_id=baseline_id, pooled_run_ids=() if drift.slid else tuple(recent))


def judge_candidate(
    connection: Connection, monitor: Row[Any] | None, candidate: Result, same_rows: Result | None
) -> Check:
    baseline_id = monitor.baseline_run_id if monitor else None
    if unfit := _unfit(candidate, baseline_id):
        return unfit
    if monitor is None or baseline_id is None:
        return Check("accepted", notes=("There was no baseline to compare this model with.",))
    past = [each.run_id for each in ordinary_runs(connection, monitor.id)]
    held_to = reference(connection, baseline_id) or baseline_id
    results = read_results(connection, {baseline_id, held_to, *past})
    ordinary = [results[each] for each in past]
    try:
        found = gate.judge(results[baseline_id], candidate, same_rows, ordinary=ordinary)
        stuck = gate.stuck(results[held_to], candidate, ordinary)
    except InputError as refusal:
        return Check("incomparable", (str(refusal),), baseline_run_id=baseline_id)
    notes = found.notes
    if stuck and found.passed:
        notes += (
            f"In these rows, {listed(stuck)} could not be judged. Audits are held to run {held_to} until the gate "
            "accepts a model on sound rows, or you pin a later audit.",
        )
    return replace(found, notes=notes, baseline_run_id=baseline_id, stuck=stuck)


def with_advice(check: Check, run: Run) -> Check:
    command = f"sensiflow baseline {shlex.quote(run.monitor)} {run.run_id}"
    advice = f"If the change from run {check.baseline_run_id} is meant, make this run the baseline: {command}"
    return replace(check, reasons=(*check.reasons, advice))


def _unfit(result: Result, baseline_id: int | None) -> Check | None:
    if result.scores.rows < LEAST_ROWS:
        why = f"A verdict needs at least {LEAST_ROWS} rows, and this run has {result.scores.rows}."
        return Check("too few rows", (why,))
    if not can_be_baseline(result):
        why = f"There is no verdict, as the metric '{result.settings.metric}' gives no shares on these rows."
        return Check("incomparable", (why, *result.notes), baseline_run_id=baseline_id)
    return None
