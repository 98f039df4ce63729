"""The commands for monitors that run unattended."""

import os
import signal
from datetime import datetime
from pathlib import Path
from threading import Event
from typing import Annotated

from cyclopts import Parameter, validators

from sensiflow.cli.app import DONE, FAILED, STOPPED
from sensiflow.cli.options import Json, Verbose
from sensiflow.cli.terminal import complain, note, say


def serve(
    config: Annotated[Path, Parameter(help="The file of monitors.")] = Path("sensiflow.toml"),
    /,
    *,
    port: Annotated[
        int,
        Parameter(help="The port of the Prefect server that is started where none is set. 0: any free one."),
    ] = 4200,
    limit: Annotated[
        int, Parameter(validator=validators.Number(gte=1), help="How many monitors may run at the same time.")
    ] = 2,
    check: Annotated[
        bool, Parameter(negative=(), show_default=False, help="Only read the file, and say what it holds.")
    ] = False,
    verbose: Verbose = False,
) -> None:
    if not verbose:
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    from sensiflow.flows.config import read_config

    monitors = read_config(config).values()
    for monitor in monitors:
        say(monitor)
    if check:
        return
    from sensiflow.flows import serving

    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    serving.serve(monitors, port=port, limit=limit, stop=stop, tell=_log)
    _log("Stopped. The schedules go on at the next start.")


def retrained(
    name: Annotated[str, Parameter(help="The monitor.")],
    model: Annotated[
        str, Parameter(help="The new model's path or URI, inside a place that the trigger allows.")
    ],
    /,
    *,
    version: Annotated[str | None, Parameter(help="The model's version. By default, the registry's.")] = None,
    key: Annotated[
        str | None,
        Parameter(help="Names this retrain, so that a model that was judged before is judged again."),
    ] = None,
    wait: Annotated[
        bool,
        Parameter(negative=(), show_default=False, help="Wait for the verdict, and exit with 3 if it is no."),
    ] = False,
    timeout: Annotated[float, Parameter(help="The most seconds to wait.")] = 3600,
    json: Json = False,
) -> int:
    from sensiflow.flows import triggers

    receipt = triggers.retrained(name, model, version=version, key=key, wait=timeout if wait else None)
    if json:
        from sensiflow.cli.documents import print_json

        print_json(vars(receipt) | {"flow_run_id": str(receipt.flow_run_id)})
    elif receipt.verdict is None:
        say(f"The server has queued the gate of '{name}', as flow run {receipt.flow_run_id}.")
    elif receipt.verdict != "failed":
        say(f"{receipt.verdict.capitalize()}. {receipt.message}", "green" if receipt.accepted else "red")
    if receipt.verdict == "failed":
        complain(receipt.message)
        return FAILED
    if not receipt.listening:
        note(
            f"Nothing is serving '{name}' now. The gate runs once `sensiflow serve` or a worker starts.",
            "yellow",
        )
        return FAILED
    return DONE if receipt.accepted or not wait else STOPPED


def _log(line: str) -> None:
    note(f"{datetime.now():%Y-%m-%d %H:%M:%S} {' '.join(line.splitlines())}", "")
