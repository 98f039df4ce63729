"""Numbers that have moved: another unit, an offset, a sign, or some rows far outside."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sensiflow.drift.past import ColumnHistory
from sensiflow.drift.symptoms.grids import another_grid
from sensiflow.drift.symptoms.moves import Moves
from sensiflow.drift.symptoms.places import BySegment
from sensiflow.drift.symptoms.symptom import SURE, Symptom
from sensiflow.drift.unusual import usual
from sensiflow.drift.wording import percent, times
from sensiflow.result_parts import LEVELS, SUMMARY_LEVELS

_ALIKE = 1.3
_ALIKE_BUT_FOR_THE_SIGN = 2.5
_SLACK_OF_A_UNIT = 0.15
_RUNS_OF_A_FLOOR = 3
_SOME_AS_USUAL = 0.25


def amounts(history: ColumnHistory) -> Iterator[Symptom]:
    if history.now.kind == "category" or not (moves := Moves(history)).known:
        return
    moved = Symptom("amounts", max(moves.level, moves.width, moves.tail), "", moves.rows, natural=True)
    moved = _sign(moves, moved) or _some_far_outside(moves, moved) or replace(moved, words=_words(moves))
    for symptom in (*another_grid(moves), moved):
        yield replace(symptom, distance=max(abs(moves.deviations), moves.spread, 1 / moves.spread))


def _sign(moves: Moves, moved: Symptom) -> Symptom | None:
    if not all(_alike(each, _ALIKE_BUT_FOR_THE_SIGN) for each in (-_ratio(moves), moves.spread)):
        return None
    moved, floors = replace(moved, words="has changed its sign", factor=-1), moves.quantiles[:-1, 0]
    # Frost comes by night first: the weather does not pass at once from never below zero to never above.
    held = len(floors) >= _RUNS_OF_A_FLOOR and floors.min() >= 0
    return replace(moved, score=SURE, natural=False) if held and moves.quantiles[-1, -1] <= 0 else moved


def _some_far_outside(moves: Moves, moved: Symptom) -> Symptom | None:
    """Where the other rows are as usual, as when one source has another unit."""
    sketch = moves.history.sketches[-1]
    finer = sketch and moves.history.now.kind == "number" and sketch.quantiles
    quantiles = np.array(finer or moves.quantiles[-1])
    low, high = np.nanmin(moves.quantiles[:-1]), np.nanmax(moves.quantiles[:-1])
    bounds = float(2 * low - high), float(2 * high - low)
    # Each quantile stands for the rows up to halfway to its neighbours.
    levels = np.array(LEVELS if finer else SUMMARY_LEVELS)
    parts = np.diff([0, *(levels[1:] + levels[:-1]) / 2, 1])
    below, above = parts @ (quantiles < bounds[0]), parts @ (quantiles > bounds[1])
    if (
        moves.coarse
        or not (below or above)
        or parts @ ((low <= quantiles) & (quantiles <= high)) < _SOME_AS_USUAL
    ):
        return None
    words = f"lies far {'outside' if below and above else 'below' if below else 'above'} its usual range"
    rows, place = float(below + above), BySegment(moves.history, "rank").place(0.5, falling=below > above)
    if place and place.size > rows / 2:
        return replace(moved, words=f"{words} where {place.segment}", rows=place.size, segment=place.segment)
    return replace(moved, words=f"{words} in about {percent(rows)} of the rows", rows=rows, bounds=bounds)


def _words(moves: Moves) -> str:
    ratio = _ratio(moves)
    slack = max(_ALIKE, max(moves.spread, 1 / moves.spread) ** _SLACK_OF_A_UNIT)
    if _alike(ratio / moves.spread, slack) and not _alike(ratio, _ALIKE):
        return f"holds values about {times(ratio)} as large, as if in another unit"
    return (
        f"spreads about {times(moves.spread)} as wide as usual"
        if moves.width > moves.level
        else moves.level_words
    )


def _ratio(moves: Moves) -> float:
    """Of the mean to the usual one, unless that is too near zero to tell."""
    before = float(usual(moves.mean))
    return moves.mean[-1] / before if abs(before) > moves.deviation / 4 else np.nan


def _alike(ratio: float, factor: float) -> bool:
    return 1 / factor < ratio < factor
