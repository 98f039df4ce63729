"""What the charts of segments and of pairs share: rows placed by the pixel, under a legend of users' names."""

from collections.abc import Sequence
from typing import Any

import altair as alt

from sensiflow.drawing.theme import ON_PAPER, Palette, styled

WIDTH = 520
LINE = 17
"""The height of a legend's line."""


def placed(rows: Sequence[dict[str, Any]]) -> alt.Chart:
    """Each row has its `y` in pixels from the top."""
    return alt.Chart(alt.InlineData(list(rows))).encode(y=alt.Y("y:Q").scale(None))


def entries(names: Sequence[str]) -> alt.Chart:
    """A line for each name, whose position among them is its `key`."""
    return placed([{"name": name, "key": at, "y": LINE * at + 6} for at, name in enumerate(names)])


def one_under_another(charts: Sequence[alt.LayerChart], palette: Palette = ON_PAPER) -> alt.VConcatChart:
    stack: Any = alt.vconcat(*charts, spacing=32).resolve_scale(color="independent", shape="independent")
    return styled(stack, palette).properties(padding=14, background=palette.paper)  # type: ignore[return-value]
