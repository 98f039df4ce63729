"""The gate's verdict on a retrained model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sensiflow.drift.changes import Changes
from sensiflow.drift.check import Check
from sensiflow.drift.comparable import obstacle, require_comparable
from sensiflow.drift.compare import compare, past_of
from sensiflow.drift.degradation import sentences
from sensiflow.drift.fault import Fault
from sensiflow.drift.faults import find_faults
from sensiflow.drift.gate_scores import Retrain, judge_scores
from sensiflow.drift.reliance import MAJORITY
from sensiflow.drift.score_wording import more
from sensiflow.drift.scores import Comparison, Degradation
from sensiflow.drift.side_by_side import from_stored
from sensiflow.drift.variation import RunSeries
from sensiflow.engine.analyses.findings import skill
from sensiflow.result import Result
from sensiflow.result_parts import Finding

_RESTS_ON = 75
_WORTH_RECOVERING = 0.02
_MINOR_SHARE = 8
_LEAK_GAIN, _LEAK_SKILL, _LEAK_LEAD = 0.3, 0.8, 8


def judge(
    stored: Result,
    candidate: Result,
    same_rows: Result | None = None,
    *,
    ordinary: Sequence[Result] = (),
    comparison: Comparison | None = None,
    retrains: Sequence[Retrain] = (),
    degradation: Degradation | None = None,
) -> Check:
    """Stop a candidate that scores worse, that newly leaks, or that has lost a feature or leans on others.

    Args:
        stored: The run from the history that stands for the model in service.
        candidate: The retrained model on today's rows.
        same_rows: That model on today's rows, or None if it is gone. It is left aside unless its
            fingerprint is the stored run's, since retraining often overwrites the old file.
        ordinary: Earlier runs that did not drift, oldest first. They teach how much retrains vary.
        comparison: The two models side by side. By default, from their results alone.
        retrains: Those that led to the model in service, the latest first.
        degradation: How far the candidate's loss is beyond the history's, where it cannot be paired.

    Its table is as in `Drift`, from the stored run to the candidate. With the model in service at hand, it
    also has that model's share on these rows (`same_rows`), and `change` split into `data_change` and `model_change`.

    Raises:
        InputError: The runs' settings make them incomparable.
    """
    candidate = _inert_as_zero(candidate)
    require_comparable(stored, candidate)
    if same_rows is not None and same_rows.model_fingerprint != stored.model_fingerprint:
        same_rows = None
    reference = same_rows or stored
    require_comparable(reference, candidate)
    ordinary = [run for run in ordinary if not obstacle(run, candidate)]
    series = RunSeries(ordinary, [reference], candidate, paired=same_rows is not None, on_trial=True)
    changes = Changes(series, [] if same_rows else _faults(stored, candidate, ordinary))

    comparison = comparison or from_stored(reference, candidate)
    scored = judge_scores(comparison, candidate, retrains)

    leaks = _new_leaks(candidate, [stored, reference])
    leaking = changes.features.get_indexer([name for leak in leaks for name in leak.features]).tolist()
    taking_over = [
        at for at in np.flatnonzero(changes.moved).tolist() if _takes_over(changes, at, comparison, stored)
    ]
    named, excused = _at_fault(changes, leaking + taking_over, comparison, is_worse=bool(scored.reasons))
    beyond = sentences(degradation, candidate) if degradation else scored.reasons
    reasons = [*(leak.message for leak in leaks), *beyond, *map(changes.sentence, named)]
    if taking_over and not leaks and comparison.loss_change:
        reasons.append(
            f"With it the loss is {more(comparison.loss_change.value)}, so it may leak the target. "
            "Check that it is known at the time of prediction."
        )
    if changes.total.after <= 0 < changes.total.before:
        reasons.insert(0, "No feature moves the candidate's predictions on these rows.")
    named = list(dict.fromkeys(leaking + named))
    table = changes.table(named)
    notes = _data_notes(stored, same_rows, ordinary) if same_rows else _fallback_notes(changes, named)
    notes += scored.notes
    notes += [f"It leans on other things, at no cost: {changes.sentence(at)}" for at in excused]
    notes += changes.notes(named)
    if changes.total.moved:
        notes.append(changes.total_sentence())
    if "importance" in candidate.table and "importance_change" not in table:
        notes.append("Neither scores nor importances were compared, since the stored run has no labels.")
    return Check(
        verdict="stopped" if reasons else "accepted",
        features=tuple(changes.features[named]),
        reasons=tuple(reasons),
        notes=tuple(notes),
        table=_split(table, stored) if same_rows else table,
        ndcg=changes.ndcg(),
        comparison=comparison,
    )


def stuck(stored: Result, candidate: Result, ordinary: Sequence[Result] = ()) -> tuple[str, ...]:
    """The features that drifted by coming to hold one value. That is the data's doing, and stops no model."""
    faults = _faults(stored, _inert_as_zero(candidate), ordinary)
    single = {name for name, summary in candidate.summaries.items() if summary.distinct == 1}
    return tuple(dict.fromkeys(str(fault.feature) for fault in faults if fault.feature in single))


