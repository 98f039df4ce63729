"""Numbers that have left their grid. The weather may double a reading, but it leaves its steps as they were."""

from collections.abc import Iterator

import numpy as np

from sensiflow.drift.symptoms.moves import Moves
from sensiflow.drift.symptoms.symptom import SURE, Symptom
from sensiflow.drift.wording import times
from sensiflow.engine.arrays import Floats

_RUNS = 12
_RUNS_OF_A_PHASE = 6
_FEW_VALUES = 8
_SAME_STEP = 0.03
_LEAST_FACTOR = 1.15
_ROUND_STEPS = np.log10([1, 2, 2.5, 5, 10])
_SAME_PHASE = 0.02
_PHASE_MARGIN = 4
_LEAST_DEVIATIONS = 0.15


def another_grid(moves: Moves) -> Iterator[Symptom]:
    history = moves.history
    sketches = history.sketches[-_RUNS - 1 :]
    steps, phases = (
        np.array([each and getattr(each, name) for each in sketches], float) for name in ("step", "phase")
    )
    *before, step = steps
    known = np.sort(steps[:-1][np.isfinite(before)])
    if np.isnan(step) or not len(known):
        return
    usual = known[len(known) // 2]
    # A few values in one run lie on some grid by chance.
    runs = np.count_nonzero(np.abs(np.log(known / usual)) < _SAME_STEP)
    if 2 * runs <= len(before) or (runs == 1 and history.values_held[-2] < _FEW_VALUES):
        return
    if np.abs(np.log(known / step)).min() > _SAME_STEP:
        yield from _another_step(moves, float(step), float(step / usual))
    else:
        yield from _another_phase(moves, phases)


def _another_step(moves: Moves, step: float, factor: float) -> Iterator[Symptom]:
    """Other rounding gives a round step or a multiple of the old one, and leaves the spread where it was."""
    multiple, spread = max(factor, 1 / factor), np.log(moves.spread)
    is_multiple = abs(multiple - round(multiple)) < _SAME_STEP * multiple
    is_round = np.abs(np.log10(step) % 1 - _ROUND_STEPS).min() < 1e-4
    follows = abs(spread - np.log(factor)) < abs(spread) and max(moves.level, moves.width) > 0
    if multiple >= _LEAST_FACTOR and (follows or (not (is_multiple or is_round) and moves.fits(factor))):
        words = f"holds values {times(factor)} as large, as if in another unit"
        yield Symptom("amounts", SURE, words, moves.rows, factor=factor)


def _another_phase(moves: Moves, phases: Floats) -> Iterator[Symptom]:
    known = phases[np.isfinite(phases)]
    if np.isnan(phases[-1]) or 2 * len(known) <= len(phases) + 1:
        return
    apart = np.abs((known - known[-2] + 0.5) % 1 - 0.5)
    # A grid of decimals stands exactly at zero. One that was fitted must first prove to stand still.
    proven = len(known) > _RUNS_OF_A_PHASE or not known[:-1].any()
    if proven and apart[-1] > max(_SAME_PHASE, _PHASE_MARGIN * np.quantile(apart[:-1], 0.8)):
        words = f"has left its usual values by a constant, and {moves.level_words}"
        yield Symptom("amounts", abs(moves.deviations) / _LEAST_DEVIATIONS, words, moves.rows)
