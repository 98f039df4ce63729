"""What our monitor and the other checks made of each window and each fault, a row for each."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sensiflow.runs.outcomes import Audited

from .faults import EXTRA_KINDS, SEGMENT_KINDS
from .monitor import Replay, alerts, at_fault, catches, drifted
from .peers import Answers
from .trials import Trial

LEAST_NDCG = 0.9
DRIFT_SHARE = 0.5
"""The part of the columns that Evidently needs for its verdict on the data set."""


@dataclass(frozen=True)
class WindowScore:
    alerts: bool
    drifted: bool
    shifted: bool


@dataclass(frozen=True)
class FaultScore:
    kind: str
    extra: bool
    caught: bool
    true_shift: float
    estimated_shift: float
    """Both shifts are in deviations of the untouched window's predictions. NaN unless the fault is caught."""
    segment_named: float
    """1 or 0 for a caught fault in one segment, and otherwise NaN."""


@dataclass(frozen=True)
class Flag:
    """A check's word on one window, in the terms that all checks share."""

    raised: bool
    columns: set[str] | None
    """None for a check that names none."""


@dataclass(frozen=True)
class Flags:
    untouched: list[Flag]
    faulty: list[Flag]


@dataclass(frozen=True)
class FlagScore:
    extra: bool
    window: bool
    column: float
    column_anyway: float
    """Whether the column is flagged in the same window without the fault."""


def of_window(done: Audited) -> WindowScore:
    return WindowScore(alerts(done), drifted(done), done.run.verdict == "shifted")


def of_fault(trial: Trial, done: Audited) -> FaultScore:
    caught, estimate, segment_named = catches(done, trial.site.column), np.nan, np.nan
    if caught:
        impact = done.drift.impact
        # A swap moves the predictions through both of its columns.
        estimate = impact["prediction_shift"].reindex(trial.changed).astype(float).sum(min_count=1)
        if trial.kind in SEGMENT_KINDS:
            segment_named = float(_names(impact["segment"].get(trial.site.column), *trial.site.segment))
    shifts = trial.shift / trial.deviation, estimate / trial.deviation
    return FaultScore(trial.kind, trial.kind in EXTRA_KINDS, caught, *shifts, segment_named)


def of_flags(flags: Flags, trials: list[Trial]) -> list[FlagScore]:
    def holds(flag: Flag, trial: Trial) -> float:
        return np.nan if flag.columns is None else float(trial.site.column in flag.columns)

    return [
        FlagScore(
            trial.kind in EXTRA_KINDS,
            flag.raised,
            holds(flag, trial),
            holds(flags.untouched[trial.at], trial),
        )
        for trial, flag in zip(trials, flags.faulty, strict=True)
    ]


def our_flags(replay: Replay) -> Flags:
    runs = replay.untouched, replay.faulty
    return Flags(*([Flag(drifted(done), at_fault(done)) for done in each] for each in runs))


def ndcg_flags(replay: Replay) -> Flags:
    def flag(done: Audited) -> Flag:
        ndcg = done.drift.ndcg if done.drift else None
        return Flag(ndcg is not None and ndcg < LEAST_NDCG, None)

    return Flags(list(map(flag, replay.untouched)), list(map(flag, replay.faulty)))


def peer_flags(answers: Answers, least_columns: float = 1) -> Flags:
    def flag(columns: set[str]) -> Flag:
        return Flag(True, columns) if len(columns) >= least_columns else Flag(False, set())

    return Flags(list(map(flag, answers.untouched)), list(map(flag, answers.faulty)))


def _names(text: str | None, column: str, value: Any) -> bool:
    spellings = [value, f"{value:g}"] if isinstance(value, float) else [value]
    return text in [f"{column} = {spelling}" for spelling in spellings]
