"""The commands that run a flow."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from sensiflow import flows
from sensiflow.cli.app import DONE, FAILED, STOPPED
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
from sensiflow.cli.terminal import note, say, working
from sensiflow.inputs.source import locate
from sensiflow.inputs.window import Period

if TYPE_CHECKING:
    from sensiflow.flows.outcomes import Audited

_SPAN, _SETTINGS, _READING = Spanning(), Measuring(), Reading()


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


def backfill(
    model: Model,
    data: Data,
    /,
    *,
    every: Annotated[
        Period, Parameter(help="The length of a window. --time names the column of times.")
    ] = "month",
    json: Json = False,
    verbose: Verbose = False,
    run: Running,
    span: Spanning = _SPAN,
    settings: Measuring = _SETTINGS,
    reading: Reading = _READING,
) -> int:
    _find_files(run, model, data)
    with on_prefect(verbose):
        outcomes = flows.backfill(model, data, every=every, **_flat(run, span, settings, reading))
    from sensiflow.cli import documents, trends
    from sensiflow.report import words

    runs, new = [each.run for each in outcomes], sum(each.new for each in outcomes)
    if json:
        documents.print_json({"monitor": run.name, "new": new, "runs": runs})
    else:
        trends.show_runs(runs, span.clock)
        tally = ", ".join(f"{count:,} {word}" for word, count in Counter(map(words.outcome, runs)).items())
        say()
        say(f"{words.counted(len(runs), 'window')} ({tally}), of which {new:,} new to '{run.name}'.")
    return FAILED if any(each.status == "failed" for each in runs) else DONE


@contextmanager
def on_prefect(verbose: bool, report: Path | None = None, apart: Path | None = None) -> Iterator[None]:
    """A temporary server takes as long to start as all else to import, so it goes first."""
    if not verbose:
        # The command says what went wrong in one line. The log still reaches the server.
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    with working(quiet=verbose), ExitStack() as stack:
        from sensiflow.flows import server

        if apart:
            stack.enter_context(server.apart(apart))
        server.start()
        if report:
            from sensiflow.report.page import check_destination

            check_destination(report)
        yield


def _find_files(run: Running, *locations: str) -> None:
    """A mistyped path need not wait for a server, unless its failure may have to be recorded."""
    if not (run.unattended or run.alert):
        for path in (each for each in locations if ":" not in each and "=" not in each):
            locate(path)


def _finish(done: "Audited", run: Running, json: bool, report: Path | None, **more: object) -> None:
    from sensiflow.cli import documents, views

    if json:
        documents.print_json(documents.of_run(done) | more)
    else:
        views.show_run(done)
    for problem in done.problems:
        note(problem, "yellow")
    if report and done.result:
        from sensiflow.cli.looking import open_history
        from sensiflow.report.page import write_report

        note(f"Report: {write_report(report, history=open_history(run.db), run_id=done.run_id)}", "")


def _flat(*options: object) -> dict[str, Any]:
    return {name: value for each in options for name, value in vars(each).items()}
