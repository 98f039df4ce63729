"""`sensiflow baseline`."""

from typing import Annotated

from cyclopts import Parameter

from sensiflow.cli.opening import open_history, open_to_change
from sensiflow.cli.options import Database, Json, Name
from sensiflow.cli.output.terminal import say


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
    from sensiflow.cli.output.documents import print_json
    from sensiflow.monitoring.monitor import Monitor
    from sensiflow.monitoring.serving import ModelId
    from sensiflow.monitoring.status import status

    past = open_history(db)
    if run is not None:
        Monitor(open_to_change(db), name).set_baseline(run)
    now = status(past, name)
    if json:
        print_json(
            {
                "monitor": name,
                "baseline_run_id": now.baseline_run_id,
                "held_to_run_id": now.held_to_run_id,
                "rolling_runs": now.rolling_runs,
            }
        )
    elif now.baseline_run_id is None:
        say(f"'{name}' has no baseline yet. Its next run will be the baseline.")
    else:
        pinned = past.run(now.baseline_run_id)
        which = f"run {pinned.run_id}" + (f" (version {pinned.version})" if pinned.version else "")
        if now.rolling_runs:
            which = f"its last {now.rolling_runs} ordinary runs. A slow slide is measured from {which}"
        say(f"The baseline of '{name}' is {which}.")
        if now.in_service and now.held_to_run_id != now.baseline_run_id:
            shipped = ModelId.of(pinned).made(now.in_service)
            why = (
                "a feature was stuck in the gate's rows"
                if shipped
                else "no audit has seen the accepted model yet"
            )
            say(f"Audits of the model in service are held to run {now.held_to_run_id}, as {why}.")
