"""A file from a web server, fetched in one request. Many servers take no ranges, and a signed URL allows only GET."""

import io
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from threading import Lock
from typing import Any
from urllib.parse import unquote, urlsplit
from weakref import finalize

from fsspec import AbstractFileSystem
from fsspec.spec import AbstractBufferedFile

from sensiflow.errors import InputError
from sensiflow.extras import require
from sensiflow.passing import Unreachable, http_status, is_outage
from sensiflow.privacy import describe_error, scrub

_CONNECT_SECONDS = 30
_SILENT_SECONDS = 300


class Download(AbstractFileSystem):
    """Holds the one file, on disk and without a name, so that the system removes it however the process ends."""

    cachable = False

    def __init__(self, url: str) -> None:
        super().__init__()
        self.path = PurePosixPath(unquote(urlsplit(url).path)).name or "download"
        self._file, self._reading = TemporaryFile(), Lock()  # noqa: SIM115
        finalize(self, self._file.close)
        _fetch(url, self._file)
        self._size = self._file.seek(0, io.SEEK_END)

    def info(self, path: str, **kwargs: Any) -> dict[str, Any]:
        return {"name": path, "size": self._size, "type": "file"}

    def cat_file(self, path: str, start: int | None = None, end: int | None = None, **kwargs: Any) -> bytes:
        with self._reading:
            self._file.seek(start or 0)
            return self._file.read(-1 if end is None else end - (start or 0))

    def _open(self, path: str, mode: str = "rb", **kwargs: Any) -> AbstractBufferedFile:
        return AbstractBufferedFile(self, path, mode, size=self._size)


def _fetch(url: str, file: Any) -> None:
    aiohttp = require("aiohttp", "http", "A file on a web server")
    from fsspec.implementations.http import HTTPFileSystem

    timeout = aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS, sock_read=_SILENT_SECONDS)
    try:
        HTTPFileSystem(client_kwargs={"timeout": timeout}).get_file(url, file)
    except Exception as error:
        status = http_status(error)
        if isinstance(error, FileNotFoundError | ValueError) or (
            status and status < 500 and not is_outage(error)
        ):
            answer = f" (HTTP {status})" if status else ""
            raise InputError(f"There is no file {scrub(url)}, or it may not be read{answer}.") from None
        reason = f"HTTP {status}" if status else describe_error(error)
        raise Unreachable(f"{scrub(url)} cannot be reached ({reason}).") from None
