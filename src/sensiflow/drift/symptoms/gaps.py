"""Values that the model cannot read: missing ones, unknown categories, and another type."""

from collections.abc import Iterator

import numpy as np

from sensiflow.drift.fault import FaultKind
from sensiflow.drift.past import ColumnHistory
from sensiflow.drift.symptoms.places import BySegment
from sensiflow.drift.symptoms.symptom import SURE, Symptom
from sensiflow.drift.unusual import Gauge, unusual_part, usual
from sensiflow.drift.wording import percent
from sensiflow.engine.arrays import Floats

_GAUGE = Gauge(prior=0.06, bar=3.5)
_LEAST_RISE = 0.08
_LEAST_RISE_IN_A_SEGMENT = 0.5
_PLURAL = {"number": "numbers", "category": "categories", "time": "times"}


def gaps(history: ColumnHistory) -> Iterator[Symptom]:
    unknown = np.array([each and each.unknown for each in history.sketches], float)
    # A booster takes an unknown category as missing, and the summary counts what the model was given.
    missing = history.figure("missing")
    missing = np.where(unknown <= missing + 1e-9, missing - unknown, missing)
    yield from _rise(history, "gap", "missing", missing, "is missing")
    if unknown[-1] > 0:
        if np.isnan(unknown[:-1]).all():
            unknown[:-1] = _unlisted(history)
        yield from _rise(
            history, "unknown", "unknown", unknown, "holds categories that the model has never seen"
        )


def another_type(history: ColumnHistory) -> Iterator[Symptom]:
    """Flags that became 0 and 1 are the same to a model, and keep their number of values."""
    now = history.now
    held = [each for each in history.summaries[:-1] if each.missing < 1]
    if held and now.missing < 1 and all(each.kind != now.kind for each in held):
        counts = [each.distinct for each in held]
        if not min(counts) / 2 <= now.distinct <= 2 * max(counts):
            yield Symptom(
                "type", SURE, f"now holds {_PLURAL[now.kind]}, where it held {_PLURAL[held[-1].kind]}"
            )


def _rise(
    history: ColumnHistory, kind: FaultKind, figure: str, parts: Floats, what: str
) -> Iterator[Symptom]:
    now, before = float(parts[-1]), float(usual(parts))
    if not now:
        return
    score = unusual_part(history, parts, _GAUGE, (now - before) / max(1 - before, 1e-9))
    score = min(score, (now - before) / _LEAST_RISE)
    segments = BySegment(history, figure)
    rises = (segments.values[-1] - segments.before(before)) / _LEAST_RISE_IN_A_SEGMENT
    if (place := segments.place(before)) and place.explains(now - before):
        score = max(score, np.minimum(segments.scores, rises).max())
        yield Symptom(kind, score, f"{what} in {place.words}", place.rows, segment=place.segment)
    else:
        yield Symptom(
            kind,
            score,
            f"{what} in {percent(now)} of the rows, against {percent(before)} before",
            now - before,
        )


def _unlisted(history: ColumnHistory) -> list[float]:
    """The most that can have been unknown in runs that did not count it."""
    return [max(1 - each.missing - sum(each.categories.values()), 0) for each in history.summaries[:-1]]
