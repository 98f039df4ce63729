"""Which errors may pass, and what of an error may be logged."""

from collections.abc import Iterator
from contextlib import contextmanager

from sensiflow.errors import InputError
from sensiflow.inputs.secrets import describe_error
from sensiflow.inputs.source import Unreachable


class RunError(RuntimeError):
    """Another library's error, worded without the passwords and cell values that it may have quoted."""


def may_pass(error: BaseException) -> bool:
    """Bad input stays bad, unless a server was at its root, as with a model that is called over a network."""
    if isinstance(error, Unreachable | ConnectionError | TimeoutError) or not isinstance(error, InputError):
        return True
    cause = error.__context__
    while cause and not isinstance(cause, ConnectionError | TimeoutError):
        cause = cause.__context__
    return cause is not None


@contextmanager
def fit_to_log() -> Iterator[None]:
    """Prefect logs an error with its causes, and keeps a pickle of it. The lines where it arose stay."""
    from sensiflow.store.database import StoreError

    try:
        yield
    except Exception as error:
        ours = isinstance(error, InputError | StoreError | RunError)
        safe = error if ours else RunError(describe_error(error)).with_traceback(error.__traceback__)
        passing = may_pass(error)
        try:
            raise safe from None
        finally:
            # Once Dask is imported, a pickle holds even a hidden cause. This one tells `may_pass` all it needs.
            safe.__context__ = ConnectionError() if passing else None
