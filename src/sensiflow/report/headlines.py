"""A run's verdict or a monitor's state in a headline, the same on every page and in the terminal."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from sensiflow.drawing.words import FINDINGS, MISSING, TONES, Tone, counted, part, signed
from sensiflow.drift.check import Check
from sensiflow.errors import listed
from sensiflow.report.score_sheets import CANDIDATE, IN_SERVICE
from sensiflow.result import Result
from sensiflow.result_parts import Finding

if TYPE_CHECKING:
    from sensiflow.monitoring.status import Status
    from sensiflow.report.shifts import Shift
    from sensiflow.store.runs import Run

BY_HAND = "accepted by hand"
DECAYING = "No drift, but the model is slowly getting worse"
WEAK = "No drift, but the model is not clearly better than a constant guess"
EPISODE_STATES = {"drift": "drifted", "degradation": "degraded"}
UNMEASURED = {
    "failed": "This run failed",
    "empty": "There were no rows to measure",
    "withdrawn": "This run was withdrawn, and no longer counts",
    "thinned": "This run's figures were removed to save room",
}

_HEADLINES = {
    "overdue": "This monitor has stopped running",
    "failed": "The monitor's last run failed",
    "retired": "This monitor is retired",
    "no runs": "No run yet",
    "unchecked": "The last run was not checked for drift",
    "ok": "No drift from the baseline",
    "accepted": "The gate accepted the new model",
    BY_HAND: "The new model failed the gate, and was accepted by hand",
    "stopped": "The gate stopped the new model",
    "degraded": "The model does worse on the labels than it used to",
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
    "rows": ("Rows affected", part),
    "prediction_shift": ("Mean prediction", signed),
    "flipped": ("Decisions flipped", part),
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
    tone, headline = TONES[word(check)], state_headline(word(check), named(check))
    reasons = check.reasons
    if check.passed and not check.promoted:
        reasons = (*reasons, check.message)
    if check.decay:
        reasons = (*reasons, str(check.decay))
    if tone == "good":
        leaning = _leaning(result)
        # At the gate, the comparison says more than what the model leans on.
        if not check.comparison or leaning.tone == "warn":
            reasons = (*reasons, f"{leaning.headline}.", *leaning.reasons)
        muted = dict.fromkeys(fault.feature for fault in check.muted_faults)
        if muted and check.verdict == "ok":
            tone, headline = "plain", f"No drift, but for the muted {listed(muted, 3)}"
        if check.decay:
            tone, headline = "warn", DECAYING
        if weakness(result):
            tone, headline = "warn", WEAK if check.verdict == "ok" else f"{headline}, but it is a weak one"
    return Headline(tone, headline, reasons)


def weakness(result: Result) -> str | None:
    """The finding that the model is no better than a guess."""
    return next((each.message for each in result.findings if each.kind == "weak_model"), None)


def findings(result: Result, check: Check | None = None) -> tuple[Finding, ...]:
    """A feature that broke may have stopped moving the predictions, but it is not unused."""
    broken = {*check.features, *check.stuck} if check else set()
    return tuple(
        each for each in result.findings if each.kind != "unused" or broken.isdisjoint(each.features)
    )


def word(check: Check) -> str:
    """The verdict as a badge gives it."""
    return BY_HAND if check.verdict == "accepted" and check.reasons else check.verdict


def badges(check: Check) -> dict[str, str]:
    """What the verdict says of each feature that it names."""
    said = {"degraded": "lost importance", "accepted": "at fault"}.get(check.verdict, check.verdict)
    return dict.fromkeys(named(check), said)


def named(check: Check) -> tuple[str, ...]:
    """The features that a verdict is about: those at fault, or that lost their importance, or shifted."""
    return check.features or check.shifted


def state_headline(state: str, features: tuple[str, ...]) -> str:
    """Of a run's verdict or a monitor's state."""
    if state == "drifted":
        return f"Drift in {listed(features, 3) or 'the run as a whole'}"
    if state == "shifted":
        return f"The model leans differently on {listed(features, 3) or 'its features as a whole'}"
    return _HEADLINES[state]


def status_headline(status: "Status", shift: "Shift | None", decaying: bool) -> str:
    if status.state == "ok" and decaying:
        return DECAYING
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
    split = check.table is not None and "same_rows" in check.table
    if check.comparison:
        these = {"same_rows": f"{IN_SERVICE}, these rows"} if split else {}
        return {"before": f"{IN_SERVICE}, {compared_with(check)}", **these, "after": CANDIDATE}
    if split:  # Version 0.1.0 compared with the baseline's model, whether or not it served.
        return {"before": f"{before}, its rows", "same_rows": "Its model, these rows", "after": CANDIDATE}
    if check.verdict == "shifted":
        before = "Rolling baseline" if check.pooled_run_ids else f"Baseline ({compared_with(check)})"
    season = {"same_season": "A year before"} if check.season_run_id else {}
    return {"before": before, **season, "after": last}


def changes(table: pd.DataFrame) -> dict[str, str]:
    """The title of each column of changes in a check's table."""
    return {column: title for column, title in _CHANGES.items() if column in table}


def impact(check: Check, only: str | None = None) -> pd.DataFrame:
    """`Check.impact` in words, under titles. A column that is missing throughout is left out."""
    table = check.impact
    known = (table if only is None else table[table.index == only]).dropna(axis="columns", how="all")
    cells = {
        title: [MISSING if pd.isna(value) else shown(value) for value in known[column]]
        for column, (title, shown) in _IMPACT.items()
        if column in known
    }
    return pd.DataFrame(cells, index=known.index)


def candidate(run: "Run", overruled: Collection[int]) -> str:
    """What the gate made of a model that is not known to serve."""
    which = f"version {run.version}" if run.version else "a new model"
    if run.verdict == "accepted":
        who = "A person overruled the gate and" if run.run_id in overruled else "The gate"
        return f"{who} accepted {which} in run {run.run_id}. No audit has seen it in service yet."
    if run.verdict != "stopped":
        return f"The gate could not judge {which} in run {run.run_id}."
    why = (run.message or "").partition("\n")[0]
    return f"The gate stopped {which} in run {run.run_id}. {why}".rstrip()


def told(run: "Run", feature: str | None = None) -> list[str]:
    """A run's message in sentences: those on a feature, if there are any."""
    lines = (run.message or "").splitlines()
    return [line for line in lines if feature is not None and f"'{feature}'" in line] or lines


def replaced(run: "Run") -> str:
    return f"This run no longer counts: its window was measured again in run {run.replaced_by}."


def outcome(run: "Run", overruled: Collection[int] = ()) -> str:
    if run.run_id in overruled:
        return BY_HAND
    return run.verdict or ("unchecked" if run.status == "measured" else run.status)
