"""Tally chunks on this machine's cores, with one level of parallelism."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import Protocol

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import ThreadpoolController

from sensiflow.engine.job import Chunk, Job, Tally
from sensiflow.engine.routes.blackbox import BlackBox

Progress = Callable[[str, int, int], None]
"""Told the step's name, the features done and the features in all."""

_ATTEMPTS = 4
_CELLS_WORTH_THREADS = 20_000


class Spread(Protocol):
    """Tallies features somewhere, such as on a cluster, and yields the tallies in any order."""

    def __call__(self, job: Job, features: Sequence[tuple[int, ...]], rows: int) -> Iterator[Tally]: ...


def on_this_machine(job: Job, features: Sequence[tuple[int, ...]], rows: int) -> Iterator[Tally]:
    """After a worker runs out of memory, the rest is done in smaller batches on a new pool."""
    left = dict.fromkeys(features)
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            for tally in _tallies(job, list(left), rows):
                for feature in tally.features:
                    del left[feature]
                yield tally
            return
        except (BrokenExecutor, MemoryError):
            if attempt == _ATTEMPTS:
                raise
            job = job.lighter()


def _tallies(job: Job, features: Sequence[tuple[int, ...]], rows: int) -> Iterator[Tally]:
    workers = job.workers
    job.targets(rows)
    if isinstance(job.route, BlackBox) and job.route.pace.processes:
        # The job travels with each chunk, so there are few. With no memory maps there are no temporary files.
        count = min(len(features), 8 * workers)
        chunks = [Chunk(tuple(features[start::count]), rows) for start in range(count)]
        with parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=5):
            pool = Parallel(workers, return_as="generator_unordered", max_nbytes=None, batch_size=1)
            yield from pool(delayed(job.tally)(chunk) for chunk in chunks)
    elif workers == 1 or len(features) * job.draws * rows < _CELLS_WORTH_THREADS:
        yield from map(job.tally, job.chunks(features, rows))
    else:
        pool = Parallel(workers, backend="threading", return_as="generator_unordered", pre_dispatch="all")
        with _one_thread("blas"):
            yield from pool(delayed(_alone)(job, chunk) for chunk in job.chunks(features, rows, workers))


def _alone(job: Job, chunk: Chunk) -> Tally:
    with _one_thread("openmp"):  # OpenMP's limit is each thread's own
        return job.tally(chunk)


@contextmanager
def _one_thread(api: str) -> Iterator[None]:
    with _thread_pools(len(sys.modules)).select(user_api=api).limit(limits=1):
        yield


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding the loaded libraries is slow, and need only be done again after an import."""
    return ThreadpoolController()
