"""Compare a run with its baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from sensiflow.drift.changes import Changes
from sensiflow.drift.check import Check
from sensiflow.drift.comparable import obstacle, require_comparable
from sensiflow.drift.reliance import LEAST_POINTS
from sensiflow.drift.variation import RunSeries
from sensiflow.result import Result

_SLIDE = 2
_SMALL_BASELINE = 3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Drift(Check):
    """A check of one run against another, with what else the comparison shows."""

    table: pd.DataFrame
    """A row per feature, the causes first: the share `before` and `after`, its `change`, `drifted` and `cause`.
    With labels in both runs, also `importance_before`, `importance_after` and `importance_change`."""
    ndcg: float
    """How well the new order keeps the baseline's, from 0 to 1. It has no say in the verdict."""
    model_changed: bool
    """True also for a model that has no fingerprint."""
    total_before: float
    total_after: float
    appeared: tuple[str, ...]
    vanished: tuple[str, ...]
    fell_to_zero: tuple[str, ...]
    slid: bool = False
    """Under a rolling baseline, only the first baseline shows the change. The table is then against that."""

    def __repr__(self) -> str:
        verdict = f"{'Drift' if self.drifted else 'No drift'} (NDCG {self.ndcg:.3f})."
        table = self.table.head(10).to_string(float_format="{:.3g}".format)
        return "\n".join([verdict, *self.reasons, *self.notes, table])


def compare(
    before: Result,
    after: Result,
    *,
    ordinary: Sequence[Result] = (),
    recent: Sequence[Result] = (),
    dated: bool = False,
) -> Drift:
    """Say whether the model has come to lean on other things, on which, and why.

    Args:
        before: The baseline.
        after: The run to judge.
        ordinary: Earlier runs that did not drift, oldest first. They teach how much variation is harmless.
        recent: For a rolling baseline, the latest ordinary runs. They are pooled and take the place of
            `before`, which then serves only to catch a slow slide.
        dated: The runs cover different stretches of time, which differ more than random samples do.

    Runs in `ordinary` and `recent` that cannot be compared with `after` are left out.

    Raises:
        InputError: The two runs' settings make them incomparable.
    """
    require_comparable(before, after)
    ordinary, recent = ([run for run in runs if not obstacle(run, after)] for runs in (ordinary, recent))
    series = RunSeries(ordinary, recent or [before], after, dated)
    changes = Changes(series)
    drift = _drift(changes, _at_fault(changes), changes.total.moved)
    if drift.drifted or not recent:
        return drift
    return _slide(Changes(replace(series, baseline=[before]))) or drift


def _at_fault(changes: Changes) -> list[int]:
    explained = changes.broken | changes.swapped
    named = changes.shares.causes(changes.moved, changes.judged, explained)
    if changes.total.moved and changes.broken[named].any():
        # A fault can saturate the model. What little then moves it has a large share, and gained nothing.
        shares, total = changes.shares, changes.total
        gain = shares.after * total.after - shares.before * total.before
        idle = (shares.after > shares.before) & (gain < LEAST_POINTS * total.before)
        named = [at for at in named if explained[at] or not idle[at]]
    # A broken feature changes what the others are worth, which is no fault of theirs.
    return named or changes.collapsed()


def _slide(changes: Changes) -> Drift | None:
    """A rolling baseline follows a slide, so the shares are also held to the first one, more loosely."""
    slid = changes.shares.moved(changes.judged, _SLIDE)
    named = changes.shares.causes(slid, changes.judged, changes.broken & slid)
    if not named:
        return None
    drift = _drift(changes, named, total_moved=False)
    return replace(drift, slid=True, reasons=tuple(f"Little by little, {reason}" for reason in drift.reasons))


def _drift(changes: Changes, named: list[int], total_moved: bool) -> Drift:
    features = changes.features
    reasons = [changes.sentence(at) for at in named]
    if total_moved:
        reasons.append(changes.total_sentence())
    return Drift(
        verdict="drifted" if reasons else "ok",
        features=tuple(features[named]),
        reasons=tuple(reasons),
        notes=(
            *changes.notes(named),
            *_model_notes(changes.series),
            *_baseline_notes(changes.series, bool(reasons)),
        ),
        table=changes.table(named),
        ndcg=changes.ndcg(),
        model_changed=changes.series.model_changed,
        total_before=changes.total.before,
        total_after=changes.total.after,
        appeared=tuple(features[changes.appeared]),
        vanished=tuple(features[changes.vanished]),
        fell_to_zero=tuple(features[changes.silenced]),
    )


def _baseline_notes(series: RunSeries, drifted: bool) -> list[str]:
    before, after = sum(run.scores.rows for run in series.baseline), series.after.scores.rows
    if not drifted or _SMALL_BASELINE * before > after:
        return []
    return [
        f"The baseline has only {before:,} rows against this run's {after:,}. If it is not typical, pin another."
    ]


def _model_notes(series: RunSeries) -> list[str]:
    if not series.model_changed:
        return []
    known = all(run.model_fingerprint for run in (*series.baseline, series.after))
    what = "is not the baseline's" if known else "has no fingerprint and may have changed"
    return [f"The model {what}, so a retrain's own variation was allowed for."]