def _faults(stored: Result, rows: Result, ordinary: Sequence[Result]) -> list[Fault]:
    """What is wrong with the data that the gate was given."""
    return find_faults(past_of(stored, rows, ordinary))[0]


def _inert_as_zero(candidate: Result) -> Result:
    """R² is undefined for a model that always predicts the same. Such a model is to be stopped, not skipped."""
    if candidate.table["share"].notna().any():
        return candidate
    table = candidate.table.assign(share=0.0, sensitivity=0.0)
    return replace(candidate, table=table, scores=replace(candidate.scores, total_sensitivity=0.0))


def _at_fault(
    changes: Changes, leaking: list[int], comparison: Comparison, is_worse: bool
) -> tuple[list[int], list[int]]:
    """The features that stop the candidate, and those that would have, but for its score."""
    shares, change = changes.shares, comparison.loss_change
    moved = shares.causes(changes.moved, changes.judged, changes.broken & changes.moved)
    # Beside a leak nothing else matters, so the others' collapse would only hide the cause.
    if leaking:
        return [at for at in dict.fromkeys(leaking) if changes.moved[at]], []
    collapsed = changes.collapsed()
    named = list(dict.fromkeys(moved + collapsed))
    if is_worse or change is None or change.value > 0:
        return named, []
    # A feature that a better one replaced is no loss. One that was spoiled leaves the old model something to add.
    recoverable = comparison.error_to_recover
    has_newcomer = (changes.appeared | changes.importances.jumped).any()
    allowed = max(_WORTH_RECOVERING, -change.value / 2 if has_newcomer else 0)
    replaced = change.high < 0 and (has_newcomer if recoverable is None else recoverable <= allowed)
    # Sound retrains trade minor features for their likes.
    lost = [at for at in collapsed if shares.before[at] >= _MINOR_SHARE]
    return (lost, []) if lost and not replaced else ([], named)


def _takes_over(changes: Changes, at: int, comparison: Comparison, stored: Result) -> bool:
    """As a leak does. With labels the score must be too good, or leap while all other features idle."""
    before, after, change = changes.shares.before[at], changes.shares.after[at], comparison.loss_change
    # A leak that was written over a column may sway the model in service too, on these rows.
    if after <= max(MAJORITY, 3 * min(before, stored.table["share"].get(changes.features[at], 0))):
        return False
    if change is None:
        return True
    stands_alone = after >= _LEAK_LEAD * np.nanmax(np.delete(changes.shares.after, at), initial=0)
    is_too_good = change.value < 0 and skill(changes.series.after.scores) >= _LEAK_SKILL
    return is_too_good or bool(stands_alone and change.value <= -_LEAK_GAIN)


def _new_leaks(candidate: Result, earlier: Sequence[Result]) -> list[Finding]:
    return [leak for leak in _leaks(candidate) if not any(_had(run, leak) for run in earlier)]


def _had(run: Result, leak: Finding) -> bool:
    if "importance" in run.table:
        return any(set(old.features).issuperset(leak.features) for old in _leaks(run))
    # Without labels nothing was suspected, but a model that rested on the same features is no different.
    return bool(run.table["share"].reindex(leak.features, fill_value=0).sum() > _RESTS_ON)


def _leaks(run: Result) -> list[Finding]:
    return [finding for finding in run.findings if finding.kind == "leakage"]


def _data_notes(stored: Result, same_rows: Result, ordinary: Sequence[Result]) -> list[str]:
    drift = compare(stored, same_rows, ordinary=ordinary)
    reasons = drift.reasons[:1] if drift.verdict == "degraded" else drift.reasons
    return [f"The data has changed, under the model in service too: {reason}" for reason in reasons]


def _fallback_notes(changes: Changes, named: Sequence[int]) -> list[str]:
    return [
        "The model in service is not at hand, so the candidate was compared with its stored run. What the model "
        "did cannot be told from what the data did.",
        *(
            f"The data has changed: {changes.sentence(at)}"
            for at in np.flatnonzero(changes.broken).tolist()
            if at not in named
        ),
    ]


def _split(table: pd.DataFrame, stored: Result) -> pd.DataFrame:
    before, between = stored.table["share"].reindex(table.index, fill_value=0), table["before"]
    return table.assign(
        before=before,
        change=table["after"] - before,
        same_rows=between,
        data_change=between - before,
        model_change=table["change"],
    )
