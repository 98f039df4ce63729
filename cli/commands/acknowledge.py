"""`sensiflow acknowledge`."""

from datetime import UTC, datetime
from typing import Annotated

from cyclopts import Parameter

from sensiflow.cli.options import Database, Name
from sensiflow.cli.output.terminal import say
from sensiflow.cli.upkeep import Note, open_upkeep
from sensiflow.errors import InputError
from sensiflow.periods import duration


def acknowledge(
    name: Name,
    feature: Annotated[
        str | None, Parameter(help="Only this feature's drift. By default, all that is open.")
    ] = None,
    /,
    *,
    note: Note = None,
    until: Annotated[
        str | None,
        Parameter(help="Alert again if it lasts that long: such as 3d, or 2025-03-10T09:00 (UTC)."),
    ] = None,
    accept: Annotated[
        bool, Parameter(negative=(), show_default=False, help="Make the feature's change its new normal.")
    ] = False,
    db: Database = None,
) -> None:
    if not accept:
        say(open_upkeep(db, name, note).acknowledge(feature, until=_moment(until) if until else None).text)
        say("It alerts again if it gets worse, and when it ends.")
    elif feature is None:
        raise InputError(
            "--accept takes a feature. To accept a whole run, pin it: sensiflow baseline NAME RUN"
        )
    elif until:
        raise InputError("What is accepted has no end. Give --accept or --until.")
    else:
        say(open_upkeep(db, name, note).accept(feature).text)


def _moment(text: str) -> datetime:
    if wait := duration(text):
        return datetime.now(UTC) + wait
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InputError(
            f"until is {text!r}, but must be a duration such as 12h or 3d, or a time such as 2025-03-10T09:00."
        ) from None
