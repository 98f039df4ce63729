"""Numbers that move in several columns at once: the weather, or two columns that have changed places."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sensiflow.drift.past import ColumnHistory
from sensiflow.drift.symptoms.symptom import Symptom
from sensiflow.drift.unusual import usual

_WORTH_A_LOOK = 0.1
_WEATHER = 2
_SWAPPED = 4
_NEARER = 3


def in_context(
    column: ColumnHistory, symptoms: Sequence[Symptom], moves: Mapping[ColumnHistory, Symptom]
) -> list[Symptom]:
    """A cold snap or a busy day moves several columns and a pipeline breaks one, unless it swaps two.

    `moves` has the symptom that says how far each column's numbers have moved.
    """
    move, others = moves.get(column), [other for other in moves if other is not column]
    if move is None or not others:
        return list(symptoms)
    if partner := next((other for other in others if _are_swapped(column, other, moves)), None):
        own = [each for each in symptoms if each.kind in ("amounts", "pile")]
        score = max(_SWAPPED * move.score, _SWAPPED * moves[partner].score, *(each.score for each in own))
        words = f"holds what '{partner.name}' usually does, as if the two were swapped"
        swap = Symptom(
            "amounts", score, words, 1 - column.now.missing, partner=partner.name, distance=move.distance
        )
        natural = all(each.natural or each.score < 1 for each in own)
        return [replace(swap, natural=natural), *(each for each in symptoms if each not in own)]
    company = min(1 + _WEATHER * max(moves[other].score for other in others), _WEATHER)
    return [replace(each, score=each.score / company) if each is move else each for each in symptoms]


def _are_swapped(one: ColumnHistory, other: ColumnHistory, moves: Mapping[ColumnHistory, Symptom]) -> bool:
    if max(moves[one].score, moves[other].score) < _WORTH_A_LOOK:
        return False
    return _NEARER * (_apart(one, other) + _apart(other, one)) < _apart(one, one) + _apart(other, other)


def _apart(now: ColumnHistory, before: ColumnHistory) -> float:
    """How far one column's numbers lie from another's usual ones, in level and in spread."""
    mean, std = (float(usual(before.figure(name))) for name in ("mean", "std"))
    new_mean, new_std = now.now.mean or 0, now.now.std or 0
    with np.errstate(all="ignore"):
        return float(abs(new_mean - mean) / np.hypot(new_std, std) + abs(np.log(np.divide(new_std, std))))
