"""Sensiflow's monitor with default settings, on a history that can be forked."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sensiflow
from sensiflow.runs.outcomes import Audited

from .histories import History, Window
from .trials import Trial


@dataclass(frozen=True)
class Monitor:
    model: Any
    database: Path
    labelled: bool

    def audit(self, window: Window) -> Audited:
        start, end, db = window.start.isoformat(), window.end.isoformat(), str(self.database)
        y = window.y if self.labelled else None
        return sensiflow.audit(
            self.model, window.X, y, name="benchmark", db=db, start=start, end=end, workers=1
        )

    @contextmanager
    def fork(self) -> Iterator["Monitor"]:
        """A monitor with a copy of the runs so far."""
        with new_monitor(self.model, labelled=self.labelled) as copy:
            # A copy of the file would lack what is still in SQLite's write-ahead log.
            with (
                closing(sqlite3.connect(self.database)) as old,
                closing(sqlite3.connect(copy.database)) as new,
            ):
                old.backup(new)
            yield copy


@dataclass(frozen=True)
class Replay:
    untouched: list[Audited]
    faulty: list[Audited]
    """One for each trial."""


@contextmanager
def new_monitor(model: Any, *, labelled: bool = False) -> Iterator[Monitor]:
    with tempfile.TemporaryDirectory() as folder:
        yield Monitor(model, Path(folder, "history.db"), labelled)


def replay(history: History, trials: list[Trial]) -> Replay:
    """Audit the windows in order. Each fault meets a copy of the untouched runs before its window."""
    untouched, faulty = [], {}
    with new_monitor(history.model) as monitor:
        for at, window in enumerate(history.windows):
            for trial in (trial for trial in trials if trial.at == at):
                with monitor.fork() as copy:
                    faulty[trial] = copy.audit(trial.window)
            untouched.append(monitor.audit(window))
    return Replay(untouched, [faulty[trial] for trial in trials])


def alerts(done: Audited) -> bool:
    return any(alert.kind != "ended" for alert in done.alerts)


def alerts_on_performance(done: Audited) -> bool:
    return any(alert.topic == "performance" and alert.kind != "ended" for alert in done.alerts)


def degraded(done: Audited) -> bool:
    """A window that drifted too keeps that verdict."""
    return done.run.verdict == "degraded" or (drifted(done) and done.drift.degradation is not None)


def drifted(done: Audited) -> bool:
    return done.run.verdict == "drifted"


def at_fault(done: Audited) -> set[str]:
    return set(done.drift.features) if done.drift and drifted(done) else set()


def catches(done: Audited, column: str) -> bool:
    return alerts(done) and column in at_fault(done)
