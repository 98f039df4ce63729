"""A Dask cluster as an executor.

Parts carry no data and depend on nothing, so the scheduler deals them out as workers fall idle, and deals
again those of a worker that dies. A worker that lacks the sample says so, and is sent it once.
"""

import pickle
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

import cloudpickle

from sensiflow.engine.execution.executor import Executor, Item, T, Work
from sensiflow.engine.execution.job import Job
from sensiflow.engine.sampling.sample import Sample
from sensiflow.errors import InputError
from sensiflow.extras import require
from sensiflow.passing import Unreachable
from sensiflow.privacy import describe_error, quote_error, scrub

CONNECT_SECONDS = 10
WORKER_SECONDS = 120
# The last part keeps the others waiting, so each must be a small part of a thread's work.
_PARTS_A_THREAD = 32


@dataclass
class _Shipment:
    sample: Sample
    parcel: Any
    token: str = field(default_factory=lambda: uuid4().hex)
    sent: dict[str, Any] = field(default_factory=dict)
    """By worker, the future that keeps its parcel alive."""


class Cluster(Executor):
    def __init__(self, address: str) -> None:
        self._address = address
        self._client: Any = None
        self._shipments: deque[_Shipment] = deque(maxlen=2)  # a test set and its training set

    def deal(self, job: Job, items: Sequence[Item], cells: int) -> list[Sequence[Item]]:
        return job.batches(items, cells, _PARTS_A_THREAD * self._threads())

    def close(self) -> None:
        if self._client:
            self._client.close()
        self._client = None
        self._shipments.clear()

    def _answers(
        self, work: Work[T], job: Job, parts: dict[int, Any], reductions: int
    ) -> Iterator[tuple[int, T]]:
        self._threads()
        with self._closed_on_error():
            yield from self._gather(work, self._shipment(job.sample), parts, reductions)

    def _gather(
        self, work: Work[T], shipment: _Shipment, parts: dict[int, Any], reductions: int
    ) -> Iterator[tuple[int, T]]:
        from distributed import KilledWorker

        from sensiflow.engine.execution import dask_worker

        done: SimpleQueue[Any] = SimpleQueue()
        waiting: dict[Any, tuple[int, dict[str, Any]]] = {}

        def submit(position: int) -> None:
            task = partial(dask_worker.do, work, parts[position], shipment.token, reductions)
            future = self._client.submit(task, key=f"sensiflow-{uuid4().hex}")
            waiting[future] = position, shipment.sent
            future.add_done_callback(done.put)

        for position in parts:
            submit(position)
        while waiting:
            future = self._next(done)
            position, sent_before = waiting.pop(future)
            try:
                answer = future.result()
            except KilledWorker:
                answer = dask_worker.OUT_OF_MEMORY
            if not isinstance(answer, str):
                yield position, answer
            elif answer == dask_worker.OUT_OF_MEMORY:
                self._client.cancel(list(waiting))
                raise MemoryError
            else:
                # A worker that was restarted on its old address has lost what it was sent.
                if shipment.sent.get(answer) is sent_before.get(answer):
                    self._send(shipment, dask_worker.parcel_key(shipment.token, answer), answer)
                submit(position)

    @contextmanager
    def _closed_on_error(self) -> Iterator[None]:
        """That drops the parts in the queue, and a retry connects afresh."""
        try:
            yield
        except MemoryError:
            raise
        except BaseException:
            self.close()
            raise

    def _next(self, done: SimpleQueue[Any]) -> Any:
        while True:
            with suppress(Empty):
                return done.get(timeout=5)
            self._threads()

    def _send(self, shipment: _Shipment, key: str, worker: str) -> None:
        with suppress(OSError, KeyError):  # It has died since, and the part will go to another.
            futures = self._client.scatter({key: shipment.parcel}, workers=[worker], direct=False, timeout=1)
            shipment.sent = shipment.sent | {worker: futures[key]}

    def _connect(self) -> None:
        if self._client is None:
            client = require("distributed", "dask", "A Dask cluster").Client
            try:
                self._client = client(self._address, timeout=CONNECT_SECONDS, set_as_default=False)
            except OSError:
                raise Unreachable(f"No Dask scheduler answers at {scrub(self._address)}.") from None
            except (ValueError, TypeError, RuntimeError) as error:
                raise InputError(
                    f"dask must be a scheduler's address, such as tcp://host:8786 ({quote_error(error)})."
                ) from None

    def _threads(self) -> int:
        """Waits for a worker, since a cluster may be growing from none or replacing its last."""
        self._connect()
        with self._closed_on_error():
            try:
                self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
            except TimeoutError:
                raise Unreachable(
                    f"The Dask scheduler at {scrub(self._address)} has had no worker for {WORKER_SECONDS} s."
                ) from None
            return max(1, sum(self._client.nthreads().values()))

    def _shipment(self, sample: Sample) -> _Shipment:
        from sensiflow.engine.execution.dask_worker import Parcel

        if known := next((each for each in self._shipments if each.sample is sample), None):
            return known
        try:
            parcel = Parcel(cloudpickle.dumps(sample), version("sensiflow"))
        except (pickle.PicklingError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"The model cannot be sent to Dask's workers ({describe_error(error)}). Leave out dask."
            ) from None
        self._shipments.append(_Shipment(sample, parcel))
        return self._shipments[-1]
