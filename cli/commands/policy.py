"""`sensiflow policy`."""

from sensiflow.cli.opening import open_history
from sensiflow.cli.options import Database, Json, Name
from sensiflow.cli.output.terminal import say
from sensiflow.cli.upkeep import NO_CHANGE, Changing, Note, open_upkeep


def policy(
    name: Name,
    /,
    *,
    change: Changing = NO_CHANGE,
    note: Note = None,
    json: Json = False,
    db: Database = None,
) -> None:
    from sensiflow.cli.output.documents import print_json
    from sensiflow.monitoring.status import status

    asked = change.keywords()
    done = open_upkeep(db, name, note).set_policy(**asked) if asked else None
    now = status(open_history(db), name)
    if json:
        print_json({"monitor": now.monitor, **vars(now.policy)})
        return
    if asked:
        say(done.text if done else "That was the policy already.")
    say(now.policy)
