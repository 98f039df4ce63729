"""`sensiflow serve`."""

import os
import signal
from datetime import datetime
from pathlib import Path
from threading import Event
from typing import Annotated

from cyclopts import Parameter, validators

from sensiflow.cli.options import Verbose
from sensiflow.cli.output.terminal import note, say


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
    from sensiflow.flows.config.monitors import read_config

    monitors = read_config(config).values()
    for monitor in monitors:
        say(monitor)
    if check:
        return
    from sensiflow.flows.serve import loop

    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    loop.serve(monitors, port=port, limit=limit, stop=stop, tell=_log)
    _log("Stopped. The schedules go on at the next start.")


def _log(line: str) -> None:
    note(f"{datetime.now():%Y-%m-%d %H:%M:%S} {' '.join(line.splitlines())}", "")
