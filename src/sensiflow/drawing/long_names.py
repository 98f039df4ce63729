"""Short forms of long names that keep them apart in a chart."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

# What a chart on a phone has room for at each end of a name, and in all.
_END = 10
_ROOM = 28
_KEPT_END = 4


def with_briefs(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """A chart cuts out a long name's middle. Names that differ only there get a `brief`, which keeps the difference."""
    alike = defaultdict(set)
    for name in (row["name"] for row in rows):
        alike[name[:_END], name[-_END:]].add(name)
    briefs: dict[str, str] = {}
    for names in (each for each in alike.values() if len(each) > 1):
        forks = sorted({_fork(*pair) for pair in pairwise(sorted(names))})
        briefs |= {name: _around(name, forks) for name in names}
    return [row | {"brief": briefs[row["name"]]} if row["name"] in briefs else row for row in rows]


def _fork(one: str, other: str) -> int:
    """Where two names part."""
    return next(at for at in range(len(one) + 1) if one[at : at + 1] != other[at : at + 1])


def _around(name: str, forks: Sequence[int]) -> str:
    width = max(1, (_ROOM - 2 * _KEPT_END - 1) // len(forks) - 1)
    kept = {*range(_KEPT_END), *range(len(name) - _KEPT_END, len(name))}
    kept |= {fork - width // 3 + step for fork in forks for step in range(width)}
    return "".join(
        letter if at in kept else "\N{HORIZONTAL ELLIPSIS}"
        for at, letter in enumerate(name)
        if at in kept or at - 1 in kept
    )
