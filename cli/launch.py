"""What the commands that measure and record have in common."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sensiflow.cli.options import Measured, Recorded
from sensiflow.cli.output.terminal import note, say, working
from sensiflow.locations import locate

if TYPE_CHECKING:
    from sensiflow.runs.outcomes import Audited


def run(
    kind: str,
    model: str,
    data: str,
    measured: Measured,
    recorded: Recorded,
    report: Path | None = None,
    **own: Any,
) -> Any:
    """An audit, a gate or a backfill: the flow, or the plain function."""
    if not (recorded.unattended or recorded.alert):
        # A mistyped path need not wait for a server, unless its failure may have to be recorded.
        for path in (each for each in (model, data) if ":" not in each and "=" not in each):
            locate(path)
    with on_prefect(recorded.verbose) if recorded.prefect else working():
        check_report(report)
        function: Callable[..., Any] = getattr(
            import_module("sensiflow.flows" if recorded.prefect else "sensiflow"), kind
        )
        return function(model, data, **own, **measured.keywords(), **recorded.keywords())


@contextmanager
def on_prefect(verbose: bool) -> Iterator[None]:
    """A temporary server takes as long to start as all else to import, so it goes first."""
    if not verbose:
        # The command says what went wrong in one line. The log still reaches the server.
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    with working(quiet=verbose):
        from sensiflow.flows.runtime import server

        server.start()
        yield


def check_report(report: Path | None) -> None:
    if report:
        from sensiflow.report.page import check_destination

        check_destination(report)


def finish(done: "Audited", db: str | None, json: bool, report: Path | None, **more: object) -> None:
    from sensiflow.cli.output import documents, results

    if json:
        documents.print_json(documents.of_run(done) | more)
    else:
        results.show_run(done)
        for each in done.revisited:
            say(str(each), "yellow" if each.run is None else "")
    for problem in done.problems:
        note(problem, "yellow")
    if report and done.result:
        from sensiflow.cli.opening import open_history
        from sensiflow.report.page import write_report

        note(f"Report: {write_report(report, history=open_history(db), run_id=done.run_id)}", "")
