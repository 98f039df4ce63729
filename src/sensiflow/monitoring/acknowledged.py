"""The troubles that someone has taken on. That lasts until they end, get worse, or its time is up."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from pydantic import TypeAdapter
from sqlalchemy import Connection

from sensiflow.monitoring import verdicts
from sensiflow.store import episodes
from sensiflow.store.actions import Stamp
from sensiflow.store.episodes import EpisodeKind
from sensiflow.store.monitors import monitor_by_id, update_monitor
from sensiflow.store.runs import get_run


@dataclass(frozen=True)
class Trouble:
    kind: EpisodeKind
    feature: str | None = None
    """None for the loss, and for a fault of the run as a whole."""

    def __str__(self) -> str:
        if self.kind == "degradation":
            return "the higher loss"
        return "the fault of the run as a whole" if self.feature is None else f"the drift in '{self.feature}'"


LOSS = Trouble("degradation")


@dataclass(frozen=True)
class Acknowledgement:
    kind: EpisodeKind
    feature: str | None
    who: str
    at: datetime
    note: str | None
    until: datetime | None

    @property
    def trouble(self) -> Trouble:
        return Trouble(self.kind, self.feature)

    def has_run_out(self, at: datetime) -> bool:
        return self.until is not None and self.until <= at

    def __str__(self) -> str:
        deed = f"The {str(self.trouble).removeprefix('the ')} was acknowledged"
        end = f" That holds until {self.until:%Y-%m-%d %H:%M} UTC." if self.until else ""
        return Stamp(self.who, self.at, self.note).under(deed) + end


def open_troubles(connection: Connection, monitor_id: int) -> list[Trouble]:
    recent, found = episodes.latest(connection, monitor_id), []
    if recent.lasting:
        found += [Trouble("drift", name) for name in recent.still_drifted]
        check = verdicts.read(connection, get_run(connection, recent.lasting.last_run_id))
        if not found or (check and any(fault.feature is None for fault in check.faults)):
            found.append(Trouble("drift"))
    return [*found, LOSS] if recent.open("degradation") else found


def read(connection: Connection, monitor_id: int) -> list[Acknowledgement]:
    return _listed().validate_python(monitor_by_id(connection, monitor_id).acknowledged or [])


def write(connection: Connection, monitor_id: int, listed: Sequence[Acknowledgement]) -> None:
    update_monitor(connection, monitor_id, acknowledged=_listed().dump_python(list(listed), mode="json"))


def review(
    connection: Connection, monitor_id: int, at: datetime | None, worse: Collection[Trouble] = ()
) -> list[Acknowledgement]:
    """Drop those that no longer hold. Gives the ones that have run out by `at`, while their trouble goes on.

    Without a time none runs out, as its reminder could not be raised.
    """
    if not (listed := read(connection, monitor_id)):
        return []
    same = set(open_troubles(connection, monitor_id)) - set(worse)
    lasting = [each for each in listed if each.trouble in same]
    run_out = [each for each in lasting if at and each.has_run_out(at)]
    write(connection, monitor_id, [each for each in lasting if each not in run_out])
    return run_out


@cache
def _listed() -> TypeAdapter[list[Acknowledgement]]:
    return TypeAdapter(list[Acknowledgement])
