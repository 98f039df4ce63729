"""What each page shows, gathered once for the report, the dashboard and its JSON."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from sensiflow.drawing import words
from sensiflow.drawing.curve_figures import CurvePanel, panels
from sensiflow.drawing.figures import LEADERS, Figure, paired_bars
from sensiflow.drift.check import Check
from sensiflow.drift.compare import compare
from sensiflow.errors import InputError, closest
from sensiflow.monitoring.alerts import Alert
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.status import Status, status
from sensiflow.report import headlines, labelled, score_figures, shifts
from sensiflow.report.labelled import Labelled
from sensiflow.report.score_figures import ScoreTrend
from sensiflow.report.shifts import Shift
from sensiflow.report.timeline import Timeline
from sensiflow.result import Result
from sensiflow.store.episodes import Episode
from sensiflow.store.history import History
from sensiflow.store.runs import Run

ALERTS = 20
_RUNS_AHEAD = 25


@dataclass(frozen=True, eq=False)
class Shares:
    """Two runs' shares, side by side."""

    check: Check
    table: pd.DataFrame
    """The features that the verdict names, then the rest by how far they moved."""
    bars: Figure
    before: Result
    after: Result

    @classmethod
    def of(cls, check: Check, before: Result, after: Result, titles: tuple[str, str]) -> "Shares | None":
        if check.table is None:
            return None
        table = check.table.astype(dict.fromkeys(["before", "after"], float))
        stages = [result.table["stage"].reindex(table.index) for result in (before, after)]
        # The check's own figures: a rolling baseline is not the stored run.
        was = pd.DataFrame({"share": table["before"], "stage": stages[0]})
        largest = table[["before", "after"]].max(axis=1).nlargest(LEADERS).index
        named = table.index[table.index.isin(headlines.named(check))]
        names = _distinct(named[: LEADERS // 2], largest)[:LEADERS]
        bars = paired_bars({titles[0]: was, titles[1]: after.table}, "share", names, check.features)
        return cls(check, table.assign(screened=(stages[0] == 1) | (stages[1] == 1)), bars, before, after)


@dataclass(frozen=True, eq=False)
class MonitorView:
    status: Status
    timeline: Timeline
    trends: dict[str, Figure]
    alerts: list[Alert]
    """Newest first."""
    shift: Shift | None
    """The latest."""
    labelled: Labelled | None

    @classmethod
    def read(
        cls, history: History, name: str, until: int | None = None, ahead: int = 0, first: Iterable[str] = ()
    ) -> "MonitorView":
        state, timeline = status(history, name), Timeline.read(history, name, until, ahead)
        causes = [
            feature for each in timeline.in_view(timeline.episodes.all)[::-1] for feature in each.features[:2]
        ]
        shift = shifts.latest(history, state)
        shifted = shift.check.shifted[:2] if shift else ()
        named = _distinct(first, state.drifted_features, shifted, causes)[: LEADERS // 2]
        watched = _distinct(named, history.leaders(name))[:LEADERS]
        alerts = Monitor(history, name).alerts(last=ALERTS)[::-1]
        return cls(state, timeline, timeline.trends(watched), alerts, shift, labelled.latest(history, state))

    @cached_property
    def score(self) -> ScoreTrend | None:
        return score_figures.over_time(self.timeline)

    @property
    def decay(self) -> str | None:
        return self.labelled.decay if self.labelled else None

    @property
    def score_is_news(self) -> bool:
        """Whether the score's chart belongs with the monitor's state."""
        return bool(self.status.degraded_since or self.decay) and not self.timeline.newer


@dataclass(frozen=True, eq=False)
class RunView:
    result: Result | None
    run: Run | None = None
    check: Check | None = None
    shares: Shares | None = None
    monitor: MonitorView | None = None

    @classmethod
    def read(cls, history: History, run_id: int) -> "RunView":
        run = history.run(run_id)
        result = history.load(run_id) if run.status == "measured" else None
        check = Monitor(history, run.monitor).check(run_id)
        shares = None
        if result and check and check.baseline_run_id:
            shares = Shares.of(check, history.load(check.baseline_run_id), result, _bar_titles(check))
        named = headlines.named(check) if check else ()
        monitor = MonitorView.read(history, run.monitor, run_id, _RUNS_AHEAD, named)
        return cls(result, run, check, shares, monitor)

    @property
    def calibration(self) -> Figure | None:
        comparison = self.check.comparison if self.check else None
        return score_figures.calibration(comparison) if comparison else None

    @property
    def state_comes_first(self) -> bool:
        """Whether the latest audit still waits for its labels, and so would hide what the labels have shown."""
        if self.monitor is None or self.run is None or self.run != self.monitor.status.in_service:
            return False
        worse = self.monitor.status.degraded_since or self.monitor.decay
        return bool(worse) and self.run.score is None and self.run.verdict != "drifted"

    @property
    def state_is_news(self) -> bool:
        """Whether the monitor is in trouble that the run's own verdict does not tell."""
        if self.monitor is None:
            return False
        status = self.monitor.status
        if self.run is None or status.undelivered_alerts or status.candidate not in (None, self.run):
            return True
        if status.state in ("drifted", "degraded") and self.run != status.in_service:
            return True
        scored = self.monitor.labelled
        if scored and scored.run != self.run and (status.degraded_since or scored.decay):
            return True
        return words.TONES.get(status.state) in ("bad", "warn") and status.state != headlines.outcome(
            self.run
        )


@dataclass(frozen=True, eq=False)
class FeatureView:
    name: str
    status: Status
    timeline: Timeline
    trends: dict[str, Figure]
    """By figure: share, sensitivity and, with labels, importance."""
    episodes: list[Episode]
    """Its own, newest first from the page's end."""
    named_in: list[Run]
    """The runs on this page that found it at fault or shifted, newest first."""
    last_named: Run | None
    """The last audit of its latest episode."""
    latest: Run | None
    """The page's last measurement of the model in service."""
    check: Check | None
    results: dict[str, Result]
    """By their titles: the run that showed it broken and the latest, each after its own baseline."""

    @classmethod
    def read(cls, history: History, monitor: str, name: str, until: int | None = None) -> "FeatureView":
        state, timeline = status(history, monitor), Timeline.read(history, monitor, until)
        episodes = timeline.so_far(timeline.episodes.of(name))
        last_named = history.run(episodes[0].last_run_id) if episodes else None
        latest = timeline.lines[-1][-1] if timeline.lines else None
        roles: dict[int, str] = {}
        for run, role in ((last_named, "drifted"), (latest, "latest")):
            if run and run.baseline_run_id and run.verdict != "incomparable":
                present = run.baseline_run_id in (state.baseline_run_id, state.held_to_run_id)
                roles.setdefault(run.baseline_run_id, "baseline" if present else "earlier baseline")
            if run:
                roles.setdefault(run.run_id, role)
        results = {f"Run {run_id} ({role})": history.load(run_id) for run_id, role in roles.items()}
        columns = ("share", "sensitivity", "importance")
        trends = {column: each for column in columns for each in timeline.trends([name], column).values()}
        if not trends and history.feature(monitor, name).empty:
            known = [feature for result in results.values() for feature in result.table.index]
            raise InputError(f"No run of '{monitor}' measured a feature '{name}'.{closest(name, known)}")
        named_in = [
            run
            for run in reversed(timeline.runs)
            if name in (run.drifted_features or timeline.shifted.get(run.run_id, ()))
        ]
        check = Monitor(history, monitor).check(latest.run_id) if latest else None
        return cls(name, state, timeline, trends, episodes, named_in, last_named, latest, check, results)

    @property
    def share(self) -> str | None:
        """In the latest run, in words."""
        if self.latest is None or "share" not in self.trends:
            return None
        at = self.timeline.positions[self.latest.run_id]
        return next((row["label"] for row in self.trends["share"].rows if row.get("at") == at), None)

    def share_in(self, column: str) -> float | None:
        """From the table of the latest run's check, such as `before` for what it was held to."""
        table = self.check.table if self.check else None
        return None if table is None or column not in table else table[column].get(self.name)

    @property
    def curves(self) -> dict[str, CurvePanel]:
        having = {title: result for title, result in self.results.items() if self.name in result.curves}
        if not having:
            return {}
        drawn = panels([result.curves[self.name] for result in having.values()], [*having.values()][-1].task)
        return dict(zip(having, drawn, strict=True))


@dataclass(frozen=True, eq=False)
class PairView:
    before: Run
    after: Run
    check: Check
    shares: Shares | None
    """None where the runs cannot be compared; the check says why."""

    @classmethod
    def read(cls, history: History, before: int, after: int) -> "PairView":
        one, other = history.load(before), history.load(after)
        runs = history.run(before), history.run(after)
        try:
            drift = compare(one, other, dated=runs[1].window_start is not None)
            check: Check = replace(drift, baseline_run_id=before)
        except InputError as refusal:
            check = Check("incomparable", (str(refusal),))
        titles = (f"run {before}", f"run {after} again" if before == after else f"run {after}")
        return cls(*runs, check, Shares.of(check, one, other, titles))


def _bar_titles(check: Check) -> tuple[str, str]:
    if check.comparison:
        return "in service", "candidate"
    return "rolling baseline" if check.pooled_run_ids else headlines.compared_with(check), "this run"


def _distinct(*names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for some in names for name in some))
