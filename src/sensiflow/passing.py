"""Which errors may pass, so that a later try is worth making."""

import errno

from sensiflow.errors import InputError

_ERRNOS = {errno.EAGAIN, errno.EBUSY, errno.EHOSTUNREACH, errno.ENETDOWN, errno.ENETUNREACH, errno.ESTALE}
_HTTP_STATUSES = {408, 425, 429, 500, 502, 503, 504}
# A lost connection, a deadlock or a serialization failure, a lack of resources, a held lock, a shutdown.
_SQLSTATES = ("08", "40", "53", "55P03", "57P")
_SQLITE_NAMES = ("SQLITE_BUSY", "SQLITE_LOCKED")


class Unreachable(InputError):
    """A database or a server does not answer, or is busy. Unlike other bad input, a later try may succeed."""


def is_outage(error: BaseException | None) -> bool:
    """Whether a server that is down or busy lies at the root of an error."""
    seen = set()
    while error is not None and id(error) not in seen:
        if _says_so(error):
            return True
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return False


def http_status(error: BaseException) -> int | None:
    """As aiohttp, urllib, httpx and Requests give it."""
    status = getattr(getattr(error, "response", None), "status_code", None) or getattr(error, "status", None)
    return status if isinstance(status, int) else None


def _says_so(error: BaseException) -> bool:
    return (
        isinstance(error, Unreachable | ConnectionError | TimeoutError)
        or (isinstance(error, OSError) and error.errno in _ERRNOS)
        or http_status(error) in _HTTP_STATUSES
        or str(getattr(error, "sqlstate", "")).startswith(_SQLSTATES)
        or str(getattr(error, "sqlite_errorname", "")).startswith(_SQLITE_NAMES)
    )


def may_pass(error: BaseException) -> bool:
    """Bad input stays bad, unless a server was at its root, as with a model that is called over a network."""
    return not isinstance(error, InputError) or is_outage(error)
