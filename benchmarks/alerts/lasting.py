"""Faults that last: one that is mended and comes back, and one that gets worse."""

from dataclasses import dataclass, replace

from sensiflow.runs.outcomes import Audited

from .faults import Site, spoil
from .histories import History
from .monitor import Monitor, at_fault, catches, new_monitor
from .trials import CLEAN_START, counts, leading_sites

KINDS = ("missing in 20%", "default in 50%", "stuck", "x 100", "x 2.2", "wrong join")
BROKEN, MENDED = 12, 4
WORSENING = ["missing in 20%"] * 3 + ["stuck"] * 3


@dataclass(frozen=True)
class LastingScore:
    kind: str
    drifted_throughout: bool
    one_start: bool
    """While the fault lasts, one alert names the feature, in the first window."""
    one_end: bool
    """Until the fault comes back, one "ended" names the feature, in the first mended window."""
    caught_again: bool


@dataclass(frozen=True)
class Outage:
    """The feature that breaks, and a monitor that has seen the windows before `start`."""

    history: History
    start: int
    site: Site
    monitor: Monitor

    def counts(self, kind: str) -> bool:
        X = self.history.windows[self.start].X
        spoiled = spoil(X, self.site, seed=self.start)
        return kind in spoiled and counts(self.history.model, X, spoiled[kind])

    def play(self, kinds: list[str | None]) -> list[Audited]:
        """A run for each kind of fault in turn. None leaves a window untouched."""
        runs = []
        with self.monitor.fork() as copy:
            for at, kind in enumerate(kinds, self.start):
                window = self.history.windows[at]
                X = spoil(window.X, self.site, seed=at)[kind] if kind else window.X
                runs.append(copy.audit(replace(window, X=X)))
        return runs


def follow(history: History) -> tuple[list[LastingScore], list[bool]]:
    """A score for each kind that counts in its first window, and whether a worsening fault alerts twice."""
    start = (CLEAN_START + len(history.windows) - BROKEN - MENDED) // 2
    with new_monitor(history.model) as monitor:
        for window in history.windows[:start]:
            monitor.audit(window)
        outage = Outage(history, start, leading_sites(history, start)[0], monitor)
        worsening = [_alerts_twice(outage)] if all(map(outage.counts, WORSENING)) else []
        return [_score(outage, kind) for kind in KINDS if outage.counts(kind)], worsening


def _score(outage: Outage, kind: str) -> LastingScore:
    *episode, again = outage.play([kind] * BROKEN + [None] * MENDED + [kind])
    column = outage.site.column
    return LastingScore(
        kind,
        drifted_throughout=all(column in at_fault(done) for done in episode[:BROKEN]),
        one_start=_alerts_at(episode[:BROKEN], column, ended=False) == [0],
        one_end=_alerts_at(episode, column, ended=True) == [BROKEN],
        caught_again=catches(again, column),
    )


def _alerts_twice(outage: Outage) -> bool:
    runs = outage.play([*WORSENING])
    return _alerts_at(runs, outage.site.column, ended=False) == [0, WORSENING.index("stuck")]


def _alerts_at(runs: list[Audited], column: str, *, ended: bool) -> list[int]:
    """The run's place for each alert that names the column."""
    alerts = [(at, alert) for at, done in enumerate(runs) for alert in done.alerts]
    return [at for at, alert in alerts if column in alert.features and (alert.kind == "ended") == ended]
