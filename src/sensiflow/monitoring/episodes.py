"""Episodes: unbroken stretches of drifted runs, in the order of their windows."""

from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Tuple, delete, func, insert, literal, select, tuple_, update

from sensiflow.store.runs import Run, current, newest_first, update_run
from sensiflow.store.schema import episodes, runs

PLACE = tuple_(runs.c.time, runs.c.id)
# A failure, an empty window or a candidate at the gate says nothing on whether a fault has passed.
JUDGED = ("baseline", "ok", "drifted")
_JUDGED = runs.c.verdict.in_(JUDGED)
_END = func.coalesce(runs.c.window_end, runs.c.time).label("end")


def place(time: datetime, run_id: int) -> Tuple:
    return tuple_(literal(time, runs.c.time.type), literal(run_id))


def is_latest(connection: Connection, monitor_id: int, run: Run) -> bool:
    """Whether the run speaks of the present: no later window has a verdict."""
    later = select(runs.c.id).where(current(monitor_id), _JUDGED, place(run.time, run.run_id) < PLACE)
    return connection.scalar(later.limit(1)) is None


def end_open(connection: Connection, monitor_id: int) -> None:
    still_open = (episodes.c.monitor_id == monitor_id) & episodes.c.ended.is_(None)
    for run_id in connection.scalars(select(episodes.c.last_run_id).where(still_open)).all():
        update_run(connection, run_id, ends_episode=True)
        ended = connection.scalar(select(_END).where(runs.c.id == run_id))
        connection.execute(update(episodes).where(still_open).values(ended=ended))


def retell(connection: Connection, monitor_id: int, changed: datetime) -> None:
    """Derive the episodes again, from the last calm run before a change: windows may come in any order."""
    calm = select(runs.c.time, runs.c.id).where(
        current(monitor_id), _JUDGED, runs.c.verdict != "drifted", runs.c.time < changed
    )
    since: list[ColumnElement[bool]] = [runs.c.monitor_id == monitor_id]
    if start := connection.execute(newest_first(calm).limit(1)).first():
        since.append(place(start.time, start.id) < PLACE)
    connection.execute(delete(episodes).where(episodes.c.first_run_id.in_(select(runs.c.id).where(*since))))

    found: list[dict[str, Any]] = []
    query = select(runs.c.id, runs.c.time, runs.c.verdict, runs.c.drifted_features, runs.c.ends_episode, _END)
    query = query.where(*since, current(monitor_id), _JUDGED).order_by(runs.c.time, runs.c.id)
    for run in connection.execute(query).all():
        lasting = bool(found) and found[-1]["ended"] is None
        if run.verdict != "drifted":
            if lasting:
                found[-1]["ended"] = run.time
            continue
        if not lasting:
            found.append({"monitor_id": monitor_id, "first_run_id": run.id, "started": run.time, "runs": 0})
        episode = found[-1]
        episode.update(
            last_run_id=run.id,
            runs=episode["runs"] + 1,
            features=list(dict.fromkeys(episode.get("features", []) + run.drifted_features)),
            ended=run.end if run.ends_episode else None,
        )
    if found:
        connection.execute(insert(episodes), found)
