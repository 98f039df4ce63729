"""Which of a monitor's runs the judge is given: the latest, and from a long history those of the same season."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import Connection, select

from sensiflow.drift.degradation import DECAY_RUNS
from sensiflow.drift.past import Seen
from sensiflow.drift.unusual import STEP_RUNS
from sensiflow.engine.arrays import Floats
from sensiflow.monitoring import verdicts
from sensiflow.monitoring.serving import ModelId
from sensiflow.periods import Window
from sensiflow.store.order import (
    JUDGED,
    PLACE,
    SCORED,
    TROUBLED,
    current,
    newest_first,
    oldest_first,
    place_at,
)
from sensiflow.store.results import read_results
from sensiflow.store.runs import LAST_ID, Run, all_runs, select_runs
from sensiflow.store.schema import runs

YEAR = timedelta(days=365.25)
_CYCLES = {timedelta(days=1): 7, timedelta(weeks=1): 6, YEAR / 12: 11, YEAR: 3}
_SPREAD_RUNS = 8
_BESIDE_A_YEAR = 2
_CALM_RUNS = 20
_ACCEPTED_RUNS = 5
_NOTHING = verdicts.Findings()
_FIGURES = ("share", "share_se", "sensitivity", "importance", "importance_se")


def choose(
    connection: Connection,
    monitor_id: int,
    rolling_runs: int | None,
    turn: datetime,
    time: datetime,
    baseline_id: int,
    model: ModelId,
    without: Collection[int],
) -> list[Run]:
    """Oldest first, with the baseline among them. `turn` and `time` are those of the run to judge."""
    is_earlier = place_at(turn, time, LAST_ID) > PLACE
    # Another model that the gate accepted may never have shipped. If it did, it has audits.
    has_verdict = runs.c.verdict.in_(JUDGED) | ((runs.c.verdict == "accepted") & model.its_runs(monitor_id))
    before = newest_first(select(runs.c.id).where(is_earlier, runs.c.id.not_in(without)))
    earlier = before.where(current(monitor_id), has_verdict)
    ids = set(connection.scalars(earlier.limit(STEP_RUNS + 1)))
    if len(ids) > STEP_RUNS:
        # Under a long episode, the latest runs alone would leave nothing sound to hold its feature to.
        calm = earlier.where(runs.c.verdict != "drifted").limit(max(_CALM_RUNS, rolling_runs or 0))
        scored = earlier.where(SCORED, runs.c.verdict != "degraded")
        first_scored = oldest_first(scored.where(model.its_runs(monitor_id)).order_by(None))
        ids.update(
            connection.scalars(calm),
            connection.scalars(scored.limit(_CALM_RUNS)),
            connection.scalars(first_scored.limit(DECAY_RUNS)),
            connection.scalars(earlier.where(runs.c.ends_episode).limit(_ACCEPTED_RUNS)),
            connection.scalars(earlier.where(runs.c.accepted_features.is_not(None)).limit(_CALM_RUNS)),
            connection.scalars(calm.where(runs.c.muted_features.is_(None))),
        )
        # A run that was thinned out keeps its place, so that the choice of the others stays the same.
        is_thinned = (runs.c.status == "thinned").label("is_thinned")
        own = before.where(runs.c.monitor_id == monitor_id, runs.c.replaced_by.is_(None))
        listed = connection.execute(
            own.where(has_verdict | is_thinned).add_columns(runs.c.time, is_thinned)
        ).all()
        whole = np.flatnonzero([not run.is_thinned for run in listed])
        ids.update(
            listed[whole[np.abs(whole - at).argmin()]].id
            for at in _in_season(np.array([(time - run.time).total_seconds() for run in listed]))
        )
    # A window that comes late may stand before its baseline, which is its past all the same.
    return all_runs(
        connection, oldest_first(select_runs(runs.c.id.in_({baseline_id, *ids})).order_by(is_earlier))
    )


def read(connection: Connection, chosen: Sequence[Run], baseline_id: int) -> list[Seen]:
    results = read_results(connection, [run.run_id for run in chosen], _FIGURES)
    troubled = [run.run_id for run in chosen if run.verdict in TROUBLED or run.set_aside]
    found = dict.fromkeys(results, _NOTHING) | verdicts.findings_of(connection, troubled)
    baseline = [run.run_id for run in chosen].index(baseline_id)
    return [
        Seen(
            results[run.run_id],
            window_of(run),
            at_fault=(run.drifted_features or ()) if run.verdict == "drifted" else (),
            faults=(*found[run.run_id].faults, *found[run.run_id].muted_faults),
            degradation=found[run.run_id].degradation,
            shifted=run.verdict == "shifted",
            # To move the baseline back before an accepted change is to take the acceptance back. But a
            # window whose labels come late keeps the baseline of its own day, from before a loss was accepted.
            accepted=at == baseline or (run.ends_episode and (at < baseline or run.verdict == "degraded")),
            accepted_features=run.accepted_features or (),
            served=run.kind != "gate",
        )
        for at, run in enumerate(chosen)
    ]


def a_year_before(chosen: Sequence[Run], time: datetime, window: Window | None) -> Run | None:
    """The calm audit nearest to the same date, if it is within a window or a week of it."""
    reach = max(window.length, timedelta(weeks=1)) if window else timedelta(weeks=2)
    calm = [run for run in chosen if run.kind != "gate" and run.verdict != "drifted"]
    nearest = min(calm, key=lambda run: abs(time - YEAR - run.time), default=None)
    return nearest if nearest and abs(time - YEAR - nearest.time) <= min(reach, YEAR / 8) else None


def window_of(run: Run) -> Window | None:
    return Window(run.window_start, run.window_end) if run.window_start and run.window_end else None


def _in_season(ages: Floats) -> set[int]:
    """The runs of whole days, weeks, months and years ago, with some more from all over the history."""
    found = set(np.linspace(0, len(ages) - 1, _SPREAD_RUNS).astype(int).tolist())
    for cycle, count in _CYCLES.items():
        for back in range(1, count + 1):
            at = int(np.abs(ages - (back * cycle).total_seconds()).argmin())
            # Feasts and weather come a little earlier or later each year.
            reach = _BESIDE_A_YEAR if cycle == YEAR else 0
            found.update(range(max(at - reach, 0), min(at + reach + 1, len(ages))))
    return found
