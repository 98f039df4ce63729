"""Delete the figures of old, uneventful runs. Each leaves a row behind, so that the others keep their places."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_low
from typing import Any

from sqlalchemy import Connection, Row, delete, func, select, update

from sensiflow.errors import InputError
from sensiflow.monitoring import baselines, past, serving, verdicts
from sensiflow.monitoring.serving import ModelId
from sensiflow.store import actions, episodes, schema
from sensiflow.store.actions import Action, Stamp
from sensiflow.store.order import SCORED, current, oldest_first
from sensiflow.store.runs import all_runs, get_run, latest_judged, select_runs
from sensiflow.store.schema import runs

# The feed's usual pauses are read from the last weeks.
LEAST_AGE = timedelta(days=30)
_MOST_AGE = timedelta(days=36_600)
_BATCH_RUNS = 500
_TIMES_TRIED = 8


@dataclass(frozen=True)
class Thinning:
    before: datetime
    run_ids: list[int]
    """Those to go."""
    kept: int
    """How many measured runs from before then stay."""


def plan(connection: Connection, monitor: Row[Any], age: timedelta, at: datetime) -> Thinning:
    if not LEAST_AGE <= age <= _MOST_AGE:
        raise InputError(f"The age to thin from is {age.days:,} days, but must be from 30d to 100 years.")
    return _plan(connection, monitor, at - age, at)


def _plan(connection: Connection, monitor: Row[Any], before: datetime, at: datetime) -> Thinning:
    own = (runs.c.monitor_id == monitor.id, runs.c.status == "measured", runs.c.time < before)
    old = all_runs(connection, oldest_first(select_runs(*own)))
    kept = {*_with_a_story(connection, monitor), *_for_the_judge(connection, monitor, at)}
    weekly = {run.time.isocalendar()[:2]: run.run_id for run in reversed(old) if not run.replaced_by}
    kept.update(weekly.values())
    going = [
        run.run_id
        for run in old
        if run.run_id not in kept
        and run.kind != "gate"
        and (run.replaced_by or (run.verdict in ("ok", "shifted") and not run.set_aside))
    ]
    return Thinning(before, going, len(old) - len(going))


def thin(connection: Connection, monitor: Row[Any], agreed: Thinning, stamp: Stamp) -> Action | None:
    """Only what was agreed to, and is still not needed."""
    still = _plan(connection, monitor, agreed.before, stamp.at)
    if not (going := sorted(set(agreed.run_ids) & set(still.run_ids))):
        return None
    left = {"status": "thinned", "verdict": None, "key": None, "message": stamp.under("Thinned out")}
    for start in range(0, len(going), _BATCH_RUNS):
        batch = going[start : start + _BATCH_RUNS]
        for table in (schema.features, schema.details, schema.verdicts):
            connection.execute(delete(table).where(table.c.run_id.in_(batch)))
        connection.execute(update(runs).where(runs.c.id.in_(batch)).values(left))
    text = f"Thinned out {len(going):,} of the runs from before {agreed.before:%Y-%m-%d}."
    return actions.add(connection, monitor.id, stamp, "thin", text)


def _with_a_story(connection: Connection, monitor: Row[Any]) -> Iterator[int | None]:
    """Baselines, the runs that end episodes, and those that alerts, the log or a model's history point to."""
    own = runs.c.monitor_id == monitor.id
    yield monitor.baseline_run_id
    yield from connection.scalars(select(runs.c.baseline_run_id).where(own).distinct())
    for gate in all_runs(connection, select_runs(own, runs.c.verdict == "accepted")):
        yield verdicts.baseline_move(connection, gate)[1]
    for table in (schema.alerts, schema.actions):
        yield from connection.scalars(select(table.c.run_id).where(table.c.monitor_id == monitor.id))
    for listed in episodes.read(connection, monitor.id).verdicts.values():
        yield from (run.id for run in listed)
    for edge in (func.min, func.max):
        by_model = select(edge(runs.c.id)).where(own, runs.c.status == "measured")
        yield from connection.scalars(by_model.group_by(runs.c.model_fingerprint, runs.c.version))
    for among in (SCORED, runs.c.verdict == "shifted"):
        latest = latest_judged(connection, monitor.id, among)
        yield latest.run_id if latest else None


def _for_the_judge(connection: Connection, monitor: Row[Any], at: datetime) -> Iterator[int]:
    """What the gate reads, and what the next audit will, whether of a known model or a new one."""
    recent = baselines.ordinary_audits(connection, monitor.id)
    yield from (run.run_id for run in recent)
    latest = latest_judged(connection, monitor.id)
    if latest is None or monitor.baseline_run_id is None:
        return
    baseline = get_run(connection, monitor.baseline_run_id)
    turn = connection.scalar(select(func.max(runs.c.turn)).where(current(monitor.id))) + timedelta(days=1)
    for model in {ModelId.of(latest), ModelId.of(baseline), ModelId("a model that is new")}:
        held_to = serving.held_to(connection, monitor, model) or baseline.run_id
        for time in {at, *_soon(latest.window_end or at, [run.time for run in recent])}:
            chosen = past.choose(connection, monitor.id, monitor.rolling_runs, turn, time, held_to, model, ())
            yield from (run.run_id for run in chosen)


def _soon(start: datetime, times: Sequence[datetime]) -> list[datetime]:
    """The next run may be late, and then the same season is other runs."""
    gap = median_low([abs(after - before) for before, after in pairwise(times)] or [timedelta()])
    return [start + 2 * gap * step / _TIMES_TRIED for step in range(_TIMES_TRIED + 1)]
