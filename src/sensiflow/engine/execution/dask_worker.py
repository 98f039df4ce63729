"""What runs on a Dask worker. It needs Sensiflow and the model's libraries, but no Prefect server."""

from collections.abc import Callable
from importlib.metadata import version
from threading import Lock, Semaphore
from typing import Any

import cloudpickle
import psutil
from distributed import get_worker

from sensiflow.engine.execution.job import Job, calibrate
from sensiflow.errors import InputError
from sensiflow.privacy import describe_error, fit_to_log

# Past this part of its limit, Dask has a worker spill to disk, and soon after pause.
_USABLE = 0.6
OUT_OF_MEMORY = "out of memory"


class Parcel:
    """A pickled sample, which becomes a job on the worker that opens it. Dask frees both when the client leaves."""

    def __init__(self, pickled: bytes, packed_by: str) -> None:
        self.pickled, self.packed_by = pickled, packed_by
        self._opening = Lock()
        self._opened: dict[int, tuple[Job, Semaphore]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self.pickled, self.packed_by)

    def __sizeof__(self) -> int:
        return len(self.pickled)

    def open(self, threads: int, memory_limit: int | None, reductions: int) -> tuple[Job, Semaphore]:
        """The job, and the turns of the threads that may share its model."""
        with self._opening:
            if reductions not in self._opened:
                sample = self._sample()
                held = psutil.Process().memory_info().rss
                job = calibrate(
                    sample, threads, max(1, int(_USABLE * (memory_limit - held))) if memory_limit else None
                )
                job = job.reduced(reductions)
                self._opened = {reductions: (job, Semaphore(1 if job.route.in_processes else job.workers))}
            return self._opened[reductions]

    def _sample(self) -> Any:
        if (here := version("sensiflow")) != self.packed_by:
            raise InputError(
                f"A Dask worker has Sensiflow {here}, but this run has {self.packed_by}. Make them equal."
            )
        try:
            return cloudpickle.loads(self.pickled)
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"A Dask worker cannot load the model ({describe_error(error)}). Install the same packages there."
            ) from None


def parcel_key(token: str, worker: str) -> str:
    """A key for each worker, since Dask drops the copies of a key that no task depends on."""
    return f"sensiflow-sample-{token}-{worker}"


def do(work: Callable[[Job, Any], Any], part: Any, token: str, reductions: int) -> Any:
    """The work's answer, or this worker's address if it has not been sent the sample yet."""
    worker = get_worker()
    parcel: Any = worker.data.get(parcel_key(token, worker.address))
    if parcel is None:
        return worker.address
    with fit_to_log():  # The worker logs what is raised.
        try:
            job, turns = parcel.open(worker.state.nthreads, worker.memory_manager.memory_limit, reductions)
            with turns:
                return work(job, part)
        except MemoryError:
            return OUT_OF_MEMORY
