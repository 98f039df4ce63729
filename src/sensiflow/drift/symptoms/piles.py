"""Rows that share a value: a stuck column, one that starts to vary, and a default."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from sensiflow.drift.past import ColumnHistory
from sensiflow.drift.symptoms.places import BySegment, Place
from sensiflow.drift.symptoms.symptom import Symptom
from sensiflow.drift.unusual import Gauge, angle, unusual_part, usual
from sensiflow.drift.wording import percent
from sensiflow.engine.arrays import Floats
from sensiflow.engine.columns.disclosure import LEAST_UNITS
from sensiflow.result_parts import PILES, pile_name

_PILE = Gauge(prior=0.12, bar=3.0)
_LARGE_PILE = Gauge(prior=0.15, bar=4.0)
_STATE = Gauge(prior=0.3, bar=3.0)
_STUCK = Gauge(prior=0.3, bar=1.5)
_LEAST_PILE = 0.1
_LEAST_EVEN_RISE = 0.25
_HALF_A_ROW = 0.5
_COMMON = 0.25
_ERRORS = 3.5
_NO_PILE = Symptom("pile", 0, "")
_STANDS_OUT = 2
_NEARLY_ALL = 0.95
_PILES_JUDGED = 4
_DAYS_OF_A_MONTH = 31
_RUNS_TO_KNOW_A_CONSTANT = 3


def stuck(history: ColumnHistory) -> Iterator[Symptom]:
    """A rare value may be absent from a window by chance, which the commonest one's part allows for."""
    if history.values_held[-1] == 1:
        parts = np.append(_commonest(history)[:-1], 1 - _HALF_A_ROW / history.rows[-1])
        score = unusual_part(history, parts, _STUCK, rise=1)
        yield Symptom(
            "stuck", score, "now holds one value", 1 - history.now.missing, natural=history.has_states
        )


def woke(history: ColumnHistory) -> Iterator[Symptom]:
    """A holiday or the turn of a season adds one value, and a week has more days than a first stub."""
    *before, now = history.values_held
    few = 2 if len(before) >= _RUNS_TO_KNOW_A_CONSTANT else _DAYS_OF_A_MONTH
    if max(before) == 1 and now > (1 if history.steady else few):
        score = -unusual_part(history, _commonest(history), _PILE, rise=0)
        yield Symptom("woke", score, "held one value and now varies")


def pile(history: ColumnHistory) -> Iterator[Symptom]:
    """Too many rows on one value, in the whole window or in some segments."""
    listed = _listed(history)
    if listed[-1] is None or all(each is None for each in listed[:-1]):
        found = [_unnamed_pile(history)]
    else:
        found = [_pile_on(history, listed, value) for value in list(listed[-1])[:_PILES_JUDGED]]
    whole = max(found, key=lambda each: each.score, default=_NO_PILE)
    segments = BySegment(history, "commonest")
    place = segments.place(float(usual(_commonest(history))))
    if place and place.now >= _NEARLY_ALL:
        score = max(whole.score, segments.scores[place.inside].max())
        yield replace(_in_place(whole, place), score=score, value=None)
    else:
        yield whole


