"""`sensiflow audit`."""

from sensiflow import flows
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
from sensiflow.cli.running import _READING, _SETTINGS, _SPAN, _find_files, _finish, _flat, on_prefect


def audit(
    model: Model,
    data: Data,
    /,
    *,
    train: Train = None,
    report: Report = None,
    json: Json = False,
    verbose: Verbose = False,
    run: Running,
    span: Spanning = _SPAN,
    settings: Measuring = _SETTINGS,
    reading: Reading = _READING,
) -> None:
    _find_files(run, model, data)
    with on_prefect(verbose, report):
        done = flows.audit(model, data, train=train, **_flat(run, span, settings, reading))
    _finish(done, run, json, report)
