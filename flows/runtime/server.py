"""The Prefect server that a flow talks to: the user's, or else a temporary one that lives as long as this process.

Prefect's own temporary server starts only once all is imported, races with others over a new database,
drops the last task records and shares our terminal.
"""

import atexit
import os
import subprocess
import sys
import tempfile
import time
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from threading import Lock, Timer
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

import httpx
from prefect.context import FlowRunContext, TaskRunContext
from prefect.settings import get_current_settings, temporary_settings

from sensiflow.errors import InputError, RunError
from sensiflow.privacy import scrub
from sensiflow.progress import tell

START_SECONDS = 300
_SETTLE_SECONDS = 15
# By Prefect's default, any page that is open in a browser here could read the server's Secret blocks.
_FOR_RECORDS = {"PREFECT_UI_ENABLED": "0", "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": "http://127.0.0.1"}

_lock = Lock()
_servers: dict[object, "TemporaryServer"] = {}


class ServerDown(RunError):
    """Prefect's server cannot be reached, so no flow could record this."""


class TemporaryServer:
    """With a port, it is a full server, with a scheduler and pages. `defaults` are settings as variables."""

    def __init__(self, port: int | None = None, defaults: Mapping[str, str] = _FOR_RECORDS) -> None:
        settings = get_current_settings()
        reach_directly("http://127.0.0.1")
        self._auth = settings.server.api.auth_string
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        # In a session of its own it survives Ctrl-C, and can still be told that the run was cut short.
        self.process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                f"{__package__}.server_process",
                *([] if port is None else [str(port)]),
            ],
            env={**defaults, **os.environ, **settings.to_environment_variables(exclude_unset=True)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            start_new_session=True,
        )
        self.last_task: object = None
        atexit.register(self.stop)

    @cached_property
    def url(self) -> str:
        """Waits until the server answers."""
        assert self.process.stdout
        limit = Timer(
            max(START_SECONDS, get_current_settings().server.ephemeral.startup_timeout_seconds),
            self.process.kill,
        )
        limit.start()
        try:
            port = self.process.stdout.readline().strip()
        finally:
            limit.cancel()
        if not port:
            self._log.seek(0)
            errors = (line.strip() for line in reversed(self._log.readlines()) if "Error" in line)
            raise ServerDown(
                f"The temporary Prefect server did not start: {scrub(next(errors, 'it took too long'))}. "
                "Set PREFECT_HOME to another folder, or PREFECT_API_URL to a server that runs."
            )
        return f"http://127.0.0.1:{port}/api"

    def stop(self) -> None:
        """Prefect has sent its queued events and logs by the time that exit handlers run."""
        atexit.unregister(self.stop)
        if self.last_task:
            self._await_records()
        # One that takes longer is migrating its database, and ends by itself after that.
        with suppress(subprocess.TimeoutExpired):
            self.process.communicate("\n", timeout=_SETTLE_SECONDS)
        self._log.close()

    def _await_records(self) -> None:
        """The server records tasks in their order, a little after they ran."""
        deadline = time.monotonic() + _SETTLE_SECONDS
        token = self._auth and b64encode(self._auth.get_secret_value().encode()).decode()
        headers = {"Authorization": f"Basic {token}"} if token else {}
        with (
            suppress(httpx.HTTPError),
            httpx.Client(trust_env=False, verify=False, headers=headers) as client,
        ):
            while time.monotonic() < deadline:
                answer = client.get(f"{self.url}/task_runs/{self.last_task}")
                if answer.status_code != 404 and not (
                    answer.is_success and answer.json()["end_time"] is None
                ):
                    return
                time.sleep(0.05)


def reach_directly(url: str) -> None:
    """A proxy cannot reach this machine's loopback. Prefect's clients take their proxies from the environment alone."""
    host, proxies = urlsplit(url).hostname, getproxies_environment()
    exempt = [each for each in proxies.pop("no", "").split(",") if each]
    if proxies and host in ("127.0.0.1", "localhost") and not {host, "*"} & set(exempt):
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join([*exempt, host])


def start() -> TemporaryServer | None:
    """Set a temporary server going where one is needed, without waiting for it."""
    settings = get_current_settings()
    reach_directly(settings.api.url or "")
    if settings.api.url or _inside_a_run():
        return None
    ephemeral = settings.server.ephemeral
    if "enabled" in ephemeral.model_fields_set and not ephemeral.enabled:
        raise InputError(
            "Prefect's temporary servers are turned off here, so set PREFECT_API_URL to a server."
        )
    database = settings.server.database.connection_url
    with _lock:
        if database not in _servers or _servers[database].process.poll() is not None:
            _servers[database] = TemporaryServer()
        return _servers[database]


@contextmanager
def connected() -> Iterator[None]:
    server = start()
    if server is None:
        with _reached():
            yield
        return
    from sensiflow.tasks.step import Step

    tell("start Prefect")
    with _lock:
        url, before = server.url, Step.latest_run
    try:
        with temporary_settings({"api.url": url, "ui_url": ""}), _reached():
            yield
    finally:
        if Step.latest_run != before:
            server.last_task = Step.latest_run


@contextmanager
def _reached() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error.__cause__ or error
        if not isinstance(cause, httpx.TransportError):
            raise
        raise ServerDown(
            f"The Prefect server at {scrub(get_current_settings().api.url)} does not answer "
            f"({type(cause).__name__}). Start it, or unset PREFECT_API_URL to use a temporary one."
        ) from None


def _inside_a_run() -> bool:
    return bool(FlowRunContext.get() or TaskRunContext.get())
