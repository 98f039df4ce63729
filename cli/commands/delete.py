"""`sensiflow delete`."""

from sensiflow.cli.app import DONE, FAILED
from sensiflow.cli.options import Database, Name
from sensiflow.cli.output.terminal import say
from sensiflow.cli.upkeep import Note, Yes, agreed, open_upkeep


def delete(name: Name, /, *, note: Note = None, yes: Yes = False, db: Database = None) -> int:
    from sensiflow.drawing.words import counted

    upkeep = open_upkeep(db, name, note)
    plan = upkeep.plan_deletion()
    lines = [
        f"'{plan.monitor}' will be deleted, with {counted(plan.runs, 'run')}, {counted(plan.episodes, 'episode')}, "
        f"{counted(plan.alerts, 'alert')} and its log."
    ]
    if plan.is_served:
        lines.append(
            "It has been served, so its name stays behind as retired, and no schedule starts it afresh. "
            "Once it has left the configuration, delete it again to remove the name."
        )
    if not agreed(lines, yes):
        return FAILED
    say(f"Deleted '{upkeep.delete().monitor}'.")
    return DONE
