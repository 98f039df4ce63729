"""A stretch of a monitor's runs, as the charts over time draw it. A long history is paged, never thinned."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import groupby
from typing import Any

import pandas as pd
from sqlalchemy import func, select

from sensiflow.drawing import words
from sensiflow.drawing.figures import Figure, Row, plain
from sensiflow.errors import InputError, listed
from sensiflow.monitoring.episodes import PLACE, place
from sensiflow.report import headlines
from sensiflow.report.rendering import link
from sensiflow.store import schema
from sensiflow.store.history import History
from sensiflow.store.runs import Run, all_runs, current, get_monitor, newest_first, select_runs

PAGE_RUNS = 500
_DOTTED_RUNS = 40
_LISTED_EPISODES = 250


@dataclass(frozen=True)
class Episode:
    first_run_id: int
    last_run_id: int
    started: datetime
    ended: datetime | None
    runs: int
    features: list[str]


@dataclass(frozen=True, eq=False)
class Timeline:
    history: History
    monitor: str
    runs: list[Run]
    """Oldest first."""
    older: int | None
    """The last run of the page before, as `newer` is of the page after."""
    newer: int | None
    extent: tuple[datetime, datetime]
    """Of the whole history."""
    episodes: list[Episode]
    """Of the whole history, oldest first."""

    @classmethod
    def read(cls, history: History, monitor: str, last_id: int | None = None, ahead: int = 0) -> "Timeline":
        """The page that ends with the newest run, or `ahead` runs after the one that is named."""
        until = None if last_id is None else history.run(last_id)
        while until and until.replaced_by:
            until = history.run(until.replaced_by)
        if until and until.monitor != monitor:
            raise InputError(f"Run {until.run_id} belongs to '{until.monitor}', not to '{monitor}'.")
        table, later = schema.runs, []
        with history.database.reading() as connection:
            found = get_monitor(connection, monitor)
            own = current(found.id)
            query = select_runs(own)
            if until:
                after = select(table.c.time, table.c.id).where(own, place(until.time, until.run_id) < PLACE)
                later = list(
                    connection.execute(after.order_by(table.c.time, table.c.id).limit(ahead + PAGE_RUNS))
                )[ahead:]
            if later:
                query = query.where(place(*later[0]) > PLACE)
            runs = all_runs(connection, newest_first(query).limit(PAGE_RUNS + 1))
            first, last = connection.execute(
                select(func.min(table.c.time), func.max(table.c.time)).where(own)
            ).one()
            columns = (schema.episodes.c[name] for name in Episode.__dataclass_fields__)
            told = select(*columns).where(schema.episodes.c.monitor_id == found.id)
            episodes = [Episode(*row) for row in connection.execute(told.order_by("started", "first_run_id"))]
        older = runs.pop().run_id if len(runs) > PAGE_RUNS else None
        return cls(
            history, monitor, runs[::-1], older, later[-1].id if later else None, (first, last), episodes
        )

    @cached_property
    def episodes_in_view(self) -> list[Episode]:
        return [
            each
            for each in self.episodes
            if each.started <= self.runs[-1].time and (each.ended is None or each.ended >= self.runs[0].time)
        ]

    @property
    def episodes_so_far(self) -> list[Episode]:
        """Newest first, from the page's end."""
        return [each for each in reversed(self.episodes) if each.started <= self.runs[-1].time][
            :_LISTED_EPISODES
        ]

    @property
    def until(self) -> int | None:
        """What a link gives to come to this page; None for the latest."""
        return self.runs[-1].run_id if self.newer and self.runs else None

    def episode_of(self, run: Run) -> Episode | None:
        return next((each for each in reversed(self.episodes) if _holds(each, run)), None)

    def datasets(self, linked: bool) -> dict[str, list[Row]]:
        """What all charts over time on a page share."""
        tick = self._tick_format()
        runs = [
            {
                "at": at,
                "run": run.run_id,
                "when": words.moment(run.time),
                "tick": f"{run.time:{tick}}" if tick else f"run {run.run_id}",
                "version": words.visible(run.version or words.MISSING),
                "outcome": headlines.outcome(run),
                "href": link("run", id=run.run_id) if linked else None,
            }
            for at, run in enumerate(self.runs)
        ]
        drifted = [(at, run) for at, run in enumerate(self.runs) if run.verdict == "drifted"]
        inside = ([at for at, run in drifted if _holds(each, run)] for each in self.episodes_in_view)
        episodes = [{"from": ats[0] - 0.5, "to": ats[-1] + 0.5} for ats in inside if ats]
        return {"runs": runs, "episodes": episodes, "versions": self._versions()}

    def whole(self, linked: bool) -> Figure:
        rows = [
            _stretch("all", *self.extent),
            _stretch("shown", self.runs[0].time, self.runs[-1].time),
            *(
                _stretch("episode", each.started, each.ended or self.extent[1])
                | {
                    "name": words.visible(f"{words.moment(each.started)}: {listed(each.features, 3)}"),
                    "href": link("run", id=each.first_run_id) if linked else None,
                }
                for each in self.episodes
            ),
        ]
        return Figure("whole", "Every drift episode of the monitor", rows)

    def figures(self, features: Sequence[str], column: str = "share") -> dict[str, dict[int, Any]]:
        """By feature and run, the baselines among them: the value, its interval and its stage."""
        table = schema.features
        wanted = {run.run_id for run in self.runs} | {run.baseline_run_id for run in self.runs}
        query = select(
            table.c.feature,
            table.c.run_id,
            *(table.c[column + end] for end in ("", "_low", "_high")),
            table.c.stage,
        ).where(table.c.run_id.in_(wanted - {None}), table.c.fold == "test", table.c.feature.in_(features))
        found: dict[str, dict[int, Any]] = {name: {} for name in features}
        with self.history.database.reading() as connection:
            for name, run_id, *figures in connection.execute(query).all():
                found.setdefault(name, {})[run_id] = figures
        return found

    def trends(self, features: Sequence[str], column: str = "share") -> dict[str, Figure]:
        """Of those features that have a figure on this page."""
        drawn = {
            name: self._trend(name, by_run, column) for name, by_run in self.figures(features, column).items()
        }
        return {
            name: Figure("trend", f"The {column} of {name} by run", rows)
            for name, rows in drawn.items()
            if rows
        }

    def _trend(self, name: str, by_run: dict[int, Any], column: str) -> list[Row]:
        shown = words.percent if column == "share" else words.figure
        dotted = len(by_run) <= _DOTTED_RUNS
        rows = []
        for at, run in enumerate(self.runs):
            value, low, high, stage = by_run.get(run.run_id, [None] * 4)
            if not words.known(value):
                continue
            row: Row = {"at": at, "value": plain(value), "low": plain(low), "high": plain(high)}
            row["label"] = shown(value) + f" {words.SCREENED}" * (stage == 1)
            own_baseline = run.verdict in ("baseline", "accepted")
            base = by_run.get(run.run_id if own_baseline else run.baseline_run_id or 0)
            row["base"] = base and plain(base[0])
            if run.verdict == "stopped":
                row["mark"] = "stopped"
            elif run.verdict == "drifted" and name in (run.drifted_features or ()):
                row["mark"] = "drifted"
            elif stage == 1 or dotted:
                row["mark"] = "screened" if stage == 1 else "plain"
            rows.append(row)
        return rows

    def _versions(self) -> list[Row]:
        """Stretches of one model. A candidate that the gate stopped never served."""
        served = [
            (at, run)
            for at, run in enumerate(self.runs)
            if run.status == "measured" and run.verdict != "stopped"
        ]
        starts = [
            next(group)
            for _, group in groupby(served, lambda each: (each[1].version, each[1].model_fingerprint))
        ]
        edges = [-0.5, *(at - 0.5 for at, _ in starts[1:]), len(self.runs) - 0.5]
        return [
            {"from": edges[number], "to": edges[number + 1], "name": words.visible(_version(run, number))}
            for number, (_, run) in enumerate(starts)
        ]

    def _tick_format(self) -> str | None:
        times = pd.Series([run.time for run in self.runs]).sort_values()
        length = times.max() - times.min() if self.runs else timedelta()
        if length < timedelta(minutes=10):
            return None
        return "%Y-%m-%d" if length > timedelta(days=8) or times.dt.date.is_unique else "%b %d %H:%M"


def _holds(episode: Episode, run: Run) -> bool:
    lasts = episode.ended is None or run.time < episode.ended or run.run_id == episode.last_run_id
    return run.verdict == "drifted" and episode.started <= run.time and lasts


def _version(run: Run, number: int) -> str:
    if run.version is None:
        return "new model" if number else ""
    return f"v{run.version}" if run.version[:1].isdigit() else run.version


def _stretch(part: str, start: datetime, end: datetime) -> Row:
    return {"part": part, "from": round(start.timestamp() * 1000), "to": round(end.timestamp() * 1000)}
