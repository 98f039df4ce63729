"""Episodes: unbroken stretches of drifted runs, of a whole monitor and of each feature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select

from sensiflow.store.order import ORDER, PLACE, judged, newest_first, oldest_first, place
from sensiflow.store.runs import update_run
from sensiflow.store.schema import episodes, runs

STORED = ("first_run_id", "last_run_id", "started", "ended", "runs", "features")


@dataclass(frozen=True)
class Episode:
    first_run_id: int
    last_run_id: int
    started: datetime
    ended: datetime | None
    runs: int
    features: list[str]
    """All that it has named."""
    accepted: bool
    """It ended because a person made its change the baseline, and nothing was mended."""
    run_ids: tuple[int, ...]


@dataclass(frozen=True)
class Episodes:
    verdicts: Sequence[Row[Any]]
    """The drifted runs and the run that follows each, in their order."""

    @cached_property
    def all(self) -> list[Episode]:
        """Oldest first."""
        return self._stretches(lambda run: run.verdict == "drifted")

    def of(self, feature: str) -> list[Episode]:
        """One feature may break later than another in the same episode, and be mended sooner."""
        return self._stretches(lambda run: run.verdict == "drifted" and feature in run.drifted_features)

    @property
    def lasting(self) -> Episode | None:
        return self.all[-1] if self.all and self.all[-1].ended is None else None

    @property
    def still_drifted(self) -> tuple[str, ...]:
        return tuple(self.verdicts[-1].drifted_features) if self.lasting else ()

    def _stretches(self, belongs: Callable[[Row[Any]], bool]) -> list[Episode]:
        found: list[Episode] = []
        inside: list[Row[Any]] = []
        for run in self.verdicts:
            if belongs(run):
                inside.append(run)
                if not run.ends_episode:
                    continue
            if inside:
                found.append(_episode(inside, run))
            inside = []
        return [*found, _episode(inside, None)] if inside else found


def read(connection: Connection, monitor_id: int, *conditions: ColumnElement[bool]) -> Episodes:
    previous = func.lag(runs.c.verdict).over(order_by=ORDER).label("previous")
    listed = select(runs.c.id, runs.c.verdict, previous).where(judged(monitor_id), *conditions).subquery()
    wanted = select(listed.c.id).where((listed.c.verdict == "drifted") | (listed.c.previous == "drifted"))
    query = select(*ORDER, runs.c.window_end, runs.c.verdict, runs.c.drifted_features, runs.c.ends_episode)
    return Episodes(connection.execute(oldest_first(query.where(runs.c.id.in_(wanted)))).all())


def latest(connection: Connection, monitor_id: int) -> Episodes:
    """Only those since the last calm run, which is quick on a long history."""
    return read(connection, monitor_id, *_after_calm(connection, monitor_id))


def accept(connection: Connection, monitor_id: int, run_id: int) -> bool:
    """End the lasting episode if this run lies within it, and say whether it did."""
    lasting = latest(connection, monitor_id).lasting
    if lasting is None:
        return False
    within = select(runs.c.id).where(runs.c.id == run_id, place(connection, lasting.first_run_id) <= PLACE)
    if connection.scalar(within) is None:
        return False
    update_run(connection, lasting.last_run_id, ends_episode=True)
    store(connection, monitor_id, lasting.last_run_id)
    return True


def store(connection: Connection, monitor_id: int, changed_run_id: int) -> None:
    """Write the episodes for the SQL view again, from the last calm run before one that is new or changed."""
    turn = connection.scalar(select(runs.c.turn).where(runs.c.id == changed_run_id))
    since = _after_calm(connection, monitor_id, runs.c.turn < turn)
    stale = select(runs.c.id).where(runs.c.monitor_id == monitor_id, *since)
    connection.execute(delete(episodes).where(episodes.c.first_run_id.in_(stale)))
    if found := read(connection, monitor_id, *since).all:
        rows = [{"monitor_id": monitor_id} | {name: getattr(each, name) for name in STORED} for each in found]
        connection.execute(insert(episodes), rows)


def _after_calm(
    connection: Connection, monitor_id: int, *conditions: ColumnElement[bool]
) -> list[ColumnElement[bool]]:
    calm = select(runs.c.id).where(judged(monitor_id), runs.c.verdict != "drifted", *conditions)
    run_id = connection.scalar(newest_first(calm).limit(1))
    return [] if run_id is None else [place(connection, run_id) < PLACE]


def _episode(inside: Sequence[Row[Any]], closing: Row[Any] | None) -> Episode:
    first, last = inside[0], inside[-1]
    if closing is None:
        ended = None
    elif closing is last:
        ended = max(last.window_end or last.time, first.time)
    else:
        # The window that ends it may have begun before a run without one saw the fault.
        ended = closing.time if closing.time >= max(first.time, last.time) else closing.turn
    return Episode(
        first_run_id=first.id,
        last_run_id=last.id,
        started=first.time,
        ended=ended,
        runs=len(inside),
        features=list(dict.fromkeys(name for run in inside for name in run.drifted_features)),
        accepted=closing is last,
        run_ids=tuple(run.id for run in inside),
    )
