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
from sensiflow.errors import InputError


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
    keep: Annotated[
        str, Parameter(help="How long finished flow runs stay in the Prefect server that `serve` starts.")
    ] = "7d",
    check: Annotated[
        bool, Parameter(negative=(), show_default=False, help="Only read the file, and say what it holds.")
    ] = False,
    verbose: Verbose = False,
) -> None:
    if not verbose:
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    from sensiflow.flows.serve.watching import WatchedFile
    from sensiflow.periods import duration

    if not (kept := duration(keep)):
        raise InputError(f"--keep is {keep!r}, but must be a duration such as '12h' or '30d'.")
    file = WatchedFile(config)
    for monitor in file.monitors.values():
        say(monitor)
    if check:
        return
    from sensiflow.flows.serve import loop

    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    loop.serve(file, port=port, limit=limit, keep=kept, stop=stop, tell=_log)
    _log("Stopped. The schedules go on at the next start.")


def _log(line: str) -> None:
    note(f"{datetime.now():%Y-%m-%d %H:%M:%S} {' '.join(line.splitlines())}", "")
