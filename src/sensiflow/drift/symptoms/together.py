"""Numbers that move in several columns at once: the weather, or two columns that have changed places."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sensiflow.drift.past import ColumnHistory
from sensiflow.drift.symptoms.symptom import Symptom
from sensiflow.drift.unusual import usual

_WORTH_A_LOOK = 0.1
_WEATHER = 2
_SWAPPED = 4
_NEARER = 3


def in_context(column: ColumnHistory, moves: Mapping[ColumnHistory, Symptom]) -> Symptom:
    """A cold snap or a busy day moves several columns and a pipeline breaks one, unless it swaps two."""
    symptom, others = moves[column], [other for other in moves if other is not column]
    if symptom.score < _WORTH_A_LOOK or not others:
        return symptom
    for other in others:
        own = _apart(column, column) + _apart(other, other)
        if _NEARER * (_apart(column, other) + _apart(other, column)) < own:
            words = f"holds what '{other.name}' usually does, as if the two were swapped"
            score = _SWAPPED * max(symptom.score, moves[other].score)
            return Symptom(
                "amounts", score, words, 1 - column.now.missing, distance=symptom.distance, natural=True
            )
    moved = max(moves[other].score for other in others)
    return replace(symptom, score=symptom.score / min(1 + _WEATHER * moved, _WEATHER))


def _apart(now: ColumnHistory, before: ColumnHistory) -> float:
    """How far one column's numbers lie from another's usual ones, in level and in spread."""
    mean, std = (float(usual(before.figure(name))) for name in ("mean", "std"))
    new_mean, new_std = now.now.mean or 0, now.now.std or 0
    with np.errstate(all="ignore"):
        return float(abs(new_mean - mean) / np.hypot(new_std, std) + abs(np.log(np.divide(new_std, std))))
