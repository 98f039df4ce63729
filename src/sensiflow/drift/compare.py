"""The verdict on a run: a fault or a loss that its monitor has never seen, a shift in the shares, or none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import pandas as pd

from sensiflow.drift.changes import Changes, points
from sensiflow.drift.check import Check
from sensiflow.drift.comparable import obstacle, require_comparable
from sensiflow.drift.degradation import decay, degradation, sentences
from sensiflow.drift.faults import find_faults
from sensiflow.drift.model_faults import model_faults
from sensiflow.drift.past import Past, Seen
from sensiflow.drift.unusual import STEP_RUNS
from sensiflow.drift.variation import RunSeries
from sensiflow.result import Result

_SLIDE = 2
_SLIGHT_FAULTS = 3
_SMALL_BASELINE = 3
_HEADINGS = {
    "drifted": "Drift",
    "degraded": "A higher loss, and no drift",
    "shifted": "A shift, and no drift",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Drift(Check):
    """A check of one run against another, with what else the comparison shows."""

    table: pd.DataFrame
    """A row per feature, the causes first: the share `before` and `after`, its `change`, `drifted`, `shifted` and
    `cause`. With labels in both runs, also `importance_before`, `importance_after` and `importance_change`."""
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
    """Under a rolling baseline, only the first baseline shows the shift. The table is then against that."""

    def __repr__(self) -> str:
        verdict = _HEADINGS.get(self.verdict, "No drift")
        table = self.table.head(10).to_string(float_format="{:.3g}".format)
        return "\n".join([f"{verdict} (NDCG {self.ndcg:.3f}).", *self.reasons, *self.notes, table])


def compare(
    before: Result,
    after: Result,
    *,
    ordinary: Sequence[Result] = (),
    recent: Sequence[Result] = (),
    dated: bool = False,
) -> Drift:
    """Say whether a feature has broken (`drifted`), the loss has risen (`degraded`) or the shares moved (`shifted`).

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
    return judge(past_of(before, after, ordinary, recent, dated), before, recent)


def past_of(
    before: Result,
    after: Result,
    ordinary: Sequence[Result],
    recent: Sequence[Result] = (),
    dated: bool = False,
) -> Past:
    """Of results that come without a monitor, and so without windows or faults."""
    require_comparable(before, after)
    earlier = dict.fromkeys([*([] if before in ordinary else [before]), *ordinary, *recent])
    return Past.of([Seen(run) for run in earlier], Seen(after), dated)


def judge(past: Past, baseline: Result, recent: Sequence[Result] = ()) -> Drift:
    """From stored statistics alone, so that a history can be judged again. The past holds the baseline too."""
    now = past.now
    require_comparable(baseline, now.result)
    recent = [run for run in recent if not obstacle(run, now.result)]
    series = RunSeries(past.ordinary()[-STEP_RUNS:], recent or [baseline], now.result, past.dated)
    past = _with_last_symptoms(past)
    faults, minor = find_faults(past)
    changes = Changes(series, faults)
    movers = _movers(changes)
    found, mute = [*faults, *model_faults(past, changes, movers)], past.policy.mute
    muted = tuple(fault for fault in found if fault.feature in mute)
    if (heard := [fault for fault in found if fault.feature not in mute]) != faults:
        changes = Changes(series, heard)
    named = [at for at in movers if changes.features[at] not in mute]
    # Where a muted feature has moved, the total has moved with it.
    drift = _drifted(changes) if heard else _shifted(changes, named, changes.total.moved and named == movers)
    if recent and not drift.reasons:
        drift = _slide(Changes(replace(series, baseline=[baseline])), mute) or drift
    notes = [f"Muted: {fault.sentence}" for fault in muted]
    notes += [f"Too slight to alert: {fault.sentence}" for fault in minor[:_SLIGHT_FAULTS]]
    return _with_scores(replace(drift, muted_faults=muted, notes=(*notes, *drift.notes)), past)


