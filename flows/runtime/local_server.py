"""The Prefect server that `serve` starts where the user has none, and how others on this machine find it."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from prefect.settings import get_current_settings

from sensiflow.errors import InputError
from sensiflow.flows.runtime.server import TemporaryServer
from sensiflow.store.location import home

# No monitor waits for these services, which would each query the database every few seconds.
_UNHURRIED = ("CANCELLATION_CLEANUP", "CLEANUP_RECONCILER", "LATE_RUNS", "PAUSE_EXPIRATIONS", "REPOSSESSOR")


class LocalServer:
    def __init__(self, port: int) -> None:
        try:
            with socket.create_server(("127.0.0.1", port)) as probe:
                self._port = probe.getsockname()[1]
        except (OSError, OverflowError):
            raise InputError(
                f"Port {port} cannot be used. If a Prefect server listens there, set "
                f"PREFECT_API_URL=http://127.0.0.1:{port}/api. Otherwise choose another with --port."
            ) from None
        self._server = self._start()

    @property
    def url(self) -> str:
        return self._server.url

    def revive(self) -> bool:
        """Start the server again if it has died."""
        if self._server.process.poll() is None:
            return False
        self._server = self._start()
        return bool(self.url)

    def stop(self) -> None:
        self._server.stop()

    def _start(self) -> TemporaryServer:
        defaults = {
            # By Prefect's default, any page that is open in a browser here could read the Secret blocks.
            "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": f"http://127.0.0.1:{self._port}",
            "PREFECT_SERVER_UI_API_URL": "/api",
            "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
            **{f"PREFECT_SERVER_SERVICES_{name}_LOOP_SECONDS": "60" for name in _UNHURRIED},
        }
        return TemporaryServer(self._port, defaults)


@contextmanager
def local_server(port: int) -> Iterator[LocalServer]:
    home().mkdir(parents=True, exist_ok=True)
    lock = _lock()
    try:
        lock.acquire(timeout=1)  # Someone who looks for the address holds it for an instant.
    except Timeout:
        raise InputError(
            f"`sensiflow serve` already runs with the home {home()}. Add your monitors to its configuration, "
            f"or share its server: PREFECT_API_URL={local_address() or 'its address'}"
        ) from None
    try:
        _address().unlink(missing_ok=True)
        server = LocalServer(port)
        try:
            _address().write_text(server.url)
            yield server
        finally:
            _address().unlink(missing_ok=True)
            server.stop()
    finally:
        lock.release()


def has_own_database() -> bool:
    """Whether that server uses the file in Prefect's home. One that the user has named may be others' too."""
    settings = get_current_settings()
    url = settings.server.database.connection_url
    return url is not None and url.get_secret_value() == f"sqlite+aiosqlite:///{settings.home}/prefect.db"


def local_address() -> str | None:
    """A `serve` that was killed leaves its address behind, but not its lock."""
    try:
        address = _address().read_text()
        with _lock().acquire(timeout=0.1):
            return None
    except Timeout:
        return address
    except FileNotFoundError:
        return None


def _address() -> Path:
    return home() / "serve.url"


def _lock() -> FileLock:
    return FileLock(home() / "serve.lock")
