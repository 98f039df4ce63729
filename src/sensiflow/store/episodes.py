"""Episodes: unbroken stretches of drifted or of degraded runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from heapq import merge
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select

from sensiflow.store.order import ORDER, PLACE, SCORED, judged, newest_first, oldest_first, place
from sensiflow.store.runs import update_run
from sensiflow.store.schema import episodes, runs

STORED = ("first_run_id", "last_run_id", "started", "ended", "runs", "features")

EpisodeKind = Literal["drift", "degradation"]
_VERDICTS: dict[EpisodeKind, str] = {"drift": "drifted", "degradation": "degraded"}


@dataclass(frozen=True)
class Episode:
    kind: EpisodeKind
    first_run_id: int
    last_run_id: int
    started: datetime
    ended: datetime | None
    runs: int
    features: list[str]
    """All that it has named."""
    accepted: bool
    """It ended because a person made its change the new normal, and nothing was mended."""
    run_ids: tuple[int, ...]
    muted: bool = False
    """It ended because its features were muted, and nothing was mended."""


@dataclass(frozen=True)
class Episodes:
    verdicts: Mapping[EpisodeKind, Sequence[Row[Any]]]
    """For each kind, the runs of its episodes and the run that follows each, in their order."""

    @cached_property
    def all(self) -> list[Episode]:
        """Of both kinds, oldest first."""
        return list(merge(*(self._stretches(kind) for kind in _VERDICTS), key=lambda each: each.started))

    def of(self, feature: str) -> list[Episode]:
        """Of drift. One feature may break later than another in the same episode, and be mended sooner."""
        return self._stretches("drift", feature)

    def open(self, kind: EpisodeKind) -> Episode | None:
        return next((each for each in self.all if each.kind == kind and each.ended is None), None)

    @property
    def lasting(self) -> Episode | None:
        return self.open("drift")

    @property
    def still_drifted(self) -> tuple[str, ...]:
        if not self.lasting:
            return ()
        last = self.verdicts["drift"][-1]
        return tuple(name for name in last.drifted_features if not _ends_as(last, name))

    def _stretches(self, kind: EpisodeKind, feature: str | None = None) -> list[Episode]:
        found: list[Episode] = []
        inside: list[Row[Any]] = []
        for run in self.verdicts[kind]:
            if run.verdict == _VERDICTS[kind] and feature in (None, *run.drifted_features):
                inside.append(run)
                if not _ends_as(run, feature):
                    continue
            if inside:
                found.append(_episode(kind, inside, run, feature))
            inside = []
        return [*found, _episode(kind, inside, None, feature)] if inside else found


def read(connection: Connection, monitor_id: int) -> Episodes:
    return Episodes({kind: _verdicts(connection, monitor_id, kind, []) for kind in _VERDICTS})


def latest(connection: Connection, monitor_id: int) -> Episodes:
    """Only those since the last calm run, which is quick on a long history."""
    since = {kind: _after_calm(connection, monitor_id, kind) for kind in _VERDICTS}
    return Episodes({kind: _verdicts(connection, monitor_id, kind, since[kind]) for kind in _VERDICTS})


def accept(connection: Connection, monitor_id: int, run_id: int) -> list[EpisodeKind]:
    """End the lasting episodes within which this run lies, and say which did."""
    ended = []
    for lasting in (each for each in latest(connection, monitor_id).all if each.ended is None):
        is_within = place(connection, lasting.first_run_id) <= PLACE
        if connection.scalar(select(runs.c.id).where(runs.c.id == run_id, is_within)):
            update_run(connection, lasting.last_run_id, ends_episode=True)
            store(connection, monitor_id, lasting.last_run_id)
            ended.append(lasting.kind)
    return ended


def store(connection: Connection, monitor_id: int, changed_run_id: int) -> None:
    """Write the episodes for the SQL view again, from the last calm run before one that is new or changed."""
    turn = connection.scalar(select(runs.c.turn).where(runs.c.id == changed_run_id))
    found = {}
    for kind, verdict in _VERDICTS.items():
        since = _after_calm(connection, monitor_id, kind, runs.c.turn < turn)
        stale = select(runs.c.id).where(runs.c.monitor_id == monitor_id, runs.c.verdict == verdict, *since)
        connection.execute(delete(episodes).where(episodes.c.first_run_id.in_(stale)))
        found[kind] = _verdicts(connection, monitor_id, kind, since)
    _insert(connection, monitor_id, Episodes(found))


def store_all(connection: Connection, monitor_id: int) -> None:
    connection.execute(delete(episodes).where(episodes.c.monitor_id == monitor_id))
    _insert(connection, monitor_id, read(connection, monitor_id))


def _insert(connection: Connection, monitor_id: int, found: Episodes) -> None:
    if listed := found.all:
        rows = [
            {"monitor_id": monitor_id} | {name: getattr(each, name) for name in STORED} for each in listed
        ]
        connection.execute(insert(episodes), rows)


def _telling(monitor_id: int, kind: EpisodeKind) -> ColumnElement[bool]:
    """Neither a run without labels nor one with a broken feature says whether a model still does worse."""
    return (
        judged(monitor_id) if kind == "drift" else judged(monitor_id) & SCORED & (runs.c.verdict != "drifted")
    )


def _verdicts(
    connection: Connection, monitor_id: int, kind: EpisodeKind, since: Sequence[ColumnElement[bool]]
) -> Sequence[Row[Any]]:
    previous = func.lag(runs.c.verdict).over(order_by=ORDER).label("previous")
    listed = select(runs.c.id, runs.c.verdict, previous).where(_telling(monitor_id, kind), *since).subquery()
    verdict = _VERDICTS[kind]
    wanted = select(listed.c.id).where((listed.c.verdict == verdict) | (listed.c.previous == verdict))
    query = select(*ORDER, runs.c.window_end, runs.c.verdict, runs.c.drifted_features, runs.c.ends_episode)
    query = query.add_columns(runs.c.muted_features, runs.c.accepted_features, runs.c.ends_as)
    return connection.execute(oldest_first(query.where(runs.c.id.in_(wanted)))).all()


def _after_calm(
    connection: Connection, monitor_id: int, kind: EpisodeKind, *conditions: ColumnElement[bool]
) -> list[ColumnElement[bool]]:
    calm = select(runs.c.id).where(_telling(monitor_id, kind), runs.c.verdict != _VERDICTS[kind], *conditions)
    run_id = connection.scalar(newest_first(calm).limit(1))
    return [] if run_id is None else [place(connection, run_id) < PLACE]


def _ends_as(run: Row[Any], feature: str | None) -> str | None:
    """How a person has ended the episode at this run: the whole one, or one feature's."""
    if run.ends_episode or feature in (run.accepted_features or ()):
        return "accepted"
    if feature is None:
        return run.ends_as
    return "muted" if feature in (run.muted_features or ()) else None


def _episode(
    kind: EpisodeKind, inside: Sequence[Row[Any]], closing: Row[Any] | None, feature: str | None
) -> Episode:
    first, last = inside[0], inside[-1]
    named = last.drifted_features if feature is None else [feature]
    # A window that is judged after the muting shows the fault still, though not in its verdict.
    goes_on_muted = kind == "drift" and closing and set(named) & set(closing.muted_features or ())
    how = _ends_as(last, feature) or ("muted" if goes_on_muted else None)
    if closing is None:
        ended = None
    elif closing is last:
        ended = max(last.window_end or last.time, first.time)
    else:
        # The window that ends it may have begun before a run without one saw the fault.
        ended = closing.time if closing.time >= max(first.time, last.time) else closing.turn
    return Episode(
        kind=kind,
        first_run_id=first.id,
        last_run_id=last.id,
        started=first.time,
        ended=ended,
        runs=len(inside),
        features=list(dict.fromkeys(name for run in inside for name in run.drifted_features)),
        accepted=how == "accepted",
        muted=how == "muted",
        run_ids=tuple(run.id for run in inside),
    )