def with_season(drift: Drift, season: Result) -> Drift:
    """Beside the shares of a year before, which tell a season from a lasting change."""
    then = season.table["share"].reindex(drift.table.index, fill_value=0)
    table = drift.table.assign(same_season=then, season_change=drift.table["after"] - then)
    ago = [f" A year ago it was {points(then[name])}." for name in drift.shifted]
    reasons = tuple(reason + more for reason, more in zip_longest(drift.reasons, ago, fillvalue=""))
    return replace(drift, table=table, reasons=reasons)


def _with_scores(drift: Drift, past: Past) -> Drift:
    """A broken feature is the graver news, and the likely cause of a higher loss. A shift is the lesser."""
    if (found := degradation(past)) is None:
        return replace(drift, decay=decay(past))
    told = sentences(found, past.now.result)
    if drift.drifted:
        return replace(drift, degradation=found, reasons=(*drift.reasons, told[0]))
    features = tuple(each.feature for each in found.features)
    return replace(
        drift,
        verdict="degraded",
        degradation=found,
        reasons=tuple(told),
        notes=(*drift.reasons, *drift.notes),
        features=features,
        shifted=(),
        table=drift.table.assign(shifted=False, cause=drift.table.index.isin(features)),
    )


def _with_last_symptoms(past: Past) -> Past:
    """A run that 0.1.0 judged names its features and no symptoms, which its summaries still show."""
    *earlier, last = past.runs
    if not (earlier and last.at_fault) or last.faults:
        return past
    faults = [
        fault for fault in find_faults(Past(earlier, last, past.dated))[0] if fault.feature in last.at_fault
    ]
    return replace(past, runs=[*earlier, replace(last, faults=faults)])


def _movers(changes: Changes) -> list[int]:
    """The features whose shares moved, without those that were only pushed."""
    explained = changes.broken | changes.swapped
    named = changes.shares.causes(changes.moved, changes.judged, explained)
    # A broken feature changes what the others are worth, which is no fault of theirs.
    return named or changes.collapsed()


def _drifted(changes: Changes) -> Drift:
    at_fault = dict.fromkeys(fault.feature for fault in changes.faults if fault.feature is not None)
    named = changes.features.get_indexer(list(at_fault)).tolist()
    of_the_run = [fault.sentence for fault in changes.faults if fault.feature is None]
    drift = _described(changes, named, [*map(changes.sentence, named), *of_the_run])
    return replace(drift, verdict="drifted", features=tuple(at_fault), faults=tuple(changes.faults))


def _shifted(changes: Changes, named: list[int], total_moved: bool) -> Drift:
    reasons = [changes.sentence(at) for at in named] + ([changes.total_sentence()] if total_moved else [])
    drift = _described(changes, named, reasons)
    return replace(drift, verdict="shifted", shifted=tuple(changes.features[named])) if reasons else drift


def _slide(changes: Changes, mute: Sequence[str]) -> Drift | None:
    """A rolling baseline follows a slide, so the shares are also held to the first one, more loosely."""
    named = changes.shares.causes(
        changes.shares.moved(changes.judged, _SLIDE), changes.judged, changes.broken
    )
    named = [at for at in named if changes.features[at] not in mute]
    if not named:
        return None
    drift = _shifted(changes, named, total_moved=False)
    return replace(drift, slid=True, reasons=tuple(f"Little by little, {reason}" for reason in drift.reasons))


def _described(changes: Changes, named: list[int], reasons: list[str]) -> Drift:
    features, table = changes.features, changes.table(named)
    moved = table["drifted"]
    return Drift(
        verdict="ok",
        reasons=tuple(reasons),
        notes=(
            *changes.notes(named),
            *_model_notes(changes.series),
            *(_baseline_notes(changes.series) if reasons and not changes.faults else ()),
        ),
        table=table.assign(drifted=moved & bool(changes.faults), shifted=moved & (not changes.faults)),
        ndcg=changes.ndcg(),
        model_changed=changes.series.model_changed,
        total_before=changes.total.before,
        total_after=changes.total.after,
        appeared=tuple(features[changes.appeared]),
        vanished=tuple(features[changes.vanished]),
        fell_to_zero=tuple(features[changes.silenced]),
    )


def _baseline_notes(series: RunSeries) -> list[str]:
    before, after = sum(run.scores.rows for run in series.baseline), series.after.scores.rows
    if _SMALL_BASELINE * before > after:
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
