"""The commands that run a flow."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sensiflow.cli.options import (
    Measuring,
    Reading,
    Running,
    Spanning,
)
from sensiflow.cli.output.terminal import note, working
from sensiflow.locations import locate

if TYPE_CHECKING:
    from sensiflow.runs.outcomes import Audited

_SPAN, _SETTINGS, _READING = Spanning(), Measuring(), Reading()


@contextmanager
def on_prefect(verbose: bool, report: Path | None = None, apart: Path | None = None) -> Iterator[None]:
    """A temporary server takes as long to start as all else to import, so it goes first."""
    if not verbose:
        # The command says what went wrong in one line. The log still reaches the server.
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    with working(quiet=verbose), ExitStack() as stack:
        from sensiflow.flows.runtime import server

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
    from sensiflow.cli.output import documents, results

    if json:
        documents.print_json(documents.of_run(done) | more)
    else:
        results.show_run(done)
    for problem in done.problems:
        note(problem, "yellow")
    if report and done.result:
        from sensiflow.cli.opening import open_history
        from sensiflow.report.page import write_report

        note(f"Report: {write_report(report, history=open_history(run.db), run_id=done.run_id)}", "")


def _flat(*options: object) -> dict[str, Any]:
    return {name: value for each in options for name, value in vars(each).items()}
