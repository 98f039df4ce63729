"""Whether a window without rows is news, or one of the feed's usual pauses, such as a night or a weekend."""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, exists, select

from sensiflow.store.order import current
from sensiflow.store.runs import LEAST_ROWS, Run, first_run, select_runs
from sensiflow.store.schema import runs

_WINDOWS = (runs.c.kind != "gate") & (runs.c.status != "failed") & runs.c.window_start.is_not(None)
_FULL = runs.c.rows >= LEAST_ROWS
# A local time is an hour off in UTC once the clocks have changed.
_SLACK = timedelta(hours=1)
_TRICKLE = 0.1


def has_dried_up(connection: Connection, monitor_id: int, run: Run) -> bool:
    """For a window with no rows, or too few for a verdict."""

    def any_window(*conditions: ColumnElement[bool]) -> bool:
        return bool(connection.scalar(select(exists().where(current(monitor_id), _WINDOWS, *conditions))))

    def rows_between(start: datetime, end: datetime) -> bool:
        return any_window(_FULL, runs.c.time > start, runs.c.time < end)

    if run.window_end is None or any_window(_FULL, runs.c.time > run.time, runs.c.time <= runs.c.recorded_at):
        return False
    if run.rows and not _is_a_lasting_trickle(connection, monitor_id, run):
        return False
    for cycle in (timedelta(days=1), timedelta(weeks=1)):
        then = run.time - cycle
        paused = any_window(~_FULL, runs.c.time.between(then - _SLACK, then + _SLACK))
        # Rows on both sides of that pause tell it from an outage, which must never become usual.
        if paused and rows_between(then - cycle, then) and rows_between(then, run.time):
            return False
    return True


def _is_a_lasting_trickle(connection: Connection, monitor_id: int, run: Run) -> bool:
    """One thin window may be a partial one, and a small feed may hover about the limit."""
    earlier = select_runs(current(monitor_id), _WINDOWS, runs.c.time < run.time)
    earlier = earlier.order_by(runs.c.time.desc(), runs.c.id.desc())
    previous, full = first_run(connection, earlier), first_run(connection, earlier.where(_FULL))
    return full is not None and previous != full and (run.rows or 0) <= _TRICKLE * (full.rows or 0)
