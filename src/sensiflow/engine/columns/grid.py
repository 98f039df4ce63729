"""The grid that a column's numbers lie on. Weather moves the numbers, but only a pipeline moves their grid."""

import numpy as np

from sensiflow.engine.arrays import Flags, Floats

_WIDEST_GAP = 12
_OFF_GRID = 0.1
_MOSTLY = 0.85
# Fewer gaps than these may be alike by chance, unless they are all that there are.
_FEWEST_GAPS = 8


def grid_of(numbers: Floats) -> tuple[float | None, float | None]:
    """The step between neighbouring values, and the part of a step by which the grid misses zero."""
    with np.errstate(all="ignore"):
        gaps = np.diff(np.unique(numbers))
        gaps = gaps[np.isfinite(gaps)]
        if not len(gaps):
            return None, None
        sizes = np.log(gaps).round(1)
        kinds, counts = np.unique(sizes, return_counts=True)
        common = np.median(gaps[sizes == kinds[np.argmax(counts >= counts.max() / 2)]])
        # Knots that were rounded to whole km/h mostly lie two apart, and sometimes one or three.
        for steps in (gaps / common, 2 * gaps / common):
            if (whole := _on_the_grid(steps)).any():
                return _fitted(numbers, gaps, gaps[whole], steps[whole].round())
    return None, None


def short(numbers: Floats) -> Floats:
    """In 32 bits, so that a value is the same value when its column is stored more cheaply."""
    with np.errstate(over="ignore"):
        return numbers.astype(np.float32).astype(np.float64)


def _on_the_grid(steps: Floats) -> Flags:
    """The narrow gaps that are whole steps; none, unless most are."""
    near = steps < _WIDEST_GAP
    whole = near & (steps > 0.5) & (np.abs(steps - steps.round()) < _OFF_GRID)
    return whole & (whole.sum() >= max(_MOSTLY * near.sum(), min(_FEWEST_GAPS, _MOSTLY * len(steps))))


def _fitted(numbers: Floats, gaps: Floats, narrow: Floats, steps: Floats) -> tuple[float, float | None]:
    # The median is exact for decimals among some strays. The sum is for a scaled grid whose values were rounded.
    exact, rough = np.median(narrow / steps), narrow.sum() / steps.sum()
    kept = gaps[gaps < _WIDEST_GAP**2 * rough]
    summed = kept.sum() / (kept / rough).round().sum()
    turns = {step: np.exp(2j * np.pi * (numbers / step % 1)).mean() for step in (exact, summed)}
    step = summed if abs(turns[summed]) > max(abs(turns[exact]), _MOSTLY) else exact
    phase = round(float(np.angle(turns[step])) / (2 * np.pi), 3) % 1
    return float(f"{step:.6g}"), phase if abs(turns[step]) > _MOSTLY else None
