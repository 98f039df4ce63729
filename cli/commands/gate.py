"""`sensiflow gate`."""

from typing import Annotated

from cyclopts import Parameter

from sensiflow.cli.app import DONE, STOPPED
from sensiflow.cli.launch import finish, run
from sensiflow.cli.options import (
    UNSET,
    Data,
    Measured,
    Model,
    Recorded,
    Report,
    Train,
)
from sensiflow.cli.output.terminal import say
from sensiflow.options.gating import MAX_LOSS_INCREASE


def gate(
    model: Model,
    data: Data,
    /,
    *,
    baseline_model: Annotated[
        str | None, Parameter(help="Where the model in service is now, if not where it was audited.")
    ] = None,
    max_loss_increase: Annotated[
        float, Parameter(help="Stop a model whose loss is higher by more than this part, and beyond noise.")
    ] = MAX_LOSS_INCREASE,
    promote: Annotated[
        bool, Parameter(help="Make a model that passes the baseline. Without, it is only judged.")
    ] = True,
    accept: Annotated[
        bool,
        Parameter(negative=(), show_default=False, help="Make the model the baseline whatever the verdict."),
    ] = False,
    train: Train = None,
    report: Report = None,
    recorded: Recorded,
    measured: Measured = UNSET,
) -> int:
    done = run(
        "gate",
        model,
        data,
        measured,
        recorded,
        report,
        train=train,
        baseline_model=baseline_model,
        max_loss_increase=max_loss_increase,
        promote=promote,
        accept=accept,
    )
    finish(done, recorded.db, measured.json, report, accepted=done.accepted)
    if done.run.verdict == "stopped" and promote and not measured.json:
        say("To take the model all the same, run this again with --accept.")
    return DONE if done.accepted else STOPPED
