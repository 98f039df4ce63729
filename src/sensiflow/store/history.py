"""The history's public face."""

import os
from collections.abc import Sequence
from typing import Any

import pandas as pd
from sqlalchemy import Column, ColumnElement, Connection, Select, Text, select

from sensiflow.errors import InputError
from sensiflow.periods import Window
from sensiflow.result import Result
from sensiflow.store import actions, episodes, schema
from sensiflow.store.actions import Action
from sensiflow.store.database import Database
from sensiflow.store.frames import frame, frame_of
from sensiflow.store.location import database_url
from sensiflow.store.monitors import get_monitor, lock_monitor, require_active, update_monitor
from sensiflow.store.order import current, newest_first
from sensiflow.store.results import read_results
from sensiflow.store.runs import (
    LAST_ID,
    Origin,
    Run,
    add_result,
    can_be_baseline,
    first_run,
    get_run,
    keyed_run,
    latest_in_service,
    select_runs,
)
from sensiflow.store.schema import FIGURES, features, monitors, runs
from sensiflow.store.segments import segments_over_time
from sensiflow.store.upgrade import prepare

_MEASURED = runs.c.status == "measured"


class History:
    """The runs of all monitors, in the database at `url`: by default SENSIFLOW_DB, or a file in the home.

    A read-only history creates and migrates nothing. Tables of runs come oldest first; `last` keeps
    the newest so many, after leaving out the newest `skip`.
    """

    def __init__(self, url: str | os.PathLike[str] | None = None, *, read_only: bool = False) -> None:
        self.database = Database(database_url(url), read_only=read_only)
        prepare(self.database)

    def __repr__(self) -> str:
        return f"History({self.database.name!r})"

    def record(
        self,
        monitor: str,
        result: Result,
        *,
        version: str | None = None,
        key: str | None = None,
        window: Window | None = None,
        model_source: str | None = None,
        data_source: str | None = None,
    ) -> int:
        """Keep a result as a new run, unchecked, and give its id. A key that is known gives its run's id."""
        origin = Origin(
            key=key, window=window, version=version, model_source=model_source, data_source=data_source
        )
        with self.database.writing() as connection:
            locked = lock_monitor(connection, monitor)
            require_active(locked)
            if known := keyed_run(connection, locked.id, origin.key, "measured"):
                return known.run_id
            run_id = add_result(connection, locked.id, origin, result)
            if locked.baseline_run_id is None and can_be_baseline(result):
                update_monitor(connection, locked.id, baseline_run_id=run_id)
            return run_id

    def load(self, run_id: int) -> Result:
        """The result of a run, whole."""
        with self.database.reading() as connection:
            run = get_run(connection, run_id)
            # Older verdicts may still name a withdrawn run as their baseline.
            if run.status != "measured" and not (run.status == "withdrawn" and run.data_fingerprint):
                raise InputError(
                    f"Run {run_id} has no result, as its status is '{run.status}'. {run.message}"
                )
            return read_results(connection, [run.run_id])[run.run_id]

    def run(self, run_id: int) -> Run:
        with self.database.reading() as connection:
            return get_run(connection, run_id)

    def latest(self, monitor: str) -> Run | None:
        """The monitor's newest run that has a result."""
        with self.database.reading() as connection:
            return first_run(connection, newest_first(select_runs(_runs_of(connection, monitor), _MEASURED)))

    def monitors(self) -> list[str]:
        with self.database.reading() as connection:
            return sorted(connection.scalars(select(monitors.c.name)))

    def runs(self, monitor: str, *, last: int | None = None, skip: int = 0) -> pd.DataFrame:
        """A row a run, with the fields of `Run`. Failed runs and empty windows are among them."""
        with self.database.reading() as connection:
            query = _page(select_runs(_runs_of(connection, monitor)), last, skip)
            return frame(connection, query).iloc[::-1].reset_index(drop=True)

    def table(
        self, monitor: str, *, last: int | None = None, skip: int = 0, fold: str = "test"
    ) -> pd.DataFrame:
        """A row per run and feature. The fold `train` gives the training set's figures."""
        if fold not in ("test", "train"):
            raise InputError(f"fold is {fold!r}, but the choices are 'test' and 'train'.")
        return self._figures(monitor, FIGURES, last, skip, fold=fold)

    def shares(
        self, monitor: str, names: Sequence[str] | None = None, *, top: int = 10, last: int | None = 500
    ) -> pd.DataFrame:
        """Shares over time with their intervals, a row per run and feature: by default, of the leaders."""
        chosen = self.leaders(monitor, top=top) if names is None else names
        return self._figures(monitor, ["share", "share_low", "share_high", "stage"], last, names=chosen)

    def feature(self, monitor: str, name: str, *, last: int | None = None) -> pd.DataFrame:
        """One feature's figures over time. It is empty for a feature that no run measured."""
        return self._figures(monitor, FIGURES, last, names=[name])

    def segments(self, monitor: str, *, last: int | None = None) -> pd.DataFrame:
        """A row per run, segment and feature, of the runs that were measured with `segments`."""
        return segments_over_time(self.database, self.runs(monitor, last=last))

    def leaders(self, monitor: str, *, top: int = 10) -> list[str]:
        """The features to watch: those that drifted last, then the best of the baseline and the latest run."""
        with self.database.reading() as connection:
            found = get_monitor(connection, monitor)
            measured = newest_first(select_runs(current(found.id), _MEASURED))
            latest = latest_in_service(connection, found.id)
            drifted = first_run(connection, measured.where(runs.c.verdict == "drifted"))
            best = connection.scalars(
                select(features.c.feature)
                .where(features.c.run_id.in_([latest and latest.run_id, found.baseline_run_id]))
                .where(features.c.fold == "test", features.c.share.is_not(None))
                .order_by(features.c.share.desc(), features.c.feature)
            ).all()
        named = (drifted and drifted.drifted_features) or []
        return list(dict.fromkeys([*named[: (top + 1) // 2], *best]))[:top]

    def episodes(self, monitor: str, feature: str | None = None) -> pd.DataFrame:
        """A row for each unbroken stretch of drifted or degraded runs, or of one feature's drift."""
        with self.database.reading() as connection:
            found = episodes.read(connection, get_monitor(connection, monitor).id)
        listed = found.all if feature is None else found.of(feature)
        return frame_of(
            listed, [*(schema.episodes.c[name] for name in episodes.STORED), Column("kind", Text)]
        )

    def actions(self, monitor: str, *, last: int | None = None) -> list[Action]:
        """What people have done to the monitor, oldest first."""
        with self.database.reading() as connection:
            return actions.read(connection, get_monitor(connection, monitor).id, last=last)

    def _figures(
        self,
        monitor: str,
        columns: Sequence[str],
        last: int | None,
        skip: int = 0,
        *,
        fold: str = "test",
        names: Sequence[str] | None = None,
    ) -> pd.DataFrame:
        with self.database.reading() as connection:
            about = select(runs.c.id.label("run_id"), runs.c.time, runs.c.version, runs.c.verdict)
            chosen = _page(about.where(_runs_of(connection, monitor), _MEASURED), last, skip)
            # Joined in pandas, so that a run's time is parsed once and not once a feature.
            query = select(
                features.c.run_id, features.c.feature, *(features.c[name] for name in columns)
            ).where(features.c.run_id.in_(chosen.with_only_columns(runs.c.id)), features.c.fold == fold)
            if names is not None:
                query = query.where(features.c.feature.in_([str(name) for name in names]))
            listed = frame(connection, chosen).iloc[::-1]
            figures = frame(connection, query).sort_values("share", ascending=False, kind="stable")
        return listed.merge(figures, on="run_id")


def _runs_of(connection: Connection, monitor: str) -> ColumnElement[bool]:
    return current(get_monitor(connection, monitor).id)


def _page(query: Select[Any], last: int | None, skip: int) -> Select[Any]:
    for name, count in {"last": last or 0, "skip": skip}.items():
        if not 0 <= count <= LAST_ID:
            raise InputError(f"{name} counts runs, from 0 to {LAST_ID:,}, but it is {count}.")
    return newest_first(query).limit(last).offset(skip)
