"""This machine's cores, with one level of parallelism."""

import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from joblib import Parallel, delayed, parallel_config

from sensiflow.engine.execution.executor import Executor, Item, T, Work
from sensiflow.engine.execution.job import Job
from sensiflow.engine.native_threads import one_thread

_CELLS_WORTH_THREADS = 20_000
_PARTS_A_PROCESS = 8


class ThisMachine(Executor):
    def deal(self, job: Job, items: Sequence[Item], cells: int) -> list[Sequence[Item]]:
        if job.route.in_processes:  # The job travels with each part, so there are few.
            count = min(len(items), _PARTS_A_PROCESS * job.workers)
            return [items[start::count] for start in range(count)]
        return job.batches(items, cells, 1 if len(items) * cells < _CELLS_WORTH_THREADS else job.workers)

    def _answers(
        self, work: Work[T], job: Job, parts: dict[int, Any], reductions: int
    ) -> Iterator[tuple[int, T]]:
        return zip(parts, _each(work, job.reduced(reductions), list(parts.values())), strict=True)


THIS_MACHINE = ThisMachine()


def _each(work: Work[T], job: Job, parts: Sequence[Any]) -> Iterator[T]:
    if job.workers == 1 or len(parts) < 2:
        yield from (work(job, part) for part in parts)
    elif job.route.in_processes:
        with parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=5):
            # With no memory maps there are no temporary files.
            pool = Parallel(job.workers, return_as="generator", max_nbytes=None, batch_size=1)
            yield from pool(delayed(work)(job, part) for part in parts)
    else:
        # scikit-learn swaps the warning filters as it predicts, and threads may put back each other's.
        with one_thread("blas"), warnings.catch_warnings(), ThreadPoolExecutor(job.workers) as threads:
            yield from threads.map(partial(_alone, work, job), parts)


def _alone(work: Work[T], job: Job, part: Any) -> T:
    with one_thread("openmp"):  # OpenMP's limit is each thread's own
        return work(job, part)
