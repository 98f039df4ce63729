"""Which of a monitor's runs the judge is given: the latest, and from a long history those of the same season."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import Connection, Tuple, select

from sensiflow.drift.past import Seen
from sensiflow.drift.unusual import STEP_RUNS
from sensiflow.monitoring import verdicts
from sensiflow.periods import Window
from sensiflow.store.order import JUDGED, PLACE, current, newest_first, oldest_first
from sensiflow.store.results import read_results
from sensiflow.store.runs import Run, all_runs, select_runs
from sensiflow.store.schema import runs

YEAR = timedelta(days=365.25)
_CYCLES = {timedelta(days=1): 7, timedelta(weeks=1): 8, YEAR / 12: 12, YEAR: 5}
_SPREAD_RUNS = 16
_CALM_RUNS = 20
_ACCEPTED_RUNS = 5


def choose(
    connection: Connection,
    monitor_id: int,
    before: Tuple,
    time: datetime,
    baseline_id: int,
    without: Collection[int],
) -> list[Run]:
    """Oldest first, with the baseline among them. `before` is the place of the run to judge."""
    earlier = select(runs.c.id, runs.c.time, runs.c.verdict, runs.c.ends_episode).where(
        current(monitor_id),
        runs.c.verdict.in_([*JUDGED, "accepted"]),
        before > PLACE,
        runs.c.id.not_in(without),
    )
    listed = connection.execute(newest_first(earlier)).all()
    calm = [run for run in listed if run.verdict != "drifted"]
    accepted = [run for run in listed if run.ends_episode]
    # Under a long episode, the latest runs alone would leave nothing sound to hold its feature to.
    chosen = [*listed[:STEP_RUNS], *calm[:_CALM_RUNS], *accepted[:_ACCEPTED_RUNS]]
    if len(listed) > STEP_RUNS:
        ages = np.array([(time - run.time).total_seconds() for run in listed])
        chosen += [listed[at] for at in _in_season(ages)]
    ids = {baseline_id, *(run.id for run in chosen)}
    found = all_runs(connection, oldest_first(select_runs(runs.c.id.in_(ids))))
    # A window that comes late may stand before its baseline.
    in_order = {run.id for run in listed}
    later = [run for run in found if run.run_id not in in_order and run.time > time]
    return [*later, *(run for run in found if run not in later)]


def read(connection: Connection, chosen: Sequence[Run], baseline_id: int) -> list[Seen]:
    results = read_results(connection, [run.run_id for run in chosen])
    faults = verdicts.faults_of(connection, [run.run_id for run in chosen if run.verdict == "drifted"])
    baseline = [run.run_id for run in chosen].index(baseline_id)
    return [
        Seen(
            results[run.run_id],
            window_of(run),
            at_fault=(run.drifted_features or ()) if run.verdict == "drifted" else (),
            faults=faults.get(run.run_id, ()),
            shifted=run.verdict == "shifted",
            # To move the baseline back before an accepted change is to take the acceptance back.
            accepted=at == baseline or (run.ends_episode and at < baseline),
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


def _in_season(ages: np.ndarray) -> set[int]:
    """The runs of whole days, weeks, months and years ago, with some more from all over the history."""
    wanted = [
        (cycle * (back + 1)).total_seconds() for cycle, count in _CYCLES.items() for back in range(count)
    ]
    nearest = {int(np.abs(ages - age).argmin()) for age in wanted}
    years = [
        int(np.abs(ages - (YEAR * (back + 1)).total_seconds()).argmin()) for back in range(_CYCLES[YEAR])
    ]
    beside = {min(max(at + step, 0), len(ages) - 1) for at in years for step in (-2, -1, 1, 2)}
    return nearest | beside | set(np.linspace(0, len(ages) - 1, _SPREAD_RUNS).astype(int).tolist())
