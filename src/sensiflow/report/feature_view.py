"""What a feature's page shows."""

from dataclasses import dataclass

from sensiflow.drawing.curve_figures import CurvePanel, panels
from sensiflow.drawing.figures import Figure
from sensiflow.drawing.words import Tone
from sensiflow.drift.check import Check
from sensiflow.errors import InputError, closest
from sensiflow.monitoring.acknowledged import Acknowledgement
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.status import Status, status
from sensiflow.report import pictures
from sensiflow.report.pictures import Picture
from sensiflow.report.timeline import Timeline
from sensiflow.result import Result
from sensiflow.store.episodes import Episode
from sensiflow.store.history import History
from sensiflow.store.runs import Run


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
    """The runs on this page that found it at fault, muted or not, or shifted, newest first."""
    last_named: Run | None
    """The last audit of its latest episode."""
    latest: Run | None
    """The page's last measurement of the model in service."""
    check: Check | None
    results: dict[str, Result]
    """By their titles: the run that showed it broken and the latest, and the runs to compare them with."""
    fault: Check | None
    """Of `last_named`."""
    pictured: dict[str, int]
    """The ids of the runs in the pictures, by their titles there."""
    pictures: list[Picture]
    """Before and during its latest episode; without one, in the baseline and now."""

    @classmethod
    def read(cls, history: History, monitor: str, name: str, until: int | None = None) -> "FeatureView":
        state = status(history, monitor)
        timeline = Timeline.read(history, state.monitor, until)
        episodes = timeline.so_far(timeline.episodes.of(name))
        last_named = history.run(episodes[0].last_run_id) if episodes else None
        latest = timeline.lines[-1][-1] if timeline.lines else None
        before = timeline.before(episodes[0]) if episodes else None
        roles = _roles(state, before, last_named, latest)
        loaded = {run_id: history.load(run_id) for run_id in roles}
        results = {f"Run {run_id} ({role})": loaded[run_id] for run_id, role in sorted(roles.items())}
        columns = ("share", "sensitivity", "importance")
        trends = {column: each for column in columns for each in timeline.trends([name], column).values()}
        if not trends and history.feature(monitor, name).empty:
            known = [feature for result in results.values() for feature in result.table.index]
            raise InputError(f"No run of '{monitor}' measured a feature '{name}'.{closest(name, known)}")
        named_in = [
            run
            for run in reversed(timeline.runs)
            if name in (run.drifted_features or timeline.shifted.get(run.run_id, ()))
            or name in (run.muted_features or ())
        ]
        check, fault = (
            Monitor(history, monitor).check(run.run_id) if run else None for run in (latest, last_named)
        )
        pictured = dict(zip(("before", "during" if episodes else "now"), roles, strict=False))
        sides = {title: loaded[run_id] for title, run_id in pictured.items()}
        drawn = pictures.of(name, sides, fault) if len(sides) == 2 else []
        return cls(
            name,
            state,
            timeline,
            trends,
            episodes,
            named_in,
            last_named,
            latest,
            check,
            results,
            fault,
            pictured,
            drawn,
        )

    @property
    def acknowledged(self) -> list[Acknowledgement]:
        return [each for each in self.status.acknowledged if each.feature == self.name]

    @property
    def verdict(self) -> tuple[str, Tone, str]:
        """On its latest episode: a badge, a tone and a headline."""
        episode = self.episodes[0]
        if episode.accepted:
            return "new normal", "plain", "This feature changed, and the change was accepted"
        if episode.muted:
            return "muted", "plain", "This feature drifted, and was then muted"
        if episode.ended:
            return "ended", "plain", "This feature drifted, and that has ended"
        if self.status.state == "retired":
            return "drifted", "plain", "This feature had drifted when its monitor was retired"
        return "drifted", "warn" if self.acknowledged else "bad", "This feature has drifted"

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


def _roles(state: Status, before: Run | None, broken: Run | None, latest: Run | None) -> dict[int, str]:
    """By their ids, the runs that a feature's page compares. The first two are its picture's."""
    roles: dict[int, str] = {}
    for run, role in ((broken, "drifted"), (latest, "latest")):
        if run is None:
            continue
        if run is broken and before and before.run_id != run.baseline_run_id:
            roles[before.run_id] = "just before"
        elif run.baseline_run_id and run.verdict != "incomparable":
            present = run.baseline_run_id in (state.baseline_run_id, state.held_to_run_id)
            roles.setdefault(run.baseline_run_id, "baseline" if present else "earlier baseline")
        roles.setdefault(run.run_id, role)
    return roles
