"""`sensiflow history`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sensiflow.cli.opening import open_history
from sensiflow.cli.options import Database, Json
from sensiflow.cli.output.terminal import note
from sensiflow.errors import InputError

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
    segments: Annotated[
        bool,
        Parameter(negative=(), help="With --out: a row per run, segment and feature.", show_default=False),
    ] = False,
    json: Json = False,
    db: Database = None,
) -> None:
    from sensiflow.cli.output import histories

    if sum(each is not None for each in (run, compare, out)) > 1:
        raise InputError("Give only one of --run, --compare and --out.")
    if segments and out is None:
        raise InputError(
            "--segments goes with --out, as in: sensiflow history churn --segments --out segments.csv"
        )
    past = open_history(db)
    if name is None:
        if run or compare or out:
            raise InputError("Name the monitor first, as in: sensiflow history churn --run 3")
        histories.monitors(past, json)
    elif run is not None:
        histories.one_run(past, name, run, json)
    elif compare:
        histories.two_runs(past, name, *compare, json)
    elif out:
        from sensiflow.monitoring.export import export

        note(f"Exported: {export(past, name, out, last=last, segments=segments)}", "")
    elif json:
        histories.runs_as_json(past, name, last)
    else:
        histories.runs(past, name, _SHOWN_RUNS if last is None else last)
