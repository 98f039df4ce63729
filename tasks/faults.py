"""Which errors may pass, and what of an error may be logged."""

from collections.abc import Iterator
from contextlib import contextmanager

from sensiflow.errors import InputError, RunError
from sensiflow.passing import is_outage
from sensiflow.privacy import describe_error


@contextmanager
def fit_to_log() -> Iterator[None]:
    """Prefect logs an error with its causes, and keeps a pickle of it. The lines where it arose stay."""
    from sensiflow.store.database import StoreError

    try:
        yield
    except Exception as error:
        ours = isinstance(error, InputError | StoreError | RunError)
        safe = error if ours else RunError(describe_error(error)).with_traceback(error.__traceback__)
        outage = is_outage(error)
        try:
            raise safe from None
        finally:
            # Once Dask is imported, a pickle holds even a hidden cause. This one tells `is_outage` all it needs.
            safe.__context__ = ConnectionError() if outage else None
