"""What a monitor's shifted runs named, and its latest shift."""

from collections.abc import Iterable
from dataclasses import dataclass

from sensiflow.drift.check import Check
from sensiflow.monitoring import verdicts
from sensiflow.monitoring.status import Status
from sensiflow.store.history import History
from sensiflow.store.monitors import get_monitor
from sensiflow.store.order import PLACE, judged, newest_first, oldest_first, place
from sensiflow.store.runs import Run, first_run, select_runs
from sensiflow.store.schema import runs


@dataclass(frozen=True, eq=False)
class Shift:
    """Shifted runs with no calm run between them. A fault on the way neither starts nor ends it."""

    first: Run
    last: Run
    check: Check
    """Of the last run."""
    lasting: bool
    """No calm run has followed, and the baseline has not moved."""


def latest(history: History, status: Status) -> Shift | None:
    with history.database.reading() as connection:
        own = select_runs(judged(get_monitor(connection, status.monitor).id))
        shifted = own.where(runs.c.verdict == "shifted")
        last = first_run(connection, newest_first(shifted))
        if last is None or (check := verdicts.read(connection, last)) is None:
            return None
        calm, end = own.where(runs.c.verdict.in_(["baseline", "ok"])), place(connection, last.run_id)
        stretch = shifted.where(runs.c.baseline_run_id == last.baseline_run_id)
        if before := first_run(connection, newest_first(calm.where(end > PLACE))):
            stretch = stretch.where(place(connection, before.run_id) < PLACE)
        first = first_run(connection, oldest_first(stretch)) or last
        calmed = first_run(connection, calm.where(end < PLACE)) is not None
    same_baseline = last.baseline_run_id in (status.baseline_run_id, status.held_to_run_id)
    return Shift(first, last, check, same_baseline and not calmed)


def features(history: History, listed: Iterable[Run]) -> dict[int, tuple[str, ...]]:
    """By the id of each run that shifted."""
    with history.database.reading() as connection:
        checks = ((run.run_id, verdicts.read(connection, run)) for run in listed if run.verdict == "shifted")
        return {run_id: check.shifted for run_id, check in checks if check}
