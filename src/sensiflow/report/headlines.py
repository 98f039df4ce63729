"""A run's verdict or a monitor's state in a headline, the same on every page and in the terminal."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sensiflow.drawing.words import FINDINGS, TONES, Tone, counted
from sensiflow.drift.check import Check
from sensiflow.errors import listed
from sensiflow.result import Result

if TYPE_CHECKING:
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
    return Headline(TONES[check.verdict], state_headline(check.verdict, check.features), reasons)


def state_headline(state: str, features: tuple[str, ...]) -> str:
    """Of a run's verdict or a monitor's state."""
    if state != "drifted":
        return _HEADLINES[state]
    return f"Drift in {listed(features, 3)}" if features else "Drift: the model behaves differently"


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


def sides(check: Check) -> dict[str, str]:
    """The title of each column of shares in a check's table."""
    before = compared_with(check).capitalize()
    if check.table is not None and "same_rows" in check.table:
        return {"before": f"{before}, its rows", "same_rows": "Its model, these rows", "after": "Candidate"}
    return {"before": before, "after": "This run"}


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
