"""A few serial batches tell what a predicted row costs; the batch size and the workers follow."""

import pickle
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np
import psutil
from joblib import cpu_count
from numpy.typing import NDArray

from sensiflow.engine import memory, parts
from sensiflow.engine.arrays import Positions
from sensiflow.engine.columns.table import Edit, Table
from sensiflow.engine.memory import megabytes, metered
from sensiflow.engine.model import Model
from sensiflow.engine.routes.route import Budget
from sensiflow.errors import InputError
from sensiflow.options.settings import Settings

_FIRST_PROBE = 4
_LAST_PROBE = 1024
# What can come and go between two looks at the resident size.
_UNSEEN_BYTES = 8_000_000
_PROBE_SECONDS = 3.0
# Larger batches were no faster, and longer ones make progress jerky.
_MOST_BATCH_ROWS = 100_000
_MOST_BATCH_BYTES = 128e6
_MOST_BATCH_SECONDS = 3.0
# Up to this, the allocator hands a batch the pages of the last one.
_WARM_BATCH_BYTES = 32e6
_CALLS_A_BATCH = 20
# Starting worker processes takes a second or two.
_SECONDS_WORTH_PROCESSES = 6.0


@dataclass(frozen=True, eq=False)
class Cost:
    row_bytes: float
    """The most that a row may take. The budget is held to this."""
    seen_row_bytes: float
    row_seconds: float
    """Metering slows a call, so this is an upper bound until a plain call has been timed."""
    call_seconds: float
    """What a call takes however few its rows; an upper bound too."""
    probes: tuple[tuple[Positions, NDArray[Any]], ...]
    """The rows of each batch, and what the model gave for them."""


@dataclass(frozen=True)
class Pace:
    batch_rows: int
    workers: int = 1
    processes: bool = False


def budget_for(settings: Settings, cells: int) -> Budget:
    cores = cpu_count()  # joblib's count respects a container's limit
    return Budget(
        cells, memory.room(settings.memory), min(settings.workers or cores, cores), settings.fast == "always"
    )


def measure_cost(model: Model, table: Table, room: int) -> Cost:
    """Predict growing batches of scattered rows, each only if the last shows that it will fit."""
    rng = np.random.default_rng(0)
    probes, times = [], []
    size = _FIRST_PROBE
    while True:
        rows = np.resize(rng.choice(len(table), min(size, (len(table) + 1) // 2), replace=False), size)
        given, seconds, peak = metered(lambda: model.call(_batch(table, rows)))  # noqa: B023
        probes.append((rows, given))
        times.append(seconds)
        row_bytes = (peak + _UNSEEN_BYTES) / size
        # The first call may be slow for being the first. Later ones tell a slow model, which is probed less.
        in_time = max(_PROBE_SECONDS / seconds, 4) if len(probes) == 1 else _PROBE_SECONDS / seconds / 4
        grown = int(min(size * in_time, _LAST_PROBE, room / row_bytes / 2))
        if grown < 1.5 * size:
            break
        size = grown
    if row_bytes > room:
        raise InputError(
            f"The memory budget is too small for one row: predicting it takes {megabytes(row_bytes)}, "
            f"and {megabytes(room)} is left. Raise `memory`."
        )
    return Cost(row_bytes, max(peak / size, 1.0), seconds / size, min(times), tuple(probes))


def _batch(table: Table, rows: Positions) -> Any:
    """With a column written anew, as in a real batch: that splits a frame, which a model must then join."""
    column = len(table.names) // 2
    return table.build(rows, [Edit(column, slice(0, len(rows)), table.column(column)[rows])])


def set_pace(model: Model, cost: Cost, cells: int, room: int, workers: int, least_rows: int = 1) -> Pace:
    """Batches large enough to hide a call's fixed cost, on as many workers as the room holds."""
    if least_rows * cost.row_bytes > room:
        raise InputError(
            f"The model must predict all {least_rows:,} rows at once, since its predictions depend on the other "
            f"rows or vary. That takes {megabytes(least_rows * cost.row_bytes)}. Raise `memory` or lower `rows`."
        )
    sharing = parts.sharing(model.estimator)
    worker_bytes = max(least_rows, 16) * cost.row_bytes
    process_bytes = 0
    if sharing == "processes" and workers > 1:
        if cells * cost.row_seconds > _SECONDS_WORTH_PROCESSES and _travels(model):
            process_bytes = psutil.Process().memory_info().rss
        else:
            workers = 1
    workers = 1 if sharing == "none" else max(1, min(workers, int(room / (worker_bytes + process_bytes))))
    processes = workers > 1 and process_bytes > 0
    fits = (room / workers - process_bytes * processes) / cost.row_bytes
    wanted = min(
        max(
            _WARM_BATCH_BYTES / cost.seen_row_bytes,
            _CALLS_A_BATCH * cost.call_seconds / cost.row_seconds,
            256,
        ),
        _MOST_BATCH_ROWS,
        max(_MOST_BATCH_BYTES / cost.seen_row_bytes, 256),
        _MOST_BATCH_SECONDS / cost.row_seconds,
    )
    return Pace(max(least_rows, int(min(fits, wanted))), workers, processes)


def _travels(model: Model) -> bool:
    try:
        cloudpickle.dumps(model)
    except (pickle.PicklingError, TypeError, ValueError, RuntimeError):
        return False
    return True
