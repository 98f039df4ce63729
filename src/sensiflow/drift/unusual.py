"""How far a figure lies beyond all that the monitor has seen of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from sensiflow.drift.past import STUB, ColumnHistory, Seen
from sensiflow.engine.arrays import Floats

STEP_RUNS = 40
"""The latest runs, which are neighbours. Older ones are a selection."""
RECENT_RUNS = 4
STILL = 0.5
"""A symptom that has begun lasts until it falls under this part of its bar."""
PRIOR_STEPS = 3
_STEPS_OF_A_RHYTHM = 8
_STEADY_PRIOR = 0.05
_STEADY_BAR = 3.5


@dataclass(frozen=True)
class Gauge:
    prior: float
    """How much the figure varies from window to window, until the history knows better."""
    bar: float
    """How many such deviations beyond its range make a fault. It is high where nature has long tails."""

    def steady(self, steady: bool) -> "Gauge":
        """Random samples of one table differ by little more than their noise."""
        return Gauge(_STEADY_PRIOR * self.prior, _STEADY_BAR) if steady else self


def unusual(runs: Sequence[Seen], values: ArrayLike, errors: ArrayLike, gauge: Gauge) -> Floats:
    """For each figure, the last run's distance from the range of the others, in bars: 1 or -1 is a fault.

    `values` has a row for each run, and NaN where a run lacks a figure. `errors` are their standard errors.
    """
    figures = np.reshape(np.asarray(values, float), (len(runs), -1))
    noise = np.broadcast_to(np.reshape(np.square(errors), (len(runs), -1)), figures.shape)
    past, now = figures[:-1], figures[-1]
    count = np.isfinite(past).sum(axis=0)
    high, low = np.fmax.reduce(past, initial=np.nan), np.fmin.reduce(past, initial=np.nan)
    beyond = np.maximum(now - high, 0) + np.minimum(now - low, 0)
    with np.errstate(all="ignore"):
        # A short history has seen little of the range, and knows it only as well as its own rows allow.
        variation = _variation(runs[:-1], past, noise[:-1], gauge.prior) * (1 + 1 / count) ** 2
        sampling = noise[-1] + 1 / np.where(np.isfinite(past), 1 / noise[:-1], 0).sum(axis=0)
        return np.nan_to_num(beyond / np.sqrt(variation + sampling) / gauge.bar, posinf=0, neginf=0)


def unusual_part(history: ColumnHistory, parts: Floats, gauge: Gauge, rise: float) -> float:
    """Of a part of the rows in each run. `rise` is how many of the other rows it has taken."""
    return unusual(
        history.runs, angle(parts), history.rows**-0.5, gauge.steady(history.stands_out(rise))
    ).item()


def usual(values: ArrayLike) -> Floats:
    """For each figure, its median in the latest runs that have it, the last run aside."""
    past = np.asarray(values, float)[:-1]
    known = np.isfinite(past)
    latest = known & (known[::-1].cumsum(axis=0)[::-1] <= RECENT_RUNS)
    ordered = np.sort(np.where(latest, past, np.nan), axis=0)
    count = latest.sum(axis=0, keepdims=True)
    middle = [
        np.take_along_axis(ordered, at, axis=0)[0] for at in (np.maximum(count - 1, 0) // 2, count // 2)
    ]
    return (middle[0] + middle[1]) / 2


def is_first_of_its_sort(runs: Sequence[Seen]) -> bool:
    """Whether the last run is the first weekend, the first night, or the first full window after a stub."""
    *past, now = runs
    rows = STUB * now.result.scores.table_rows
    return (
        now.window is not None
        and not any(run.rhythm == now.rhythm and run.result.scores.table_rows >= rows for run in past)
        and any(run.window for run in past)
    )


def angle(part: ArrayLike) -> Floats:
    """A scale on which a part of n rows has the standard error 1/√n, whatever its size."""
    return 2 * np.arcsin(np.sqrt(np.clip(part, 0, 1)))


def _variation(runs: Sequence[Seen], past: Floats, noise: Floats, prior: float) -> Floats:
    """From the steps between neighbours, so that a trend does not widen it; or between like days, if less."""
    latest = range(len(runs))[-STEP_RUNS:]
    variance = _from_steps(past, noise, list(pairwise(latest)), prior)
    alike = sorted(latest, key=lambda at: runs[at].rhythm)
    pairs = [(one, other) for one, other in pairwise(alike) if runs[one].rhythm == runs[other].rhythm]
    if _STEPS_OF_A_RHYTHM <= len(pairs) < len(latest) - 1:
        variance = np.minimum(variance, _from_steps(past, noise, pairs, prior))
    return variance


def _from_steps(past: Floats, noise: Floats, pairs: Sequence[tuple[int, int]], prior: float) -> Floats:
    one, other = np.array(pairs, np.intp).reshape(-1, 2).T
    excess = (np.square(past[other] - past[one]) - noise[other] - noise[one]) / 2
    steps = np.isfinite(excess).sum(axis=0)
    return (PRIOR_STEPS * prior**2 + np.nansum(excess, axis=0).clip(min=0)) / (PRIOR_STEPS + steps)
