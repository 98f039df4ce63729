"""Another mix of categories."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sensiflow.drift.past import ColumnHistory
from sensiflow.drift.symptoms.symptom import Symptom
from sensiflow.drift.unusual import Gauge, unusual, usual
from sensiflow.drift.wording import percent

_MIX = Gauge(prior=0.06, bar=4.0)
_MIX_OF_STATES = Gauge(prior=0.12, bar=4.0)
_LEAST_MIX = 0.25
_LARGEST = 4


def recoded(history: ColumnHistory) -> Iterator[Symptom]:
    """Another mix, in which the commonest categories are as common as ever, but are others."""
    for symptom in mix(history):
        ranked = [
            sorted(each.categories.values(), reverse=True) + [0] * _LARGEST for each in history.summaries
        ]
        parts = np.array([each[:_LARGEST] for each in ranked])
        if np.abs(parts[-1] - usual(parts)).sum() < symptom.rows:
            yield replace(symptom, words=f"{symptom.words}, as if they were recoded")


def mix(history: ColumnHistory) -> Iterator[Symptom]:
    """The least part of the rows that must have changed category, given that rare ones are not listed."""
    if history.now.kind != "category":
        return
    names = list(dict.fromkeys(name for each in history.summaries for name in each.categories))
    parts = np.array([[each.categories.get(name, 0) for name in names] for each in history.summaries])
    present = np.maximum(1 - history.figure("missing"), 1e-9)[:, np.newaxis]
    parts = parts.reshape(len(present), -1) / present
    centre, unlisted = parts[:-1].mean(axis=0), 1 - parts.sum(axis=1)
    lost = (centre - parts).clip(min=0).sum(axis=1) - unlisted
    gained = (parts - centre).clip(min=0).sum(axis=1) - unlisted[:-1].mean()
    moved = np.maximum(lost, gained).clip(min=0)
    errors = np.sqrt(max(len(history.now.categories), 4) / history.rows) / 4
    gauge = _MIX_OF_STATES if history.has_states else _MIX
    score = min(
        unusual(history.runs, moved, errors, gauge.steady(history.steady)).item(), moved[-1] / _LEAST_MIX
    )
    words = f"has at least {percent(moved[-1])} of its rows in other categories than usual"
    yield Symptom("mix", score, words, float(moved[-1]), natural=True)
