"""What each page shows, gathered once for the report, the dashboard and its JSON."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from sensiflow.drawing import words
from sensiflow.drawing.figures import LEADERS, Figure
from sensiflow.drift.check import Check
from sensiflow.drift.compare import compare
from sensiflow.errors import InputError
from sensiflow.monitoring import judging
from sensiflow.monitoring.alerts import Alert
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.status import Status, status
from sensiflow.report import headlines, labelled, score_figures, segment_trends, shifts
from sensiflow.report.labelled import Labelled
from sensiflow.report.score_figures import ScoreTrend
from sensiflow.report.segment_trends import SegmentTrends
from sensiflow.report.shares import Shares
from sensiflow.report.shifts import Shift
from sensiflow.report.standing import Standing
from sensiflow.report.timeline import Timeline
from sensiflow.result import Result
from sensiflow.store.actions import Action
from sensiflow.store.history import History
from sensiflow.store.runs import Run

ALERTS = 20
_ACTIONS = 100
_RUNS_AHEAD = 25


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
        state = status(history, name)
        name = state.monitor  # It may have been asked for by a former one.
        timeline = Timeline.read(history, name, until, ahead)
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
    def standing(self) -> Standing:
        return Standing(self.status, self.labelled)

    @cached_property
    def last(self) -> Run | None:
        """The page's last measurement of the model in service."""
        older_page = self.timeline.newer and self.timeline.lines
        return self.timeline.lines[-1][-1] if older_page else self.status.in_service

    @cached_property
    def last_result(self) -> Result | None:
        return self.timeline.history.load(self.last.run_id) if self.last else None

    @cached_property
    def segments(self) -> SegmentTrends | None:
        return segment_trends.over_time(self.timeline, self.last_result) if self.last_result else None

    @cached_property
    def actions(self) -> list[Action]:
        """Newest first."""
        return self.timeline.history.actions(self.status.monitor, last=_ACTIONS)[::-1]

    @property
    def badges(self) -> dict[str, str]:
        """For the table of features."""
        drifted = () if self.timeline.newer else self.status.drifted_features
        return dict.fromkeys(drifted, "drifted") | dict.fromkeys(self.status.policy.mute, "muted")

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
    def badges(self) -> dict[str, str]:
        """For the table of features."""
        muted = dict.fromkeys(self.monitor.status.policy.mute if self.monitor else (), "muted")
        audited = self.check and self.check.verdict in ("drifted", "degraded", "shifted")
        return muted | headlines.badges(self.check) if self.check and audited else muted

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
        if status.state == "retired" or status.acknowledged:
            return True
        if status.state in ("drifted", "degraded") and self.run != status.in_service:
            return True
        scored = self.monitor.labelled
        if (
            scored
            and scored.run != self.run
            and (status.degraded_since or scored.decay or (scored.weak and self.run.score is None))
        ):
            return True
        return words.TONES.get(status.state) in ("bad", "warn") and status.state != headlines.outcome(
            self.run
        )


@dataclass(frozen=True, eq=False)
class PairView:
    before: Run
    after: Run
    check: Check
    shares: Shares | None
    """None where the runs cannot be compared; the check says why."""
    weak: str | None
    """That the later model is no better than a guess."""

    @classmethod
    def read(cls, history: History, before: int, after: int) -> "PairView":
        one, other = history.load(before), history.load(after)
        runs = history.run(before), history.run(after)
        try:
            drift = compare(one, other, dated=runs[1].window_start is not None)
            check: Check = replace(drift, baseline_run_id=before)
        except InputError as refusal:
            check = Check("incomparable", (str(refusal),))
        for run_id, result in ((before, one), (after, other)):
            if unfit := judging.unfit(result, None):
                check = replace(unfit, reasons=(f"Run {run_id}: {unfit.reasons[0]}",))
        titles = (f"run {before}", f"run {after} again" if before == after else f"run {after}")
        return cls(*runs, check, Shares.of(check, one, other, titles), headlines.weakness(other))


def _bar_titles(check: Check) -> tuple[str, str]:
    if check.comparison:
        return "in service", "candidate"
    return "rolling baseline" if check.pooled_run_ids else headlines.compared_with(check), "this run"


def _distinct(*names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for some in names for name in some))
