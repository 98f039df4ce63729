"""The commands that look at the history and steer it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from sensiflow.cli.options import Database, Json
from sensiflow.cli.terminal import note, say
from sensiflow.errors import InputError
from sensiflow.tasks.references import resolve

if TYPE_CHECKING:
    from sensiflow.store.history import History

Name = Annotated[str, Parameter(help="The monitor.")]
_SHOWN_RUNS = 30


def history(
    name: Annotated[str | None, Parameter(help="The monitor. Without one, all monitors are listed.")] = None,
    /,
    *,
    last: Annotated[
        int | None,
        Parameter(help=f"Only the newest so many runs. By default {_SHOWN_RUNS} are drawn and all exported."),
    ] = None,
    run: Annotated[int | None, Parameter(help="Show this run in full.")] = None,
    compare: Annotated[
        tuple[int, int] | None, Parameter(help="Show two runs side by side.", metavar="RUN RUN")
    ] = None,
    out: Annotated[
        Path | None, Parameter(help="Export a row per run and feature to a .csv or .json file.")
    ] = None,
    json: Json = False,
    db: Database = None,
) -> None:
    from sensiflow.cli import browsing

    if sum(each is not None for each in (run, compare, out)) > 1:
        raise InputError("Give only one of --run, --compare and --out.")
    past = open_history(db)
    if name is None:
        if run or compare or out:
            raise InputError("Name the monitor first, as in: sensiflow history churn --run 3")
        browsing.monitors(past, json)
    elif run is not None:
        browsing.one_run(past, name, run, json)
    elif compare:
        browsing.two_runs(past, name, *compare, json)
    elif out:
        from sensiflow.monitoring.export import export

        note(f"Exported: {export(past, name, out, last=last)}", "")
    elif json:
        browsing.runs_as_json(past, name, last)
    else:
        browsing.runs(past, name, _SHOWN_RUNS if last is None else last)


def baseline(
    name: Name,
    run: Annotated[
        str | None, Parameter(help="A run's id, first, rolling, or rolling:N for the last N ordinary runs.")
    ] = None,
    /,
    *,
    json: Json = False,
    db: Database = None,
) -> None:
    from sensiflow.cli.documents import print_json
    from sensiflow.monitoring.monitor import Monitor
    from sensiflow.monitoring.status import status
    from sensiflow.store.history import History

    past = open_history(db)
    if run is not None:
        Monitor(History(_address(db)), name).set_baseline(run)
    now = status(past, name)
    if json:
        print_json(
            {"monitor": name, "baseline_run_id": now.baseline_run_id, "rolling_runs": now.rolling_runs}
        )
    elif now.baseline_run_id is None:
        say(f"'{name}' has no baseline yet. Its next run will be the baseline.")
    else:
        pinned = past.run(now.baseline_run_id)
        which = f"run {pinned.run_id}" + f" (version {pinned.version})" * bool(pinned.version)
        if now.rolling_runs:
            which = f"its last {now.rolling_runs} ordinary runs. A slow slide is measured from {which}"
        say(f"The baseline of '{name}' is {which}.")


def report(
    name: Name,
    /,
    *,
    out: Annotated[Path, Parameter(help="The HTML file to write.")] = Path("report.html"),
    run: Annotated[int | None, Parameter(help="The run to report on. By default, the latest.")] = None,
    db: Database = None,
) -> None:
    from sensiflow.cli.browsing import own_run
    from sensiflow.report.page import write_report

    past = open_history(db)
    run_id = None if run is None else own_run(past, name, run).run_id
    say(f"Report: {write_report(out, history=past, monitor=name, run_id=run_id)}")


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


def open_history(db: str | None) -> "History":
    """Read-only, so that looking makes no database where a name is mistyped."""
    from sensiflow.store.history import History

    return History(_address(db), read_only=True)


def _address(db: str | None) -> str | None:
    if not (db or "").startswith("secret:"):
        return resolve(db)
    from sensiflow.flows.server import connected

    with connected():
        return resolve(db)
