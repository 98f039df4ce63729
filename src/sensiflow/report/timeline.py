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
from sensiflow.errors import InputError
from sensiflow.monitoring import trend
from sensiflow.report import headlines, overruled, shifts
from sensiflow.report.rendering import link
from sensiflow.store import episodes, schema
from sensiflow.store.episodes import Episode, Episodes
from sensiflow.store.history import History
from sensiflow.store.monitors import get_monitor
from sensiflow.store.order import PLACE, current, judged, newest_first, oldest_first, place
from sensiflow.store.runs import Run, all_runs, first_run, select_runs

PAGE_RUNS = 500
DOTTED_RUNS = 40
_LISTED_EPISODES = 250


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
    episodes: Episodes
    """Of the whole history."""
    baseline_id: int | None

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
                after = select(table.c.id).where(own, place(connection, until.run_id) < PLACE)
                later = list(connection.scalars(oldest_first(after).limit(ahead + PAGE_RUNS)))[ahead:]
            if later:
                query = query.where(place(connection, later[0]) > PLACE)
            runs = all_runs(connection, newest_first(query).limit(PAGE_RUNS + 1))
            first, last = connection.execute(
                select(func.min(table.c.time), func.max(table.c.time)).where(own)
            ).one()
            drifts = episodes.read(connection, found.id)
        older = runs.pop().run_id if len(runs) > PAGE_RUNS else None
        newer = later[-1] if later else None
        return cls(history, monitor, runs[::-1], older, newer, (first, last), drifts, found.baseline_run_id)

    @cached_property
    def positions(self) -> dict[int, int]:
        return {run.run_id: at for at, run in enumerate(self.runs)}

    @cached_property
    def lines(self) -> list[list[Run]]:
        return trend.lines(self.runs, self.baseline_id)

    @cached_property
    def shifted(self) -> dict[int, tuple[str, ...]]:
        return shifts.features(self.history, self.runs)

    @cached_property
    def overruled(self) -> set[int]:
        return overruled.among(self.history, self.runs)

    def overruled_among(self, *listed: Run | None) -> set[int]:
        """For runs that may lie on another page."""
        return overruled.among(self.history, listed)

    def outcome(self, run: Run) -> str:
        return headlines.outcome(run, self.overruled)

    def gate_mark(self, run: Run) -> str:
        """A model that was accepted by hand is marked as the gate judged it."""
        return "accepted" if self.outcome(run) == "accepted" else "stopped"

    def in_view(self, listed: Sequence[Episode]) -> list[Episode]:
        return [each for each in listed if not self.positions.keys().isdisjoint(each.run_ids)]

    def so_far(self, listed: Sequence[Episode]) -> list[Episode]:
        """Newest first, from the page's end."""
        if self.newer:
            end = max(run.time for run in self.runs)
            listed = [each for each in listed if each.started <= end]
        return list(reversed(listed))[:_LISTED_EPISODES]

    @property
    def until(self) -> int | None:
        """What a link gives to come to this page; None for the latest."""
        return self.runs[-1].run_id if self.newer and self.runs else None

    def episode_of(self, run: Run) -> Episode | None:
        return next((each for each in self.episodes.all if run.run_id in each.run_ids), None)

    def before(self, episode: Episode) -> Run | None:
        """The last audit before an episode, on whichever page it lies."""
        with self.history.database.reading() as connection:
            own = judged(get_monitor(connection, self.monitor).id)
            earlier = select_runs(own, place(connection, episode.first_run_id) > PLACE)
            return first_run(connection, newest_first(earlier))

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
                "outcome": self.outcome(run),
                "href": link("run", id=run.run_id) if linked else None,
            }
            for at, run in enumerate(self.runs)
        ]
        return {"runs": runs, "episodes": self.bands(self.episodes.all), "versions": self._versions()}

    def whole(self, linked: bool) -> Figure:
        rows = [
            _stretch("all", *self.extent),
            _stretch("shown", min(run.time for run in self.runs), max(run.time for run in self.runs)),
            *(
                _stretch("episode", each.started, each.ended or self.extent[1])
                | {
                    "name": words.visible(f"{words.moment(each.started)}: {_headline(each)}"),
                    "href": link("run", id=each.first_run_id) if linked else None,
                }
                for each in self.episodes.all
            ),
        ]
        return Figure("whole", "Every episode of the monitor", rows)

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
        """Of those features that have a figure on this page: a row a point, then one for each of its episodes."""
        drawn = {
            name: self._trend(name, by_run, column) for name, by_run in self.figures(features, column).items()
        }
        return {
            name: Figure("trend", f"The {column} of {name} by run", rows + self.bands(self.episodes.of(name)))
            for name, rows in drawn.items()
            if rows
        }

    def _trend(self, name: str, by_run: dict[int, Any], column: str) -> list[Row]:
        shown = words.percent if column == "share" else words.figure
        dotted = len(by_run) <= DOTTED_RUNS
        line_of = {run.run_id: number for number, line in enumerate(self.lines) for run in line}
        rows = []
        for at, run in enumerate(self.runs):
            value, low, high, stage = by_run.get(run.run_id, [None] * 4)
            line = line_of.get(run.run_id)
            if not words.known(value) or (line is None and run.verdict not in ("accepted", "stopped")):
                continue
            row: Row = {"at": at, "line": line, "value": plain(value), "low": plain(low), "high": plain(high)}
            row["label"] = f"{shown(value)} {words.SCREENED}" if stage == 1 else shown(value)
            own_baseline = run.verdict in ("baseline", "accepted", "incomparable")
            base = by_run.get(run.run_id if own_baseline else run.baseline_run_id or 0)
            row["base"] = base and plain(base[0])
            if line is None:
                row["mark"] = self.gate_mark(run)
            elif run.verdict in ("drifted", "degraded") and name in (run.drifted_features or ()):
                row["mark"] = run.verdict
            elif name in self.shifted.get(run.run_id, ()):
                row["mark"] = "shifted"
            elif stage == 1 or dotted:
                row["mark"] = "screened" if stage == 1 else "plain"
            rows.append(row)
        return rows

    def bands(self, listed: Sequence[Episode]) -> list[Row]:
        inside = (
            [self.positions[run_id] for run_id in each.run_ids if run_id in self.positions]
            for each in self.in_view(listed)
        )
        return [{"from": ats[0] - 0.5, "to": ats[-1] + 0.5} for ats in inside]

    def _versions(self) -> list[Row]:
        """Stretches of one model in service."""
        served = [(self.positions[run.run_id], run) for line in self.lines for run in line]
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


def _headline(episode: Episode) -> str:
    return headlines.state_headline(headlines.EPISODE_STATES[episode.kind], tuple(episode.features))


def _version(run: Run, number: int) -> str:
    if run.version is None:
        return "new model" if number else ""
    return f"v{run.version}" if run.version[:1].isdigit() else run.version


def _stretch(part: str, start: datetime, end: datetime) -> Row:
    return {"part": part, "from": round(start.timestamp() * 1000), "to": round(end.timestamp() * 1000)}
