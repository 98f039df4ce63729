"""A part of a result: how two features act together. It holds statistics only, never data rows."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class PairCurve:
    """The mean prediction along one feature, at a few values of another. Parallel lines mean no interaction."""

    along: str
    """A feature, or the column of a group whose values the grid has."""
    by: str
    kind: Literal["number", "category", "time"]
    """That of `along`."""
    grid: tuple[float | str, ...]
    """The values of `along`: numbers, category names, or ISO times."""
    levels: tuple[float | str, ...]
    """The values of `by`."""
    means: tuple[tuple[float, ...], ...]
    """A line for each level, with a mean for each point of the grid."""
    scale: str
    """What the means are of, such as log-odds."""
    output: str | None
    """The class, or the position among several outputs."""
