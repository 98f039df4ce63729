"""Start a process warm: as a fork of one that has done the imports, which are most of a small run's time."""

import atexit
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any

# macOS's own libraries do not survive a fork, and Windows has none.
_FORKS = sys.platform == "linux"
_SAFE_PATH = "PYTHONSAFEPATH"
PRELOADED = (
    "sensiflow.cli.app",
    "sensiflow.flows.serve.process",
    # These are otherwise imported in the course of a run.
    "prefect.server.schemas.schedules",
    "sensiflow.data.sources.parquet",
    "sensiflow.data.sources.sql",
    "sensiflow.engine.routes.trees.bitmaps",
    "psycopg",
    "sqlalchemy.dialects.postgresql",
    # Most models need some of these.
    "sklearn.compose",
    "sklearn.ensemble",
    "sklearn.impute",
    "sklearn.pipeline",
    "lightgbm",
    "xgboost",
)


def warm_up() -> None:
    """Set that process going, unless it runs. This does not wait for its imports."""
    if not _FORKS:
        return
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload([f"{__package__}.warm"])
    # Without this, a file such as secrets.py in the working folder would be imported in place of Python's own.
    given = os.environ.get(_SAFE_PATH)
    os.environ[_SAFE_PATH] = "1"
    try:
        with suppress(OSError):  # The temporary folder cannot hold a socket, so runs will start cold.
            forkserver.ensure_running()
    finally:
        if given is None:
            del os.environ[_SAFE_PATH]


def start(target: Callable[..., None], *arguments: Any) -> BaseProcess:
    if _FORKS:
        warm_up()
        given = (dict(os.environ), target, *arguments)
        forked = multiprocessing.get_context("forkserver").Process(target=_as_if_new, args=given)
        with suppress(OSError, EOFError):  # The warm process has just died, or its socket was swept away.
            forked.start()
            return forked
    cold = multiprocessing.get_context("spawn").Process(target=target, args=arguments)
    cold.start()
    return cold


def _as_if_new(environment: dict[str, str], target: Callable[..., None], *arguments: Any) -> None:
    import numpy as np

    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.environ.pop(_SAFE_PATH, None)
    os.environ.update(environment)
    np.random.seed()
    # A fork may end without its exit handlers, which remove a model that was downloaded. This runs the others
    # after those of the run's threads, among them Prefect's last logs and events.
    threading._register_atexit(atexit._run_exitfuncs)  # type: ignore[attr-defined]
    target(*arguments)
