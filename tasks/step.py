"""What all our tasks share: they are given models and rows, which Prefect must not hash, walk or keep."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.context import TaskRunContext
from prefect.settings import get_current_settings
from prefect.utilities.annotations import opaque

from sensiflow.passing import may_pass
from sensiflow.privacy import fit_to_log
from sensiflow.progress import tell
from sensiflow.runs.steps import RETRY_SECONDS

P = ParamSpec("P")
R = TypeVar("R")


class Step(Task[P, R]):
    latest_run: UUID | None = None
    """A temporary server must live until it has recorded this one."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:  # type: ignore[override]
        call: Any = super().__call__
        return call(*map(opaque, args), **kwargs)


def step(function: Callable[P, R], called: str | None = None) -> Step[P, R]:
    name = called or function.__name__.replace("_", " ")
    delays: Any = get_current_settings().tasks.default_retry_delay_seconds or list(RETRY_SECONDS)

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        context = TaskRunContext.get()
        if context:
            Step.latest_run = context.task_run.id
        again = context is not None and context.task_run.run_count > 1
        tell(f"{name}, once more" if again else name)
        with fit_to_log():
            return function(*args, **kwargs)

    return Step(
        run,
        name=name,
        cache_policy=NO_CACHE,
        persist_result=False,
        log_prints=False,
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=delays,
        retry_condition_fn=_worth_retrying,
    )


def _worth_retrying(task: Any, task_run: Any, state: Any) -> bool:
    return may_pass(state.data)
