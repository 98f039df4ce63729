"""`sensiflow report`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sensiflow.cli.opening import open_history
from sensiflow.cli.options import Database, Name
from sensiflow.cli.output.terminal import say


def report(
    name: Name,
    /,
    *,
    out: Annotated[Path, Parameter(help="The HTML file to write.")] = Path("report.html"),
    run: Annotated[int | None, Parameter(help="The run to report on. By default, the latest audit.")] = None,
    db: Database = None,
) -> None:
    from sensiflow.cli.output.histories import own_run
    from sensiflow.report.page import write_report

    past = open_history(db)
    run_id = None if run is None else own_run(past, name, run).run_id
    say(f"Report: {write_report(out, history=past, monitor=name, run_id=run_id)}")
