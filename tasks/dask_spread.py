"""Tally chunks on a Dask cluster.

Chunks carry no data and depend on nothing, so the scheduler deals them out as workers fall idle, and deals
again those of a worker that dies. A worker that lacks the sample says so, and is sent it once.
"""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

import cloudpickle

from sensiflow.engine.job import Chunk, Job, Tally
from sensiflow.engine.parallel import Spread
from sensiflow.engine.sample import Sample
from sensiflow.errors import InputError
from sensiflow.inputs.secrets import describe_error, scrub
from sensiflow.inputs.source import Unreachable, require
from sensiflow.tasks.faults import RunError

CONNECT_SECONDS = 10
WORKER_SECONDS = 120
# The last chunk keeps the others waiting, so each must be a small part of a thread's work.
_CHUNKS_A_THREAD = 32
_MOST_LIGHTER = 3


@contextmanager
def spread_over(address: str) -> Iterator[Spread]:
    with closing(Cluster(address)) as cluster:
        yield cluster


class Cluster:
    def __init__(self, address: str) -> None:
        self._address = address
        self._client: Any = None
        self._sample: Sample | None = None
        self._parcel: Any = None
        self._token = ""
        self._sent: dict[str, Any] = {}
        """By worker, the future that keeps its parcel alive."""

    def __call__(self, job: Job, features: Sequence[tuple[int, ...]], rows: int) -> Iterator[Tally]:
        """After workers run out of memory, the rest is done in smaller batches."""
        left = dict.fromkeys(features)
        try:
            self._connect()
            self._pack(job.sample)
            for lighter in range(_MOST_LIGHTER + 1):
                chunks = job.chunks(list(left), rows, _CHUNKS_A_THREAD * self._threads())
                with suppress(MemoryError):
                    for tally in self._tallies(chunks, lighter):
                        for feature in tally.features:
                            del left[feature]
                        yield tally
                    return
            raise RunError("Dask's workers die on this model, even in small batches. Give them more memory.")
        except BaseException:
            self.close()  # It drops the chunks in the queue, and a retry connects afresh.
            raise

    def close(self) -> None:
        if self._client:
            self._client.close()
        self._client = self._sample = self._parcel = None
        self._sent = {}

    def _tallies(self, chunks: Sequence[Chunk], lighter: int) -> Iterator[Tally]:
        from distributed import KilledWorker

        from sensiflow.tasks import dask_worker

        done: SimpleQueue[Any] = SimpleQueue()
        waiting: dict[Any, tuple[Chunk, dict[str, Any]]] = {}

        def submit(some: Sequence[Chunk]) -> None:
            futures = self._client.map(
                dask_worker.tally, some, token=self._token, lighter=lighter, pure=False
            )
            for future, chunk in zip(futures, some, strict=True):
                waiting[future] = chunk, self._sent
                future.add_done_callback(done.put)

        submit(chunks)
        while waiting:
            future = self._next(done)
            chunk, sent_before = waiting.pop(future)
            try:
                answer = future.result()
            except KilledWorker:
                answer = dask_worker.OUT_OF_MEMORY
            if isinstance(answer, Tally):
                yield answer
            elif answer == dask_worker.OUT_OF_MEMORY:
                self._client.cancel(list(waiting))
                raise MemoryError
            else:
                # A worker that was restarted on its old address has lost what it was sent.
                if self._sent.get(answer) is sent_before.get(answer):
                    self._send(dask_worker.parcel_key(self._token, answer), answer)
                submit([chunk])

    def _next(self, done: SimpleQueue[Any]) -> Any:
        while True:
            with suppress(Empty):
                return done.get(timeout=5)
            self._threads()

    def _send(self, key: str, worker: str) -> None:
        with suppress(OSError, KeyError):  # It has died since, and the chunk will go to another.
            futures = self._client.scatter({key: self._parcel}, workers=[worker], direct=False, timeout=1)
            self._sent = self._sent | {worker: futures[key]}

    def _connect(self) -> None:
        if self._client is None:
            client = require("prefect_dask.client", "dask", "A Dask cluster").PrefectDaskClient
            try:
                self._client = client(self._address, timeout=CONNECT_SECONDS, set_as_default=False)
            except OSError:
                raise Unreachable(f"No Dask scheduler answers at {scrub(self._address)}.") from None
            except (ValueError, TypeError, RuntimeError) as error:
                raise InputError(
                    f"dask must be a scheduler's address, such as tcp://host:8786 ({describe_error(error)})."
                ) from None

    def _threads(self) -> int:
        """Waits for a worker, since a cluster may be growing from none or replacing its last."""
        try:
            self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise Unreachable(
                f"The Dask scheduler at {scrub(self._address)} has had no worker for {WORKER_SECONDS} s."
            ) from None
        return max(1, sum(self._client.nthreads().values()))

    def _pack(self, sample: Sample) -> None:
        from sensiflow.tasks.dask_worker import Parcel

        if sample is not self._sample:
            try:
                self._parcel = Parcel(cloudpickle.dumps(sample), version("sensiflow"))
            except (pickle.PicklingError, TypeError, ValueError, RuntimeError) as error:
                raise InputError(
                    f"The model cannot be sent to Dask's workers ({describe_error(error)}). Leave out dask."
                ) from None
            self._sample, self._token, self._sent = sample, uuid4().hex, {}
