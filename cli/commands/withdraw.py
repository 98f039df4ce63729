"""`sensiflow withdraw`."""

from typing import Annotated

from cyclopts import Parameter

from sensiflow.cli.app import DONE, FAILED
from sensiflow.cli.options import Database, Name
from sensiflow.cli.output.terminal import say
from sensiflow.cli.upkeep import Note, Yes, agreed, open_upkeep


def withdraw(
    name: Name,
    run: Annotated[int, Parameter(help="The run's id.")],
    /,
    *,
    note: Note = None,
    yes: Yes = False,
    db: Database = None,
) -> int:
    from sensiflow.drawing import words

    upkeep = open_upkeep(db, name, note)
    plan = upkeep.plan_withdrawal(run)
    about = f"{plan.run.kind} of {words.moment(plan.run.time)}, {plan.run.verdict or plan.run.status}"
    lines = [f"Run {run} ({about}) will leave the history of '{plan.run.monitor}'."]
    if plan.is_baseline:
        successor = f"Run {plan.successor}" if plan.successor else "The next run"
        lines.append(f"It is the baseline. {successor} will take its place.")
    lines += [f"Run {each}, which it replaced, will count again." for each in plan.restored]
    if plan.later:
        lines.append(f"{words.counted(len(plan.later), 'run')} will be judged again without it.")
    if not agreed(lines, yes):
        return FAILED
    say(upkeep.withdraw(run).text)
    return DONE
