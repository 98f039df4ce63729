"""Ask for the gate's verdict, with the model in service and what the monitor knows of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, Row

from sensiflow.drift import gate
from sensiflow.drift.check import Check
from sensiflow.drift.comparable import obstacle
from sensiflow.drift.degradation import degradation
from sensiflow.drift.gate_scores import Retrain
from sensiflow.drift.past import Past, Seen
from sensiflow.drift.scores import Comparison, Degradation
from sensiflow.drift.side_by_side import from_stored
from sensiflow.errors import InputError, listed
from sensiflow.monitoring import past, serving
from sensiflow.monitoring.baselines import ordinary_audits
from sensiflow.monitoring.judging import unfit
from sensiflow.monitoring.serving import ModelId
from sensiflow.options.gating import MAX_LOSS_INCREASE
from sensiflow.result import Result
from sensiflow.store.results import read_results
from sensiflow.store.runs import Run


@dataclass(frozen=True, eq=False)
class Trial:
    """What the gate knows of a candidate beyond its result."""

    comparison: Comparison | None = None
    """With the model that it would replace, row by row."""
    version: str | None = None
    max_loss_increase: float = MAX_LOSS_INCREASE


def judge(
    connection: Connection,
    monitor: Row[Any] | None,
    candidate: Result,
    same_rows: Result | None,
    trial: Trial,
) -> Check:
    against = _to_compare_with(connection, monitor, same_rows) if monitor else None
    against_id = against.run_id if against else None
    if check := unfit(candidate, against_id):
        return check
    if monitor is None or against is None:
        return Check("accepted", notes=("There was no baseline to compare this model with.",))
    try:
        return replace(
            _judged(connection, monitor, candidate, same_rows, trial, against), baseline_run_id=against_id
        )
    except InputError as refusal:
        return Check("incomparable", (str(refusal),), baseline_run_id=against_id)


def _to_compare_with(connection: Connection, monitor: Row[Any], same_rows: Result | None) -> Run | None:
    """The run that stands for the model in service, or for another of the monitor's that was measured instead."""
    run = serving.in_service(connection, monitor)
    if run is None or same_rows is None or same_rows.model_fingerprint == run.model_fingerprint:
        return run
    return serving.run_of(connection, monitor, ModelId(same_rows.model_fingerprint)) or run


def _judged(
    connection: Connection,
    monitor: Row[Any],
    candidate: Result,
    same_rows: Result | None,
    trial: Trial,
    against: Run,
) -> Check:
    model = ModelId.of(against)
    audits, retrains = (
        ordinary_audits(connection, monitor.id),
        serving.retrains(connection, monitor.id, against),
    )
    ordinary = sorted([*audits, *(run for run, _ in retrains)], key=lambda run: run.recorded_at)
    held_to = serving.held_to(connection, monitor, model) or against.run_id
    results = read_results(connection, {against.run_id, held_to, *(run.run_id for run in ordinary)})
    stored = results[against.run_id]
    same_rows = same_rows or _stored_on_these_rows(connection, monitor.id, model, candidate)
    comparison = trial.comparison or from_stored(same_rows or stored, candidate)
    comparison = replace(
        comparison,
        in_service=replace(comparison.in_service, run_id=against.run_id, version=against.version),
        candidate=replace(comparison.candidate, version=trial.version),
        max_loss_increase=trial.max_loss_increase,
    )
    known = {run.run_id: run for run in (against, *ordinary)}.values()
    found = gate.judge(
        stored,
        candidate,
        same_rows,
        ordinary=[results[run.run_id] for run in ordinary],
        comparison=comparison,
        retrains=[
            Retrain(check.comparison, bool(check.reasons)) for _, check in retrains if check.comparison
        ],
        degradation=None if comparison.loss_change else _beyond_the_past(known, results, candidate),
    )
    stuck = gate.stuck(results[held_to], candidate, [results[run.run_id] for run in audits])
    notes = found.notes
    if stuck and found.passed:
        notes += (
            f"In these rows, {listed(stuck)} could not be judged. Audits are held to run {held_to} until the gate "
            "accepts a model on sound rows, or you pin a later audit.",
        )
    return replace(found, notes=notes, stuck=stuck)


def _stored_on_these_rows(
    connection: Connection, monitor_id: int, model: ModelId, candidate: Result
) -> Result | None:
    if (run := serving.on_these_rows(connection, monitor_id, model, candidate)) is None:
        return None
    result = read_results(connection, [run.run_id])[run.run_id]
    return None if obstacle(result, candidate) else result


def _beyond_the_past(
    known: Iterable[Run], results: Mapping[int, Result], candidate: Result
) -> Degradation | None:
    """Where the losses cannot be paired, the candidate is held to the monitor's history as an audit would be."""
    earlier = [Seen(results[run.run_id], past.window_of(run)) for run in known]
    return degradation(Past.of(earlier, Seen(candidate), dated=any(run.window for run in earlier)))
