"""`sensiflow gate`."""

from typing import Annotated

from cyclopts import Parameter

from sensiflow import flows
from sensiflow.cli.app import DONE, STOPPED
from sensiflow.cli.options import (
    Data,
    Json,
    Measuring,
    Model,
    Reading,
    Report,
    Running,
    Spanning,
    Train,
    Verbose,
)
from sensiflow.cli.output.terminal import say
from sensiflow.cli.running import _READING, _SETTINGS, _SPAN, _find_files, _finish, _flat, on_prefect


def gate(
    model: Model,
    data: Data,
    /,
    *,
    baseline_model: Annotated[
        str | None, Parameter(help="Where the baseline model is now, if not where it was audited.")
    ] = None,
    accept: Annotated[
        bool,
        Parameter(negative=(), show_default=False, help="Make the model the baseline whatever the verdict."),
    ] = False,
    train: Train = None,
    report: Report = None,
    json: Json = False,
    verbose: Verbose = False,
    run: Running,
    span: Spanning = _SPAN,
    settings: Measuring = _SETTINGS,
    reading: Reading = _READING,
) -> int:
    options = _flat(run, span, settings, reading)
    _find_files(run, model, data)
    with on_prefect(verbose, report):
        done = flows.gate(model, data, train=train, baseline_model=baseline_model, accept=accept, **options)
    _finish(done, run, json, report, accepted=done.accepted)
    if done.run.verdict == "stopped" and not json:
        say("To take the model all the same, run this again with --accept.")
    return DONE if done.accepted else STOPPED
