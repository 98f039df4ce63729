"""Faults that no column shows: another model that leans on other things, or on nothing."""

from collections.abc import Iterator, Sequence

import numpy as np

from sensiflow.drift.changes import Changes
from sensiflow.drift.fault import Fault
from sensiflow.drift.news import with_news
from sensiflow.drift.past import Past, Seen
from sensiflow.drift.unusual import Gauge, angle, unusual
from sensiflow.drift.variation import same_model

_SHARE = Gauge(prior=0.04, bar=2.5)
_SHARE_OF_A_WINDOW = Gauge(prior=0.08, bar=3)
_TOTAL_KEPT = 0.1


def model_faults(past: Past, changes: Changes, movers: Sequence[int]) -> list[Fault]:
    """`movers` are the features that moved from the baseline. Only what the monitor has never seen is a fault."""

    def fault(feature: str | None, sentence: str) -> Fault:
        return with_news(Fault(feature, "model", sentence), past.episode(feature))

    found = [fault(changes.features[at], changes.sentence(at)) for at in _causes(past, changes, movers)]
    totals = [run.result.scores.total_sensitivity or 0 for run in past.sound(None)]
    if (
        not (found or changes.faults)
        and changes.total.moved
        and changes.total.after < _TOTAL_KEPT * min(totals, default=0)
    ):
        found.append(fault(None, changes.total_sentence()))
    return found


def _causes(past: Past, changes: Changes, movers: Sequence[int]) -> Iterator[int]:
    # A broken feature changes how the model uses the others.
    unexplained = all(fault.spares_values for fault in changes.faults if fault.column)
    for at in movers:
        if changes.broken[at]:
            continue
        feature = changes.features[at]
        runs = [run for run in past.sound(feature, candidates=True) if feature in run.shares]
        if changes.swapped[at] or (
            unexplained and changes.series.model_changed and _leans_anew(past, runs, feature)
        ):
            yield at


def _leans_anew(past: Past, runs: Sequence[Seen], feature: str) -> bool:
    """A model that has served without fault only follows the world, and so may one that cannot be told apart."""
    now = past.now.result
    if not runs or any(same_model(run.result, now) for run in runs):
        return False
    shares = np.array([run.shares[feature] for run in (*runs, past.now)])
    if now.model_fingerprint is None and past.dated and shares[-1] > 0:
        return False
    errors = 1 / np.sqrt([run.result.scores.rows for run in (*runs, past.now)])
    gauge = _SHARE_OF_A_WINDOW if past.dated else _SHARE
    return bool(abs(unusual([*runs, past.now], angle(shares / 100), errors, gauge).item()) >= past.policy.bar)
