"""`sensiflow dashboard`."""

from typing import Annotated

from cyclopts import Parameter

from sensiflow.cli.opening import open_history
from sensiflow.cli.options import Database
from sensiflow.cli.output.terminal import say


def dashboard(
    *,
    host: Annotated[
        str, Parameter(help="Any address but loopback needs a token in SENSIFLOW_DASHBOARD_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, Parameter(help="0 picks a free one.")] = 8050,
    db: Database = None,
) -> None:
    from sensiflow.report.dashboard import serve_dashboard

    serve_dashboard(
        open_history(db), host=host, port=port, ready=lambda url: say(f"Dashboard: {url} (Ctrl-C stops it)")
    )
