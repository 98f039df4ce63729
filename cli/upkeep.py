"""What the commands that change a monitor have in common."""

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from sensiflow.cli.opening import open_to_change
from sensiflow.cli.output.terminal import note, say
from sensiflow.errors import InputError
from sensiflow.options.policy import PolicyOptions

if TYPE_CHECKING:
    from sensiflow.monitoring.upkeep import Upkeep

Note = Annotated[str | None, Parameter(help="Why, for the monitor's log.")]
Yes = Annotated[bool, Parameter(negative=(), show_default=False, help="Do not ask first.")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True, repr=False)
class Changing(PolicyOptions):
    unmute: list[str] | None = None
    """A feature that is to alert again."""

    def keywords(self) -> dict[str, Any]:
        return self.said() | ({"unmute": self.unmute} if self.unmute else {})


NO_CHANGE = Changing()


def open_upkeep(db: str | None, name: str, why: str | None) -> "Upkeep":
    from sensiflow.monitoring.upkeep import Upkeep

    return Upkeep(open_to_change(db), name, note=why)


def agreed(lines: list[str], yes: bool) -> bool:
    """Say what will go, and ask."""
    for line in lines:
        say(line)
    if yes:
        return True
    if sys.stdin is None or not sys.stdin.isatty():
        raise InputError("Nothing was changed, as there is no terminal to ask at. To go on, give --yes.")
    print("This cannot be undone. Go on? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() in ("y", "yes"):
        return True
    note("Nothing was changed.", "")
    return False
