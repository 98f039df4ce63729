"""`sensiflow replay`."""

from typing import Annotated

from cyclopts import Parameter

from sensiflow.cli.opening import open_history
from sensiflow.cli.options import Database, Json, Name
from sensiflow.cli.output.terminal import working
from sensiflow.cli.upkeep import NO_CHANGE, Changing
from sensiflow.options.policy import REPLAYED_RUNS


def replay(
    name: Name,
    /,
    *,
    change: Changing = NO_CHANGE,
    last: Annotated[int, Parameter(help="How many of the newest runs to judge again.")] = REPLAYED_RUNS,
    json: Json = False,
    db: Database = None,
) -> None:
    from sensiflow.cli.output import replays
    from sensiflow.monitoring import replay as replaying

    with working():
        found = replaying.replay(open_history(db), name, last=last, **change.keywords())
    if json:
        replays.as_json(found)
    else:
        replays.show_replay(found)
