"""Numbers, times, names and verdicts as a reader sees them, on every page."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Literal

from sensiflow.errors import listed
from sensiflow.result import Result

if TYPE_CHECKING:
    from sensiflow.monitoring.verdicts import Check
    from sensiflow.store.runs import Run

Tone = Literal["good", "warn", "bad", "plain"]

MISSING = "\N{EN DASH}"
SCREENED = "\N{DAGGER}"
SCREENED_NOTE = f"{SCREENED} Screened on a few rows only (stage 1), so the figure is rough."

TONES: dict[str, Tone] = {
    **dict.fromkeys(["ok", "accepted"], "good"),
    **dict.fromkeys(["stopped", "incomparable", "too few rows", "empty"], "warn"),
    **dict.fromkeys(["drifted", "failed", "overdue"], "bad"),
}
FINDINGS: dict[str, tuple[str, Tone]] = {
    "weak_model": ("Weak model", "warn"),
    "leakage": ("Possible leak", "warn"),
    "overfit": ("Overfitting", "warn"),
    "correlated": ("Correlated", "plain"),
    "unused": ("Unused", "plain"),
    "constant": ("Constant", "plain"),
}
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
# XML cannot hold control characters, nor UTF-8 half of a surrogate pair.
_PICTURES = {code: 0x2400 + code for code in range(0x20)} | dict.fromkeys(
    [*range(0x7F, 0xA0), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF], 0xFFFD
)


@dataclass(frozen=True)
class Verdict:
    tone: Tone
    headline: str
    reasons: tuple[str, ...] = ()


def verdict(result: Result, check: "Check | None" = None) -> Verdict:
    if check is None or check.verdict == "baseline":
        return _leaning(result)
    reasons = check.reasons
    if TONES[check.verdict] == "good":
        leaning = _leaning(result)
        reasons = (*reasons, f"{leaning.headline}.", *leaning.reasons)
    return Verdict(TONES[check.verdict], state_headline(check.verdict, check.features), reasons)


def state_headline(state: str, features: tuple[str, ...]) -> str:
    """Of a run's verdict or a monitor's state."""
    if state != "drifted":
        return _HEADLINES[state]
    return f"Drift in {listed(features, 3)}" if features else "Drift: the model behaves differently"


def _leaning(result: Result) -> Verdict:
    shares = result.table["share"]
    moving = shares[shares > 0]
    if moving.empty:
        headline = (
            "No feature moves the predictions" if shares.notna().any() else "No share could be measured"
        )
        return Verdict("warn", headline)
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
    return Verdict("warn" if grave else "plain", headline, tuple(reasons))


def outcome(run: "Run") -> str:
    return run.verdict or ("unchecked" if run.status == "measured" else run.status)


def visible(text: object) -> str:
    """The text as typed, with a symbol for each character that has no shape."""
    return str(text).translate(_PICTURES)


def known(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def points(value: float | None, sign: str = "") -> str:
    """A share. Only a feature with no share at all reads 0."""
    if value is None or not known(value):
        return MISSING
    if abs(value) < 0.05:
        return "0" if value <= 0 or sign else "<0.1"
    return f"{value:{sign}.1f}"


def percent(value: float | None) -> str:
    return f"{points(value)}%" if known(value) else MISSING


def figure(value: float | None) -> str:
    if value is None or not known(value):
        return MISSING
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value + 0.0:.3g}"


def between(low: float | None, high: float | None, shown: Callable[[float | None], str] = figure) -> str:
    return " to ".join(dict.fromkeys([shown(low), shown(high)])) if known(low) and known(high) else MISSING


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"


def day(seconds: float | None) -> str:
    """A time in a column's summary, which counts seconds from 1970."""
    return MISSING if seconds is None else f"{datetime(1970, 1, 1) + timedelta(seconds=seconds):%Y-%m-%d}"


def span(seconds: float) -> str:
    for noun, size in (("day", 86_400), ("hour", 3_600)):
        if seconds >= 2 * size:
            return counted(int(seconds // size), noun)
    return counted(int(seconds // 60), "minute") if seconds >= 60 else "under a minute"
