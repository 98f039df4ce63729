"""Where a job's parts are worked on. An analysis calls `deal` and `map`, and need not know."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any, TypeVar

from sensiflow.engine.execution.job import Item, Job
from sensiflow.errors import RunError

T = TypeVar("T")
Work = Callable[[Job, Any], T]
"""A module's function of a job and one part, so that it can be sent to another process."""

_MOST_REDUCTIONS = 5


class Executor:
    def deal(self, job: Job, items: Sequence[Item], cells: int) -> list[Sequence[Item]]:
        """The items in parts of a size that suits this executor. Each item takes so many predictions."""
        raise NotImplementedError

    def map(self, work: Work[T], job: Job, parts: Sequence[Any]) -> Iterator[T]:
        """The answers in any order. After workers run out of memory, the rest is done in smaller batches."""
        left = dict(enumerate(parts))
        for reductions in range(_MOST_REDUCTIONS + 1):
            try:
                for position, answer in self._answers(work, job, dict(left), reductions):
                    del left[position]
                    yield answer
                return
            except (BrokenExecutor, MemoryError) as error:
                cause = type(error).__name__
        raise RunError(
            f"The workers die on this model, even in small batches ({cause}). Give them more memory."
        )

    def _answers(
        self, work: Work[T], job: Job, parts: dict[int, Any], reductions: int
    ) -> Iterator[tuple[int, T]]:
        """Each with its part's position, from the job as `job.reduced(reductions)` has it."""
        raise NotImplementedError
