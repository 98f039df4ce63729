"""Which symptoms follow from others, and which are news to an episode that is already open."""

from collections.abc import Sequence
from dataclasses import replace

from sensiflow.drift.fault import Fault, FaultKind

_BRINGS: dict[FaultKind, tuple[FaultKind, ...]] = {
    "type": ("gap", "unknown", "stuck", "woke", "pile", "amounts", "mix", "relation"),
    "gap": ("mix", "relation"),
    "unknown": ("stuck", "pile", "mix", "relation"),
    "stuck": ("pile", "amounts", "mix", "relation"),
    "woke": ("pile", "amounts", "mix", "relation"),
    "pile": ("amounts", "mix", "relation"),
    "amounts": ("relation",),
    "mix": ("pile", "relation"),
}
_MORE_ROWS = 2
_LEAST_POINTS, _MOST_POINTS = 0.1, 0.35
_FARTHER = 5
_SAME_FACTOR = 0.05


def distinct(found: Sequence[Fault], episode: Sequence[Fault]) -> list[Fault]:
    """One column's faults, the plainest first, without those that an earlier one brings with it."""
    kept: list[Fault] = []
    for fault in found:
        if fault.factor:  # Another unit moves the piles, and is the better name for that.
            kept = [each for each in kept if each.kind != "pile"]
        if any(each.kind == fault.kind for each in kept):
            continue
        # In an open episode, one symptom must not hide another that has come since.
        its_own = any(each.kind == fault.kind for each in episode) or _lies_farther(fault, episode)
        if not any(_brings(each, fault) for each in kept) or (fault.kind == "amounts" and its_own):
            kept.append(fault)
    distance = max((fault.distance for fault in found), default=0)
    return [with_news(replace(fault, distance=distance), episode) for fault in kept]


def with_news(fault: Fault, episode: Sequence[Fault]) -> Fault:
    """A symptom is news if its episode has not shown it, or if it is now clearly worse."""
    told = [each for each in episode if each.column == fault.column]
    same = [each for each in told if each.kind == fault.kind]
    if same:
        rows = max(each.rows for each in same)
        news = fault.rows >= min(max(_MORE_ROWS * rows, rows + _LEAST_POINTS), rows + _MOST_POINTS)
    else:
        news = not any(_brings(each, fault) for each in told)
    if fault.factor and not any(abs((each.factor or 0) / fault.factor - 1) < _SAME_FACTOR for each in told):
        news = True
    return replace(fault, news=news or (fault.kind == "amounts" and _lies_farther(fault, told)))


def _brings(cause: Fault, other: Fault) -> bool:
    """A default in a few rows moves the whole column's level, but a few gaps change little else."""
    enough = (
        other.kind == "amounts" or _MORE_ROWS * cause.rows >= other.rows or cause.kind in ("pile", "amounts")
    )
    return other.kind in _BRINGS.get(cause.kind, ()) and enough


def _lies_farther(fault: Fault, episode: Sequence[Fault]) -> bool:
    return bool(episode) and fault.distance >= _FARTHER * max(1, *(each.distance for each in episode))
