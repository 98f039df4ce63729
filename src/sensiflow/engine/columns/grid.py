"""The grid that a column's numbers lie on. Weather moves the numbers, but only a pipeline moves their grid."""

import numpy as np

from sensiflow.engine.arrays import Floats

_WIDEST_GAP = 12
_OFF_GRID = 0.1
_MOSTLY = 0.85
# Fewer gaps than these may be alike by chance, unless they are all that there are.
_FEWEST_GAPS = 8


def grid_of(numbers: Floats) -> tuple[float | None, float | None]:
    """The step between neighbouring values, and the part of a step by which the grid misses zero."""
    gaps = np.diff(np.unique(numbers))
    gaps = gaps[np.isfinite(gaps)]
    if not len(gaps):
        return None, None
    sizes, counts = np.unique(np.log(gaps).round(1), return_counts=True)
    usual = sizes[np.argmax(counts >= counts.max() / 2)]
    steps = gaps / np.median(gaps[np.log(gaps).round(1) == usual])
    near = steps < _WIDEST_GAP
    whole = near & (steps > 0.5) & (np.abs(steps - steps.round()) < _OFF_GRID)
    if whole.sum() < max(_MOSTLY * near.sum(), min(_FEWEST_GAPS, _MOSTLY * len(gaps))):
        return None, None
    # The median is exact for decimals among some strays. The sum is for a scaled grid whose values were rounded.
    exact = np.median(gaps[whole] / steps[whole].round())
    rough = gaps[whole].sum() / steps[whole].round().sum()
    kept = gaps < _WIDEST_GAP**2 * rough
    fitted = gaps[kept].sum() / (gaps[kept] / rough).round().sum()
    turns = {step: np.exp(2j * np.pi * (numbers / step % 1)).mean() for step in (exact, fitted)}
    step = max(turns, key=lambda each: abs(turns[each]))
    phase = round(float(np.angle(turns[step])) / (2 * np.pi), 3) % 1
    return float(f"{step:.6g}"), phase if abs(turns[step]) > _MOSTLY else None


def short(numbers: Floats) -> Floats:
    """In 32 bits, so that a value is the same value when its column is stored more cheaply."""
    with np.errstate(over="ignore"):
        return numbers.astype(np.float32).astype(np.float64)
