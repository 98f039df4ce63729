"""`sensiflow rename`."""

from typing import Annotated

from cyclopts import Parameter

from sensiflow.cli.options import Database, Name
from sensiflow.cli.output.terminal import say
from sensiflow.cli.upkeep import Note, open_upkeep


def rename(
    name: Name,
    new_name: Annotated[str, Parameter(help="What it is to be called.")],
    /,
    *,
    free: Annotated[
        bool,
        Parameter(negative=(), show_default=False, help="Let a run with a former name start a new monitor."),
    ] = False,
    note: Note = None,
    db: Database = None,
) -> None:
    say(open_upkeep(db, name, note).rename(new_name, free=free).text)
    if not free:
        say(f"Runs that still say '{name}' go on in the same history.")
