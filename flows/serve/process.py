"""One run in a process of its own, so that a model that crashes or leaks takes nothing else with it."""

import multiprocessing
import os
import signal
import sys
import time
from contextlib import suppress
from threading import Thread

import httpx
import psutil
from prefect.client.schemas.objects import FlowRun
from prefect.context import SettingsContext, get_settings_context
from prefect.flow_engine import run_flow
from prefect.settings import get_current_settings

from sensiflow.flows.config.monitors import MonitorConfig
from sensiflow.flows.scheduled import deployed
from sensiflow.flows.serve import forking
from sensiflow.runs.alerting import sent_by_another

_SERVER_LOST = 75


class RunProcess:
    def __init__(self, config: MonitorConfig, run: FlowRun) -> None:
        self.config, self.run = config, run
        self._deadline = time.monotonic() + config.timeout.total_seconds()
        self._timed_out = False
        arguments = (config, run.model_dump_json(), get_current_settings().api.url)
        self._process = forking.start(_main, *arguments)
        self._handle: psutil.Process | None = None
        with suppress(psutil.NoSuchProcess):
            self._handle = psutil.Process(self._process.pid)

    def ended(self) -> bool:
        """Ends a run that has had its time."""
        if self._lives() and time.monotonic() > self._deadline:
            self._timed_out = True
            self.kill()
        return not self._lives()

    @property
    def lost_its_server(self) -> bool:
        return self._process.exitcode == _SERVER_LOST

    @property
    def died(self) -> bool:
        """Whether it has ended badly by itself. A service manager that stops `serve` may signal all processes."""
        return self.ended() and self._process.exitcode not in (0, _SERVER_LOST, -signal.SIGTERM)

    @property
    def crash(self) -> str | None:
        """Why an ended process could not see its run through."""
        status = self._process.exitcode
        if self._timed_out:
            return f"The run was ended at its timeout, after {self.config.timeout}. Raise `timeout`, or measure less."
        if not status:
            return None
        if status > 0:
            return f"The run's process ended with status {status}. The log of `sensiflow serve` may say why."
        hint = " If memory ran out, set `memory` or lower `rows`." if status == -9 else ""
        return f"The run's process was ended by signal {-status} ({signal.strsignal(-status)}).{hint}"

    def kill(self) -> None:
        """A run is recorded whole or not at all, so it may be ended at any moment."""
        if self._lives():
            _kill_family(self._process.pid)
        self._process.join()

    def _lives(self) -> bool:
        """If the process that it was forked from is killed, `multiprocessing` takes this one for dead too."""
        if self._process.is_alive():
            return True
        with suppress(psutil.NoSuchProcess):
            if self._handle and self._handle.is_running():
                return bool(self._handle.status() != psutil.STATUS_ZOMBIE)
        return False


def _main(config: MonitorConfig, run_json: str, url: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for `serve`, which puts the run back.
    Thread(target=_end_with_parent, daemon=True).start()
    run = FlowRun.model_validate_json(run_json)
    # The flow reads the run's own parameters. A stranger among them would fail the call, unrecorded.
    parameters = {"model": None}
    with _talking_to(url), sent_by_another():
        try:
            flow = deployed(lambda _: config, tasks=False)
            run_flow(flow, flow_run=run, parameters=parameters, return_type="state")
        except Exception as error:
            if isinstance(error, httpx.TransportError) or isinstance(error.__cause__, httpx.TransportError):
                sys.exit(_SERVER_LOST)
            raise


def _talking_to(url: str) -> SettingsContext:
    """Prefect's `temporary_settings` reads all settings anew, which takes as long as a small audit."""
    context = get_settings_context()
    api = context.settings.api.model_copy(update={"url": url})
    return SettingsContext(profile=context.profile, settings=context.settings.model_copy(update={"api": api}))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    _kill_family(os.getpid())


def _kill_family(pid: int | None) -> None:
    with suppress(psutil.NoSuchProcess):
        head = psutil.Process(pid)
        for each in [*head.children(recursive=True), head]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
