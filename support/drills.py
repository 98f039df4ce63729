"""Real processes that record while things go wrong. benchmarks/durability.py runs the same at full size."""

import multiprocessing
import random
import resource
import signal
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from made_results import assert_same, made
from sqlalchemy import func, select

from sensiflow import History
from sensiflow.monitoring.monitor import Monitor
from sensiflow.store import schema
from sensiflow.store.database import StoreError
from sensiflow.store.runs import Origin

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        "sensiflow.monitoring.monitor",
        "alembic.command",
        "pytest",
        "pandas.testing",
        "psycopg",
        "sqlalchemy.dialects.postgresql.psycopg",
    ]
)
RESULT = made({f"feature {number}": 100.0 / number for number in range(1, 61)})
NAME = "drill"


@dataclass(frozen=True)
class Tally:
    runs: int
    partial: int
    doubled: int
    lost: int

    @property
    def sound(self):
        return not (self.partial or self.doubled or self.lost)


def record(url, key):
    Monitor(History(url), NAME).record(RESULT, Origin(key=key, version=key))


def tally(url, saved):
    """Hold the database to the keys that were reported as saved."""
    history = History(url)
    runs = history.runs(NAME).to_dict("records") if history.monitors() else []
    keys = [run["version"] for run in runs]
    with history.database.reading() as connection:
        rows = connection.scalar(select(func.count()).select_from(schema.features))
    partial = sum(not _is_whole(history, run) for run in runs) + (rows != len(runs) * len(RESULT.table))
    return Tally(len(runs), partial, len(keys) - len(set(keys)), len(set(saved) - set(keys)))


def _is_whole(history, run):
    try:
        assert_same(history.load(run["run_id"]), RESULT)
    except (AssertionError, KeyError):
        return False
    return run["verdict"] is not None


def crowd(url, *, processes=12, runs=10):
    """All begin at one moment."""
    barrier = PROCESSES.Barrier(processes)
    keys = [[f"{process}-{run}" for run in range(runs)] for process in range(processes)]
    started = [PROCESSES.Process(target=_record_all, args=(barrier, url, own)) for own in keys]
    for process in started:
        process.start()
    for process in started:
        process.join()
    return tally(url, [key for own in keys for key in own])


def _record_all(barrier, url, keys):
    barrier.wait(120)
    for key in keys:
        record(url, key)


class Writer:
    """A process that records numbered runs until it is killed, and reports each as saved or refused."""

    def __init__(self, url, first=0, *, largest_file=None):
        self._reports, theirs = PROCESSES.Pipe(duplex=False)
        self._process = PROCESSES.Process(target=_write, args=(url, first, theirs, largest_file), daemon=True)
        self._process.start()
        theirs.close()
        self.saved, self.refusals = [], []
        self._reports.recv()

    def wait(self, *, saved=0, refusals=0):
        """Until it has reported so many more."""
        saved, refusals = saved + len(self.saved), refusals + len(self.refusals)
        deadline = time.monotonic() + 120
        while len(self.saved) < saved or len(self.refusals) < refusals:
            assert self._reports.poll(deadline - time.monotonic()) and time.monotonic() < deadline
            self._hear()

    def kill(self):
        assert self._process.is_alive()
        self._process.kill()
        self._process.join()
        with suppress(EOFError):
            while True:
                self._hear()
        return self.saved

    def _hear(self):
        report = self._reports.recv()
        (self.refusals if isinstance(report, StoreError) else self.saved).append(report)


def _write(url, first, reports, largest_file):
    if largest_file:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    reports.send("ready")
    for key in map(str, count(first)):
        while True:
            try:
                record(url, key)
            except StoreError as error:
                reports.send(error)
                time.sleep(0.05)
            else:
                reports.send(key)
                break


def kill_recording(url, kills, seed=0):
    """Each new writer begins with the run that the last one did not report, as a retry would."""
    chance, saved = random.Random(seed), []
    for _ in range(kills):
        writer, began = Writer(url, len(saved)), time.monotonic()
        writer.wait(saved=1)
        # By the machine's pace, so that on a busy one too the kills cover the whole of a run.
        time.sleep(chance.uniform(0, 1.5 * (time.monotonic() - began)))
        saved += writer.kill()
    return tally(url, saved)


def kill_migrating(new_url, kills, seed=0):
    """Kill writers on new databases, at moments spread over the time that a first run takes."""
    writer, began = Writer(new_url()), time.monotonic()
    writer.wait(saved=1)
    span, chance = time.monotonic() - began, random.Random(seed)
    writer.kill()
    for _ in range(kills):
        writer = Writer(url := new_url())
        time.sleep(chance.uniform(0, span))
        saved = writer.kill()
        record(url, "after")
        yield tally(url, [*saved, "after"])


def interrupt(url, break_it, mend_it):
    """A writer meets a fault, is refused, and goes on once it is mended. Gives the tally and a refusal."""
    writer = Writer(url)
    try:
        writer.wait(saved=3)
        break_it()
        try:
            writer.wait(refusals=2)
        finally:
            mend_it()
        writer.wait(saved=3)
    finally:
        saved = writer.kill()
    return tally(url, saved), writer.refusals[0]


def outgrow(url, largest_file=200_000):
    """A limit on a file's size stands in for a full disk, which takes privileges to make."""
    writer = Writer(url, largest_file=largest_file)
    writer.wait(refusals=2)
    saved = writer.kill()
    record(url, retried := str(len(saved)))
    return tally(url, [*saved, retried]), writer.refusals[0]
