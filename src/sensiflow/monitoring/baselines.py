"""What a run is compared with, and how that moves."""

import re
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Row, Select, func, select

from sensiflow.errors import InputError
from sensiflow.monitoring import verdict_alerts
from sensiflow.monitoring.alerts import Outbox
from sensiflow.options.settings import Cutting
from sensiflow.result import Result
from sensiflow.store import actions, episodes
from sensiflow.store.actions import CONFIGURATION, Stamp
from sensiflow.store.monitors import monitor_by_id, update_monitor
from sensiflow.store.order import current, newest_first
from sensiflow.store.results import read_results
from sensiflow.store.runs import LEAST_ROWS, Run, all_runs, can_be_baseline, get_run, select_runs
from sensiflow.store.schema import runs

ROLLING_RUNS = 5
ORDINARY_RUNS = 60
ORDINARY = ("baseline", "ok", "shifted")


@dataclass(frozen=True)
class Baseline:
    run: Run
    """With `model_source` and `model_fingerprint`, to load the baseline model and see that it still is."""
    result: Result
    cuts: dict[str, Cutting] = field(default_factory=dict)
    """Those of the monitor's latest runs, which may have segments where this one has none."""

    @property
    def refined(self) -> tuple[str, ...]:
        """The features that every later run must refine too."""
        table = self.result.table
        return tuple(table.index[table["stage"] == 2])

    @property
    def groups(self) -> dict[str, list[str | int]]:
        """What takes the place of `groups="auto"`, so that later runs have the same features."""
        return {name: list(columns) for name, columns in self.result.groups.items()}


@dataclass(frozen=True)
class Choice:
    """A user's word on the baseline."""

    first: bool = False
    pinned: int | None = None
    rolling_runs: int | None = None

    @classmethod
    def parse(cls, given: str | int) -> "Choice":
        text = str(given).strip().lower()
        if text == "first":
            return cls(first=True)
        if text.isdecimal():
            return cls(pinned=int(text))
        match = re.fullmatch(r"rolling(?::(\d{1,9}))?", text)
        if match and 1 <= (count := int(match[1] or ROLLING_RUNS)) <= ORDINARY_RUNS:
            return cls(rolling_runs=count)
        raise InputError(
            f"The baseline is {given!r}, but it may be 'first', a run's id, 'rolling', "
            f"or 'rolling:N' for the last N ordinary runs, from 1 to {ORDINARY_RUNS}."
        )


def load(connection: Connection, run_id: int) -> Baseline:
    return Baseline(get_run(connection, run_id), read_results(connection, [run_id])[run_id])


def declare(connection: Connection, monitor: Row[Any], given: str | int) -> None:
    """Follow a configuration where it has changed."""
    old, new = _declared(monitor), Choice.parse(given)
    if new != old:
        update_monitor(connection, monitor.id, declared_baseline=str(given), rolling_runs=new.rolling_runs)
        # `first` is also the default, so it lifts the configuration's own pin and leaves later moves alone.
        if new.pinned is not None or (new.first and old.pinned == monitor.baseline_run_id):
            _move_as_chosen(connection, monitor, new)
        _log(connection, monitor, Stamp(CONFIGURATION))


def choose(connection: Connection, monitor: Row[Any], choice: Choice) -> None:
    """Follow a command. Where the configuration asks for a rolling baseline, it rolls on from the run."""
    rolling_runs = choice.rolling_runs or _declared(monitor).rolling_runs
    update_monitor(connection, monitor.id, rolling_runs=rolling_runs)
    _move_as_chosen(connection, monitor, choice)
    _log(connection, monitor, Stamp())


def _log(connection: Connection, before: Row[Any], stamp: Stamp) -> None:
    after, deeds = monitor_by_id(connection, before.id), []
    moved_to = after.baseline_run_id if after.baseline_run_id != before.baseline_run_id else None
    if moved_to:
        deeds.append(f"Made run {moved_to} the baseline.")
    if (count := after.rolling_runs) != before.rolling_runs:
        deeds.append(
            f"Set the baseline to roll over {count} runs." if count else "Stopped the baseline rolling."
        )
    if deeds:
        actions.add(connection, before.id, stamp, "baseline", " ".join(deeds), moved_to)


def _declared(monitor: Row[Any]) -> Choice:
    return Choice.parse(monitor.declared_baseline or "first")


def _move_as_chosen(connection: Connection, monitor: Row[Any], choice: Choice) -> None:
    run_id = connection.scalar(_first(monitor.id)) if choice.first else choice.pinned
    if run_id is not None:
        pin(connection, monitor, run_id)


def pin(connection: Connection, monitor: Row[Any], run_id: int) -> None:
    """To pin an audit from within an open episode is to accept its change. Else the next audit must end it."""
    run = get_run(connection, run_id)
    _refuse_unfit(connection, monitor, run)
    if monitor.baseline_run_id != run.run_id:
        update_monitor(connection, monitor.id, baseline_run_id=run.run_id)
        if run.kind != "gate":
            verdict_alerts.pinned(
                Outbox(connection, monitor.id, run),
                episodes.accept(connection, monitor.id, run.run_id),
            )


def ordinary_audits(connection: Connection, monitor_id: int) -> list[Run]:
    """The latest that were checked and had no fault, oldest first."""
    query = select_runs(current(monitor_id), runs.c.verdict.in_(ORDINARY))
    return all_runs(connection, newest_first(query).limit(ORDINARY_RUNS))[::-1]


def _first(monitor_id: int) -> Select[Any]:
    fit = (
        runs.c.status == "measured",
        runs.c.rows >= LEAST_ROWS,
        func.coalesce(runs.c.verdict, "").not_in(["stopped", "incomparable"]),
    )
    return select(runs.c.id).where(current(monitor_id), *fit).order_by(runs.c.time, runs.c.id).limit(1)


def _refuse_unfit(connection: Connection, monitor: Row[Any], run: Run) -> None:
    if run.monitor != monitor.name:
        why = f"it belongs to '{run.monitor}'"
    elif run.status != "measured":
        why = f"it has no result, as its status is '{run.status}'"
    elif run.replaced_by and run.run_id != monitor.baseline_run_id:
        why = f"run {run.replaced_by} has measured its window again, so choose that one"
    elif run.verdict == "stopped":
        why = "the gate stopped it. To take that model all the same, run the gate with --accept"
    elif not can_be_baseline(load(connection, run.run_id).result):
        why = f"a baseline needs shares from at least {LEAST_ROWS} rows"
    else:
        return
    raise InputError(f"Run {run.run_id} cannot be the baseline of '{monitor.name}': {why}.")
