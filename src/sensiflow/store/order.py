"""The one order of a monitor's runs, in which they are listed, charted and judged.

Windows stand in the order of their rows, and other runs where they were recorded. The two mix: last night's
window starts before yesterday's gate, but it is the later news, so a run has a `turn` besides its `time`.
"""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Tuple, func, literal, select, tuple_

from sensiflow.periods import Window
from sensiflow.result_parts import LEAST_LABELS
from sensiflow.store.schema import runs

ORDER = (runs.c.turn, runs.c.time, runs.c.id)
PLACE = tuple_(*ORDER)
# A failure, an empty window or a candidate at the gate says nothing on whether a fault has passed.
JUDGED = ("baseline", "ok", "shifted", "degraded", "drifted")
TROUBLED = ("degraded", "drifted")
SCORED = runs.c.score.is_not(None) & (runs.c.labelled_rows >= LEAST_LABELS)
"""Only a run with labels says whether a model still does worse."""
REMOVED = ("withdrawn", "thinned")


def current(monitor_id: int) -> ColumnElement[bool]:
    """The monitor's runs that no later one has replaced, and no person has removed."""
    return (runs.c.monitor_id == monitor_id) & runs.c.replaced_by.is_(None) & runs.c.status.not_in(REMOVED)


def judged(monitor_id: int) -> ColumnElement[bool]:
    return current(monitor_id) & runs.c.verdict.in_(JUDGED)


def oldest_first(query: Select[Any]) -> Select[Any]:
    return query.order_by(*ORDER)


def newest_first(query: Select[Any]) -> Select[Any]:
    return query.order_by(*(column.desc() for column in ORDER))


def place(connection: Connection, run_id: int) -> Tuple:
    """To compare with `PLACE`."""
    return place_at(*connection.execute(select(*ORDER).where(runs.c.id == run_id)).one())


def place_at(*values: Any) -> Tuple:
    """From a turn, a time and an id."""
    return tuple_(*(literal(value, column.type) for value, column in zip(values, ORDER, strict=True)))


def is_latest(connection: Connection, monitor_id: int, run_id: int, *among: ColumnElement[bool]) -> bool:
    """Whether the run speaks of the present: no later one has a verdict."""
    later = select(runs.c.id).where(judged(monitor_id), place(connection, run_id) < PLACE, *among)
    return connection.scalar(later.limit(1)) is None


def turn_of_new_run(
    connection: Connection, monitor_id: int, kind: str, window: Window | None, now: datetime
) -> datetime:
    """A window that is dated in the future takes its turn now, or it would silence all that come before."""
    if window is None or kind == "gate":
        return now
    start = min(window.utc[0], now)
    windows = select(runs.c.turn).where(
        current(monitor_id), runs.c.kind != "gate", runs.c.window_start <= runs.c.recorded_at
    )
    later = windows.where(runs.c.time > start).order_by(runs.c.time).limit(1)
    earlier = windows.where(runs.c.time <= start).order_by(runs.c.time.desc()).limit(1)
    turn = max(start, connection.scalar(earlier) or start)
    if kind == "backfill" or connection.scalar(later.where(judged(monitor_id))):
        return turn
    # It is the latest news, and so goes as late as the windows after it allow.
    last = connection.scalar(select(func.max(runs.c.turn)).where(current(monitor_id), runs.c.turn <= now))
    return max(turn, connection.scalar(later) or (last + timedelta.resolution if last else turn))


def inherited_turn(connection: Connection, monitor_id: int, replaced: list[int]) -> datetime | None:
    """A window that is measured again stays where it was."""
    old = select(func.max(runs.c.turn)).where(judged(monitor_id), runs.c.id.in_(replaced))
    return connection.scalar(old) if replaced else None
