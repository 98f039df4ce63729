"""`sensiflow audit`."""

from sensiflow.cli.app import DONE, FAILED
from sensiflow.cli.launch import finish, run
from sensiflow.cli.options import UNSET, Data, Measured, Model, Recorded, Report, Train


def audit(
    model: Model,
    data: Data,
    /,
    *,
    train: Train = None,
    report: Report = None,
    recorded: Recorded,
    measured: Measured = UNSET,
) -> int:
    done = run("audit", model, data, measured, recorded, report, train=train)
    revisited = [
        {
            "start": each.window.start,
            "end": each.window.end,
            "state": each.state,
            "message": each.message,
            "run": each.run,
        }
        for each in done.revisited
    ]
    finish(done, recorded.db, measured.json, report, revisited=revisited)
    return FAILED if any(each.is_trouble for each in done.revisited) else DONE
