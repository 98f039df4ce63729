"""`sensiflow.audit`, `gate` and `backfill`: the flows' arguments and returns, with no Prefect."""

from collections.abc import Callable
from typing import Any, TypeVar

from sensiflow.options.keywords import bind
from sensiflow.runs import auditing, backfilling, gating
from sensiflow.runs.attempt import Attempt, keywords_of

R = TypeVar("R")


def as_function(body: Callable[..., R], attempt: Callable[[], Attempt] = Attempt) -> Callable[..., R]:
    """The function that users call, with each option as a keyword."""
    keywords = keywords_of(body)

    def function(*args: Any, **kwargs: Any) -> R:
        return attempt().call(body, bind(body.__name__, keywords, args, kwargs))

    function.__name__ = function.__qualname__ = body.__name__
    function.__doc__ = body.__doc__
    function.__signature__ = keywords  # type: ignore[attr-defined]
    return function


audit = as_function(auditing.audit)
gate = as_function(gating.gate)
backfill = as_function(backfilling.backfill)
