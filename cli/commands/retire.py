"""`sensiflow retire`."""

from typing import Annotated

from cyclopts import Parameter

from sensiflow.cli.options import Database, Name
from sensiflow.cli.output.terminal import say
from sensiflow.cli.upkeep import Note, open_upkeep


def retire(
    name: Name,
    /,
    *,
    undo: Annotated[bool, Parameter(negative=(), show_default=False, help="Bring it back.")] = False,
    note: Note = None,
    db: Database = None,
) -> None:
    upkeep = open_upkeep(db, name, note)
    if undo:
        say(upkeep.resume().text)
    else:
        say(upkeep.retire().text)
        say(f"'{name}' keeps its history, takes no more runs, and is never overdue.")
