"""A run's verdict or a monitor's state in a headline, the same on every page and in the terminal."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from sensiflow.drawing.words import FINDINGS, MISSING, TONES, Tone, counted, percent, signed
from sensiflow.drift.check import Check
from sensiflow.errors import listed
from sensiflow.result import Result

if TYPE_CHECKING:
    from sensiflow.monitoring.status import Status
    from sensiflow.report.shifts import Shift
    from sensiflow.store.runs import Run

_HEADLINES = {
    "overdue": "This monitor has stopped running",
    "failed": "The monitor's last run failed",
    "no runs": "No run yet",
    "unchecked": "The last run was not checked for drift",
    "ok": "No drift from the baseline",
    "accepted": "The gate accepted the new model",
    "stopped": "The gate stopped the new model",
    "incomparable": "Drift could not be checked",
    "too few rows": "Too few rows for a verdict",
}
_CHANGES = {
    "change": "Change",
    "season_change": "Change in a year",
    "data_change": "By the data",
    "model_change": "By the model",
}
_IMPACT: dict[str, tuple[str, Callable[[Any], str]]] = {
    "rows": ("Rows affected", lambda part: percent(100 * part)),
    "prediction_shift": ("Mean prediction", signed),
    "flipped": ("Decisions flipped", lambda part: percent(100 * part)),
    "segment": ("Where", str),
}


@dataclass(frozen=True)
class Headline:
    tone: Tone
    headline: str
    reasons: tuple[str, ...] = ()


def verdict(result: Result, check: Check | None = None) -> Headline:
    if check is None or check.verdict == "baseline":
        return _leaning(result)
    reasons = check.reasons
    if TONES[check.verdict] == "good":
        leaning = _leaning(result)
        reasons = (*reasons, f"{leaning.headline}.", *leaning.reasons)
    return Headline(TONES[check.verdict], state_headline(check.verdict, named(check)), reasons)


def named(check: Check) -> tuple[str, ...]:
    """The features that a verdict is about: those at fault, or those that shifted."""
    return check.features or check.shifted


def state_headline(state: str, features: tuple[str, ...]) -> str:
    """Of a run's verdict or a monitor's state."""
    if state == "drifted":
        return f"Drift in {listed(features, 3) or 'the run as a whole'}"
    if state == "shifted":
        return f"The model leans differently on {listed(features, 3) or 'its features as a whole'}"
    return _HEADLINES[state]


def status_headline(status: "Status", shift: "Shift | None") -> str:
    shifted = shift.check.shifted if shift and status.state == "shifted" else ()
    return state_headline(status.state, status.drifted_features or shifted)


def _leaning(result: Result) -> Headline:
    shares = result.table["share"]
    moving = shares[shares > 0]
    if moving.empty:
        headline = (
            "No feature moves the predictions" if shares.notna().any() else "No share could be measured"
        )
        return Headline("warn", headline)
    leaders = moving.iloc[: min(3, int((moving.cumsum() < 75).sum()) + 1)]
    one = len(leaders) == 1
    reasons = [
        f"{'It carries' if one else 'Together they carry'} {leaders.sum():.0f}% of the model's sensitivity, "
        f"among {counted(len(shares), 'feature')}."
    ]
    doubts = dict.fromkeys(FINDINGS[each.kind] for each in result.findings)
    grave = [title.lower() for title, tone in doubts if tone == "warn"]
    if grave:
        reasons.append(f"Read the findings before you trust it: {', '.join(grave)}.")
    headline = f"The model leans most on {listed(leaders.index)}"
    return Headline("warn" if grave else "plain", headline, tuple(reasons))


def compared_with(check: Check) -> str:
    """What the figures before are of."""
    ids = check.pooled_run_ids or (check.baseline_run_id,)
    return f"the mean of {len(ids)} runs from {ids[0]} to {ids[-1]}" if len(ids) > 1 else f"run {ids[0]}"


def sides(check: Check, last: str = "This run") -> dict[str, str]:
    """The title of each column of shares in a check's table."""
    before = compared_with(check).capitalize()
    if check.table is not None and "same_rows" in check.table:
        return {"before": f"{before}, its rows", "same_rows": "Its model, these rows", "after": "Candidate"}
    if check.verdict == "shifted":
        before = "Rolling baseline" if check.pooled_run_ids else f"Baseline ({compared_with(check)})"
    season = {"same_season": "A year before"} if check.season_run_id else {}
    return {"before": before, **season, "after": last}


def changes(table: pd.DataFrame) -> dict[str, str]:
    """The title of each column of changes in a check's table."""
    return {column: title for column, title in _CHANGES.items() if column in table}


def impact(check: Check) -> pd.DataFrame:
    """`Check.impact` in words, under titles. A column that is missing throughout is left out."""
    known = check.impact.dropna(axis="columns", how="all")
    cells = {
        title: [MISSING if pd.isna(value) else shown(value) for value in known[column]]
        for column, (title, shown) in _IMPACT.items()
        if column in known
    }
    return pd.DataFrame(cells, index=known.index)


def candidate(run: "Run") -> str:
    """What the gate made of a model that is not known to serve."""
    which = f"version {run.version}" if run.version else "a new model"
    if run.verdict == "accepted":
        return f"The gate accepted {which} in run {run.run_id}. No audit has seen it in service yet."
    did = "stopped" if run.verdict == "stopped" else "could not judge"
    return f"The gate {did} {which} in run {run.run_id}."


def replaced(run: "Run") -> str:
    return f"This run no longer counts: its window was measured again in run {run.replaced_by}."


def outcome(run: "Run") -> str:
    return run.verdict or ("unchecked" if run.status == "measured" else run.status)
