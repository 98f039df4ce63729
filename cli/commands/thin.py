"""`sensiflow thin`."""

from typing import Annotated

from cyclopts import Parameter

from sensiflow.cli.app import DONE, FAILED
from sensiflow.cli.options import Database, Name
from sensiflow.cli.output.terminal import say
from sensiflow.cli.upkeep import Note, Yes, agreed, open_upkeep
from sensiflow.errors import InputError
from sensiflow.periods import duration


def thin(
    name: Name,
    /,
    *,
    older_than: Annotated[str, Parameter(help="Such as 180d. Newer runs all stay.")],
    note: Note = None,
    yes: Yes = False,
    db: Database = None,
) -> int:
    if (age := duration(older_than)) is None:
        raise InputError(f"--older-than is {older_than!r}, but must be a number of days, such as 180d.")
    upkeep = open_upkeep(db, name, note)
    plan = upkeep.plan_thinning(age)
    if not plan.run_ids:
        say(f"No run of '{name}' from before {plan.before:%Y-%m-%d} can go.")
        return DONE
    lines = [
        f"Of the runs of '{name}' from before {plan.before:%Y-%m-%d}, {len(plan.run_ids):,} will be deleted.",
        f"The other {plan.kept:,} stay: one a week, baselines, episodes, the gate's runs, and what the judge needs.",
    ]
    if not agreed(lines, yes):
        return FAILED
    done = upkeep.thin(plan)
    say(done.text if done else "They have gone, or come to be needed, meanwhile.")
    return DONE
