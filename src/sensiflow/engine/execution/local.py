"""Spread the work over this machine's cores, with one level of parallelism."""

import sys
import warnings
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Protocol, TypeVar

from joblib import Parallel, delayed, parallel_config
from joblib.parallel import ThreadingBackend
from threadpoolctl import ThreadpoolController

from sensiflow.engine.analyses.curves import draw_curves
from sensiflow.engine.columns.features import Feature
from sensiflow.engine.execution.job import Chunk, Job, Tally
from sensiflow.engine.routes.blackbox import BlackBox
from sensiflow.result_parts import Curve

T = TypeVar("T")

Progress = Callable[[str, int, int], None]
"""Told the step's name, the features done and the features in all."""

_ATTEMPTS = 4
_CELLS_WORTH_THREADS = 20_000


class Spread(Protocol):
    """Where the predictions are made: this machine, or a cluster."""

    def __call__(self, job: Job, features: Sequence[tuple[int, ...]], rows: int) -> Iterator[Tally]:
        """The features' tallies, in any order."""

    def draw_curves(self, job: Job, leaders: Sequence[Feature]) -> dict[str, Curve]: ...


class ThisMachine:
    def __call__(self, job: Job, features: Sequence[tuple[int, ...]], rows: int) -> Iterator[Tally]:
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

    def draw_curves(self, job: Job, leaders: Sequence[Feature]) -> dict[str, Curve]:
        if leaders:
            job.curve_route  # noqa: B018  It may calibrate, which must happen once and before the workers start.
        parts = [leaders[start :: job.workers] for start in range(min(job.workers, len(leaders)))]
        curves = ChainMap(*_each(draw_curves, job, parts))
        return {each.name: curves[each.name] for each in leaders if each.name in curves}


on_this_machine = ThisMachine()


class _Threads(ThreadingBackend):
    """Waits on each result. joblib's default looks every 10 ms, which is a tenth of a fast job."""

    supports_retrieve_callback = False
    supports_return_generator = True


def _tallies(job: Job, features: Sequence[tuple[int, ...]], rows: int) -> Iterator[Tally]:
    job.targets(rows)  # made once, before the workers share them
    if _in_processes(job):  # the job travels with each chunk, so there are few
        count = min(len(features), 8 * job.workers)
        return _each(Job.tally, job, [Chunk(tuple(features[start::count]), rows) for start in range(count)])
    small = len(features) * job.draws * rows < _CELLS_WORTH_THREADS
    return _each(Job.tally, job, job.chunks(features, rows, 1 if small else job.workers))


def _each(work: Callable[[Job, Any], T], job: Job, parts: Sequence[Any]) -> Iterator[T]:
    if job.workers == 1 or len(parts) < 2:
        yield from (work(job, part) for part in parts)
    elif _in_processes(job):
        with parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=5):
            # With no memory maps there are no temporary files.
            pool = Parallel(job.workers, return_as="generator_unordered", max_nbytes=None, batch_size=1)
            yield from pool(delayed(work)(job, part) for part in parts)
    else:
        pool = Parallel(job.workers, backend=_Threads(), return_as="generator")
        # scikit-learn swaps the warning filters as it predicts, and threads may put back each other's.
        with _one_thread("blas"), warnings.catch_warnings():
            yield from pool(delayed(_alone)(work, job, part) for part in parts)


def _in_processes(job: Job) -> bool:
    return isinstance(job.route, BlackBox) and job.route.pace.processes


def _alone(work: Callable[[Job, Any], T], job: Job, part: Any) -> T:
    with _one_thread("openmp"):  # OpenMP's limit is each thread's own
        return work(job, part)


@contextmanager
def _one_thread(api: str) -> Iterator[None]:
    with _thread_pools(len(sys.modules)).select(user_api=api).limit(limits=1):
        yield


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding the loaded libraries is slow, and need only be done again after an import."""
    return ThreadpoolController()
