"""The log of what people did to a monitor."""

import getpass
import os
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, func, insert, select

from sensiflow.errors import InputError
from sensiflow.privacy import scrub
from sensiflow.store.runs import now
from sensiflow.store.schema import actions, runs

ActionKind = Literal[
    "policy", "baseline", "acknowledge", "accept", "withdraw", "thin", "rename", "retire", "resume", "delete"
]
NOTE_CHARACTERS = 500
CONFIGURATION = "sensiflow.toml"
"""Who acts where no person does."""


def user() -> str:
    try:
        return os.environ.get("SENSIFLOW_USER", "").strip() or getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"


@dataclass(frozen=True)
class Stamp:
    """Who acts, when and why."""

    who: str = field(default_factory=user)
    at: datetime = field(default_factory=now)
    note: str | None = None

    def __post_init__(self) -> None:
        note = scrub(" ".join(str(self.note or "").split()))
        if len(note) > NOTE_CHARACTERS:
            raise InputError(
                f"A note has up to {NOTE_CHARACTERS} characters, but this one has {len(note):,}."
            )
        object.__setattr__(self, "note", note or None)

    def under(self, deed: str) -> str:
        """Such as `Withdrawn by ana on 2025-03-04 09:00 UTC: a test file.`"""
        why = f": {self.note.removesuffix('.')}" if self.note else ""
        return f"{deed} by {self.who} on {self.at:%Y-%m-%d %H:%M} UTC{why}."


@dataclass(frozen=True)
class Action:
    at: datetime
    who: str
    kind: ActionKind
    text: str
    """What was done, in a sentence."""
    note: str | None
    run_id: int | None
    """The run that it was done to."""


def add(
    connection: Connection,
    monitor_id: int,
    stamp: Stamp,
    kind: ActionKind,
    text: str,
    run_id: int | None = None,
    **details: Any,
) -> Action:
    last_run = connection.scalar(select(func.max(runs.c.id)).where(runs.c.monitor_id == monitor_id))
    action = Action(stamp.at, stamp.who, kind, text, stamp.note, run_id)
    row = {"monitor_id": monitor_id, "after_run_id": last_run or 0, "details": details} | vars(action)
    row["done_at"] = row.pop("at")
    connection.execute(insert(actions), row)
    return action


def read(
    connection: Connection, monitor_id: int, kind: ActionKind | None = None, *, last: int | None = None
) -> list[Action]:
    """Oldest first."""
    query = select(*actions.c["done_at", "who", "kind", "text", "note", "run_id"])
    query = query.where(actions.c.monitor_id == monitor_id, *([actions.c.kind == kind] if kind else []))
    found = connection.execute(query.order_by(actions.c.id.desc()).limit(last)).all()
    return [Action(*row) for row in reversed(found)]
