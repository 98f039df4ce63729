"""`sensiflow audit`."""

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
) -> None:
    done = run("audit", model, data, measured, recorded, report, train=train)
    finish(done, recorded.db, measured.json, report)
