"""A monitor's runs as the judge sees them, and what each column may learn from them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from itertools import islice, pairwise

import numpy as np

from sensiflow.drift.comparable import columns_of, obstacle
from sensiflow.drift.fault import Fault
from sensiflow.drift.scores import Degradation
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.options.policy import Policy
from sensiflow.periods import Window
from sensiflow.result import Result
from sensiflow.result_parts import Sketch, Summary

STUB = 0.5
"""A first window with under this part of the usual rows is a stub."""
_FULL_RUNS = 3
_FEW_STATES = 4
_FAR, _NEAR = 4, 2.8
_FAR_BY_CHANCE = 0.05
_LARGE_RISE = 0.35
_WITNESSES = 3
_RESTLESS_PART = 0.2
_COLUMNS_COMPARED = 50
_DEFAULTS = Policy()


@dataclass(frozen=True, eq=False)
class Seen:
    """A run, with what was found in it."""

    result: Result
    window: Window | None = None
    at_fault: Collection[str] = ()
    """The features that drifted in it."""
    faults: Sequence[Fault] = ()
    degradation: Degradation | None = None
    shifted: bool = False
    accepted: bool = False
    """A person has made its faults the new normal."""
    accepted_features: Collection[str] = ()
    """As `accepted`, for these alone."""
    served: bool = True
    """False for a candidate at the gate, whose rows need not be production's."""
    _shared_segments: dict["Seen", Positions] = field(default_factory=dict, init=False, repr=False)

    def is_accepted(self, feature: str | None) -> bool:
        return self.accepted or feature in self.accepted_features

    @cached_property
    def rhythm(self) -> tuple[int, int]:
        """Where a short window lies in the week and the day. Monday to Thursday count as one."""
        if self.window is None:
            return 0, 0
        length = self.window.length
        middle = self.window.utc[0] + length / 2
        day = max(middle.weekday(), 3) if length < timedelta(days=6) else 0
        return day, middle.hour // 3 if length < timedelta(hours=20) else 0

    def segments_of(self, other: "Seen") -> Positions:
        """The segments that both runs have: their places in this one, and in the other."""
        if other not in self._shared_segments:
            pairs = [
                (self._segments[name], at) for name, at in other._segments.items() if name in self._segments
            ]
            self._shared_segments[other] = np.array(pairs, np.intp).reshape(-1, 2).T
        return self._shared_segments[other]

    @cached_property
    def _segments(self) -> dict[tuple[str, str], int]:
        listed = self.result.profile.segments if self.result.profile else ()
        return {(column, value): at for at, (column, value, _) in enumerate(listed)}

    @cached_property
    def shares(self) -> dict[str, float]:
        table = self.result.table
        return dict(zip(table.index.tolist(), np.nan_to_num(table["share"].to_numpy()).tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Past:
    """The run to judge, and those before it."""

    runs: Sequence[Seen]
    """Oldest first."""
    now: Seen
    dated: bool
    policy: Policy = _DEFAULTS

    @classmethod
    def of(cls, earlier: Sequence[Seen], now: Seen, dated: bool, policy: Policy = _DEFAULTS) -> "Past":
        """Without the runs whose figures mean something else."""
        return cls([run for run in earlier if not obstacle(run.result, now.result)], now, dated, policy)

    def sound(self, feature: str | None, *, candidates: bool = False, with_gaps: bool = False) -> list[Seen]:
        """The runs that teach what is normal: none with a fault in the feature, and none before an accepted one.

        The gate's `candidates` count only if asked for, or until an audit has measured the feature.
        `with_gaps` lets in the runs whose only fault was that some values were missing.
        """
        found: list[Seen] = []
        for run in self.runs:
            own = [fault for fault in run.faults if fault.feature == feature]
            if not _has_fault(run, feature) or (
                with_gaps and own and all(each.spares_values for each in own)
            ):
                found.append(run)
            elif run.is_accepted(feature):
                found = [run]
        served = _without_stub([run for run in found if run.served])
        audited = any(feature is None or feature in run.shares for run in served)
        return served if audited and not candidates else found

    def ordinary(self) -> list[Result]:
        """The runs that teach how much shares vary. A shift that still lasts must not widen its own tolerance."""
        calm = [
            run for run in self.runs if run.accepted or not (run.at_fault or run.faults or run.degradation)
        ]
        while calm and calm[-1].shifted and not calm[-1].accepted:
            calm.pop()
        return [run.result for run in calm]

    def episode(self, feature: str | None) -> list[Fault]:
        """The feature's faults in the unbroken stretch of runs that leads up to this one, the latest first."""
        faults: list[Fault] = []
        for run in reversed(self.runs):
            if run.served and (run.is_accepted(feature) or not _has_fault(run, feature)):
                break
            faults += [fault for fault in run.faults if fault.feature == feature]
        return faults

    def columns(self, feature: str) -> list[str]:
        """The feature's columns that have a history."""
        sound, now = self.sound(feature), self.now.result
        columns = (column for column in columns_of(now, feature) if column in now.summaries)
        return [column for column in columns if any(column in run.result.summaries for run in sound)]

    def column(self, feature: str, column: str, with_gaps: bool = False) -> "ColumnHistory":
        runs = [run for run in self.sound(feature, with_gaps=with_gaps) if column in run.result.summaries]
        return ColumnHistory(column, [*runs, self.now], self.dated, self.is_calm(column))

    def is_calm(self, column: str) -> bool:
        """Whether the other columns have of late moved by no more than their noise."""
        for moved in self._moves:
            others = np.array([errors for name, errors in moved.items() if name != column])
            far, near = np.count_nonzero(others > _FAR), np.count_nonzero(others > _NEAR)
            # Between windows, the burden of proof lies with calm.
            if self.dated and (far > _FAR_BY_CHANCE * len(others) or len(others) < _WITNESSES):
                return False
            if far >= max(_RESTLESS_PART * len(moved), 1) or near >= max(
                _RESTLESS_PART * len(moved), _WITNESSES
            ):
                return False
        return True

    @cached_property
    def _moves(self) -> list[dict[str, float]]:
        """For each of the latest steps, how many standard errors the first columns moved."""
        served = [run.result for run in self.runs if run.served] or [self.runs[-1].result]
        found = []
        for one, other in pairwise([*served[-_FULL_RUNS:], self.now.result]):
            noise = np.sqrt(1 / one.scores.rows + 1 / other.scores.rows)
            names = [name for name in islice(other.summaries, _COLUMNS_COMPARED) if name in one.summaries]
            found.append(
                {name: _distance(one.summaries[name], other.summaries[name]) / noise for name in names}
            )
        return found


@dataclass(frozen=True, eq=False)
class ColumnHistory:
    """One column through its sound runs, and last the run to judge."""

    name: str
    runs: Sequence[Seen]
    dated: bool
    calm: bool
    """The other columns are as in the run before, within their noise."""

    @property
    def steady(self) -> bool:
        """Whether the runs are like random samples of one table."""
        return self.calm and not self.dated

    def stands_out(self, rise: float) -> bool:
        """Whether a rise over this part of the rows needs to pass little more than noise, as nothing else moved."""
        # Two values may yet prove to be a month at its turn.
        known = max(self.values_held[:-1]) > 2 or len(self.runs) > _FULL_RUNS
        return self.steady or (self.calm and known and rise >= _LARGE_RISE)

    @cached_property
    def summaries(self) -> list[Summary]:
        return [run.result.summaries[self.name] for run in self.runs]

    @cached_property
    def sketches(self) -> list[Sketch | None]:
        profiles = (run.result.profile for run in self.runs)
        return [profile.sketches.get(self.name) if profile else None for profile in profiles]

    @cached_property
    def rows(self) -> Floats:
        return np.array([run.result.scores.rows for run in self.runs], float)

    @property
    def now(self) -> Summary:
        return self.summaries[-1]

    @cached_property
    def values_held(self) -> list[int]:
        return [each.distinct - (each.missing > 0) for each in self.summaries]

    @property
    def has_states(self) -> bool:
        """Which of a few states prevails, such as the weather, differs much from window to window."""
        return max(self.values_held[:-1]) <= _FEW_STATES

    def figure(self, name: str) -> Floats:
        """A field of the summary in each run, with NaN where it has none."""
        return np.array([getattr(each, name) for each in self.summaries], float)

    def of_one_kind(self) -> "ColumnHistory":
        """Without the runs in which it held another kind of value, or none."""
        alike = [
            run
            for run, each in zip(self.runs[:-1], self.summaries, strict=False)
            if each.kind == self.now.kind and each.missing < 1
        ]
        return ColumnHistory(self.name, [*alike, self.runs[-1]], self.dated, self.calm)


def _has_fault(run: Seen, feature: str | None) -> bool:
    """None stands for the run as a whole."""
    return feature in run.at_fault or any(fault.feature == feature for fault in run.faults)


def _without_stub(runs: list[Seen]) -> list[Seen]:
    rows = [run.result.scores.table_rows for run in runs]
    return runs[1:] if len(runs) > _FULL_RUNS and rows[0] < STUB * min(rows[1:]) else runs


def _distance(one: Summary, other: Summary) -> float:
    """In standard deviations of a row."""
    if one.mean is not None and other.mean is not None and (spread := max(one.std or 0, other.std or 0)):
        return abs(one.mean - other.mean) / spread
    shared = one.categories.keys() & other.categories.keys()
    return 2 * max((abs(one.categories[name] - other.categories[name]) for name in shared), default=0)
