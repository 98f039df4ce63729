"""Numbers, times, names and verdicts as a reader sees them, on every page."""

import math
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Literal

Tone = Literal["good", "warn", "bad", "plain"]

MISSING = "\N{EN DASH}"
SCREENED = "\N{DAGGER}"
SCREENED_NOTE = f"{SCREENED} Screened on a few rows only (stage 1), so the figure is rough."

TONES: dict[str, Tone] = {
    **dict.fromkeys(["ok", "accepted"], "good"),
    "shifted": "plain",
    **dict.fromkeys(
        ["stopped", "accepted by hand", "slow decay", "weak model", "incomparable", "too few rows", "empty"],
        "warn",
    ),
    **dict.fromkeys(["drifted", "degraded", "lost importance", "failed", "overdue"], "bad"),
}
FINDINGS: dict[str, tuple[str, Tone]] = {
    "weak_model": ("Weak model", "warn"),
    "leakage": ("Possible leak", "warn"),
    "overfit": ("Overfitting", "warn"),
    "segment": ("Segment", "warn"),
    "correlated": ("Correlated", "plain"),
    "unused": ("Unused", "plain"),
    "constant": ("Constant", "plain"),
}
# XML cannot hold control characters, nor UTF-8 half of a surrogate pair. An override would reverse what follows it.
_PICTURES = {code: 0x2400 + code for code in range(0x20)} | dict.fromkeys(
    [*range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF], 0xFFFD
)
_LEFTWARD = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_HAS_LEFTWARD = re.compile(f"[{_LEFTWARD}]")
_QUOTED_OR_LEFTWARD = re.compile(
    rf"(?<=(?<!\w)')[^']+(?='(?!\w))|[{_LEFTWARD}][\w{_LEFTWARD}]*(?: [{_LEFTWARD}][\w{_LEFTWARD}]*)*"
)


def visible(text: object) -> str:
    """The text as typed, with a symbol for each character that has no shape."""
    return str(text).translate(_PICTURES)


def in_order(text: str) -> str:
    """A sentence in which right-to-left names keep their places, and draw no neighbour into their direction."""
    if " " not in text or not _HAS_LEFTWARD.search(text) or not re.search("[A-Za-z']", text):
        return text

    def isolated(found: re.Match[str]) -> str:
        name = found[0]
        return (
            f"\N{FIRST STRONG ISOLATE}{name}\N{POP DIRECTIONAL ISOLATE}"
            if _HAS_LEFTWARD.search(name)
            else name
        )

    return _QUOTED_OR_LEFTWARD.sub(isolated, text)


def known(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def points(value: float | None, sign: str = "") -> str:
    """A share. Only a feature with no share at all reads 0."""
    if value is None or not known(value):
        return MISSING
    if abs(value) < 0.05:
        return "0" if value <= 0 or sign else "<0.1"
    return f"{value:{sign}.1f}"


def moved(value: float | None) -> str:
    """A change of a share."""
    return points(value, "+")


def percent(value: float | None) -> str:
    return f"{points(value)}%" if known(value) else MISSING


def part(value: float | None) -> str:
    """From 0 to 1, in percent."""
    return percent(None if value is None else 100 * value)


def change(value: float | None) -> str:
    """A part of what was before, in percent and with its sign."""
    if value is None or not known(value):
        return MISSING
    return f"{signed(100 * value) if abs(value) >= 1 else points(100 * value, '+')}%"


def figure(value: float | None) -> str:
    if value is None or not known(value):
        return MISSING
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value + 0.0:.3g}"


def amount(value: float | None) -> str:
    """A value of a column, which may be a year or a latitude: with all its digits, and no comma in the thousands."""
    if value is None or not known(value):
        return MISSING
    return f"{value + 0.0:,.12g}" if abs(value) >= 10_000 else f"{value + 0.0:.7g}"


def signed(value: float | None) -> str:
    return f"+{figure(value)}" if value is not None and known(value) and value > 0 else figure(value)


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