def _pile_on(history: ColumnHistory, listed: list[dict[Any, float] | None], value: Any) -> Symptom:
    parts = np.array([_part(each, value, rows) for each, rows in zip(listed, history.rows, strict=True)])
    now, before = float(parts[-1]), float(usual(parts))
    natural, rise = before > _LEAST_PILE, (now - before) / max(1 - before, 1e-9)
    if rise < _LEAST_PILE / 2:
        return _NO_PILE
    habitual = _habitual(listed)
    if value in habitual or value == 0:
        gauge, seen = _STATE if history.has_states else _LARGE_PILE if natural else _PILE, parts
    else:
        # Rows that come in groups pile up on any value, so this one is held to the largest pile of any.
        chance = [
            max((each[name] for name in each.keys() - habitual), default=0) if each else 0 for each in listed
        ]
        gauge, seen = _LARGE_PILE, np.append(np.maximum(parts, chance)[:-1], now)
    score = unusual_part(history, seen, gauge, rise)
    if habitual and value not in habitual and len(habitual.intersection(listed[-1] or ())) <= (0 in habitual):
        # Another unit renames all the piles, and none of them is a default unless it has grown.
        score = min(score, (now - _commonest(history)[:-1].max()) / _LEAST_PILE)
    if history.now.kind != "category" and not natural and value != 0:
        # Coarser rounding makes many piles, and a default makes one.
        others = [part for name, part in (listed[-1] or {}).items() if name != value and name not in habitual]
        score = min(score, now / max([*others, 1e-9]) / _STANDS_OUT)
    segments = BySegment(history, pile_name(value))
    if _COMMON < before < 1 - _LEAST_PILE:
        errors = (angle(now) - angle(before)) * np.sqrt(history.rows[-1])
        score = max(score, min(segments.even_rise(), rise / _LEAST_EVEN_RISE, float(errors) / _ERRORS))
    score = min(score, rise / _LEAST_PILE)
    earlier = percent(before) if value in habitual else f"at most {percent(before)}"
    words = (
        f"holds {'0' if value == 0 else 'one value'} in {percent(now)} of the rows, against {earlier} before"
    )
    found = Symptom("pile", score, words, rise, value=value, natural=natural)
    place = segments.place(before) if score > 0 else None
    return _in_place(found, place) if place and place.explains(now - before) else found


def _unnamed_pile(history: ColumnHistory) -> Symptom:
    """From the summaries alone. A pile shrinks when rows move to another, but also under rounding noise."""
    parts = _commonest(history)
    now, before = float(parts[-1]), float(usual(parts))
    gauge = _STATE if history.has_states else _LARGE_PILE
    rows = abs(now - before) / max(1 - min(now, before), 1e-9)
    score = unusual_part(history, parts, gauge, rows)
    if score < 0 and history.now.distinct > 2 * history.figure("distinct")[:-1].max():
        score = 0
    words = f"has its commonest value in {percent(now)} of the rows, against {percent(before)} before"
    return Symptom("pile", min(abs(score), rows / _LEAST_PILE), words, rows, natural=before > _LEAST_PILE)


def _in_place(whole: Symptom, place: Place) -> Symptom:
    words = f"holds one value in {place.words}"
    return replace(whole, words=words, rows=place.rows / max(1 - place.before, 1e-9), segment=place.segment)


def _listed(history: ColumnHistory) -> list[dict[Any, float] | None]:
    """Each run's shared values, commonest first, with their parts of the rows that have a value."""
    found: list[dict[Any, float] | None] = []
    for summary, sketch in zip(history.summaries, history.sketches, strict=True):
        piles = sketch.piles if sketch else None
        pairs = summary.categories.items() if summary.kind == "category" else piles
        present = max(1 - summary.missing, 1e-9)
        found.append(None if pairs is None else {value: part / present for value, part in pairs})
    return found


def _part(listed: dict[Any, float] | None, value: Any, rows: float) -> float:
    """For a value that is not listed, the most that it can have."""
    if listed is None:
        return np.nan
    return listed.get(value, min([*listed.values(), 1.0]) if len(listed) >= PILES else LEAST_UNITS / rows)


def _habitual(listed: list[dict[Any, float] | None]) -> set[Any]:
    past = [each for each in listed[:-1] if each is not None]
    return {value for value, runs in Counter(chain(*past)).items() if 2 * runs > len(past)}


def _commonest(history: ColumnHistory) -> Floats:
    """Of the rows that have a value. Where gaps are the commonest, that is not known."""
    parts, missing = history.figure("commonest"), history.figure("missing")
    known = np.where(parts > missing, parts, np.nan) / np.maximum(1 - missing, 1e-9)
    if np.isnan(known).any():
        known = np.where(
            np.isnan(known), [max((each or {}).values(), default=0) for each in _listed(history)], known
        )
    return np.where(np.array(history.values_held) == 1, 1, np.nan_to_num(known))
