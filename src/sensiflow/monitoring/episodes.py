"""Episodes: unbroken stretches of drifted runs, in the order of their windows."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Tuple,
    case,
    delete,
    func,
    insert,
    literal,
    select,
    tuple_,
    update,
)

from sensiflow.store.runs import Run, current, update_run
from sensiflow.store.schema import episodes, runs

PLACE = tuple_(runs.c.time, runs.c.id)
_TURN = tuple_(runs.c.turn, runs.c.id)
# A failure, an empty window or a candidate at the gate says nothing on whether a fault has passed.
JUDGED = ("baseline", "ok", "drifted")
_JUDGED = runs.c.verdict.in_(JUDGED)
_END = case((runs.c.window_end > runs.c.turn, runs.c.window_end), else_=runs.c.turn).label("end")


def place(time: datetime, run_id: int) -> Tuple:
    return tuple_(literal(time, runs.c.time.type), literal(run_id))


def take_turn(connection: Connection, monitor_id: int, run: Run, replaced: Sequence[int]) -> datetime:
    """Place a run in the order of episodes.

    A run without a window has the time of day, which is past the start of the next window to be audited.
    That window is the later news all the same, and must be able to raise an alert. A window that is dated
    in the future takes its turn now, so that it does not silence all that come before its date.
    """
    time = min(run.time, run.recorded_at)
    own = (current(monitor_id), _JUDGED, runs.c.id != run.run_id)
    turn = connection.scalar(select(func.max(runs.c.turn)).where(*own, runs.c.id.in_(replaced)))
    if turn is None and run.kind == "audit":
        begun = runs.c.window_start <= runs.c.recorded_at
        later = select(runs.c.id).where(*own, runs.c.time > time, begun)
        if connection.scalar(later.limit(1)) is None:
            last = connection.scalar(latest_first(select(runs.c.turn).where(*own)).limit(1))
            turn = last + timedelta.resolution if last and last > time else None
    turn = turn or time
    update_run(connection, run.run_id, turn=turn)
    return turn


def latest_first(query: Select[Any]) -> Select[Any]:
    return query.order_by(runs.c.turn.desc(), runs.c.id.desc())


def is_latest(connection: Connection, monitor_id: int, run: Run, turn: datetime) -> bool:
    """Whether the run speaks of the present: no later window has a verdict."""
    later = select(runs.c.id).where(current(monitor_id), _JUDGED, place(turn, run.run_id) < _TURN)
    return connection.scalar(later.limit(1)) is None


def lies_in_open(connection: Connection, monitor_id: int, run: Run) -> bool:
    turn = select(runs.c.turn).where(runs.c.id == run.run_id).scalar_subquery()
    still_open = (episodes.c.monitor_id == monitor_id) & episodes.c.ended.is_(None)
    return (
        connection.scalar(select(episodes.c.first_run_id).where(still_open, episodes.c.started <= turn))
        is not None
    )


def end_open(connection: Connection, monitor_id: int) -> None:
    still_open = (episodes.c.monitor_id == monitor_id) & episodes.c.ended.is_(None)
    for run_id in connection.scalars(select(episodes.c.last_run_id).where(still_open)).all():
        update_run(connection, run_id, ends_episode=True)
        ended = connection.scalar(select(_END).where(runs.c.id == run_id))
        connection.execute(update(episodes).where(still_open).values(ended=ended))


def retell(connection: Connection, monitor_id: int, changed: datetime) -> None:
    """Derive the episodes again, from the last calm run before a change: windows may come in any order."""
    calm = select(runs.c.turn, runs.c.id).where(
        current(monitor_id), _JUDGED, runs.c.verdict != "drifted", runs.c.turn < changed
    )
    since: list[ColumnElement[bool]] = [runs.c.monitor_id == monitor_id]
    if start := connection.execute(latest_first(calm).limit(1)).first():
        since.append(place(start.turn, start.id) < _TURN)
    connection.execute(delete(episodes).where(episodes.c.first_run_id.in_(select(runs.c.id).where(*since))))

    found: list[dict[str, Any]] = []
    query = select(runs.c.id, runs.c.turn, runs.c.verdict, runs.c.drifted_features, runs.c.ends_episode, _END)
    query = query.where(*since, current(monitor_id), _JUDGED).order_by(runs.c.turn, runs.c.id)
    for run in connection.execute(query).all():
        lasting = bool(found) and found[-1]["ended"] is None
        if run.verdict != "drifted":
            if lasting:
                found[-1]["ended"] = run.turn
            continue
        if not lasting:
            found.append({"monitor_id": monitor_id, "first_run_id": run.id, "started": run.turn, "runs": 0})
        episode = found[-1]
        episode.update(
            last_run_id=run.id,
            runs=episode["runs"] + 1,
            features=list(dict.fromkeys(episode.get("features", []) + run.drifted_features)),
            ended=run.end if run.ends_episode else None,
        )
    if found:
        connection.execute(insert(episodes), found)
