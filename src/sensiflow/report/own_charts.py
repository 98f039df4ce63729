"""Charts that are built for one result, with their rows inside."""

from dataclasses import dataclass
from typing import Any

import altair as alt

from sensiflow.drawing import pair_charts, segment_charts
from sensiflow.drawing.theme import ON_PAGE, for_page
from sensiflow.result import Result


@dataclass(frozen=True)
class OwnChart:
    title: str
    about: str
    specification: dict[str, Any]

    @classmethod
    def of(cls, chart: alt.LayerChart) -> "OwnChart":
        """The page sets the title itself, where it can wrap."""
        specification = for_page(chart)
        title = specification.pop("title")
        return cls(title["text"], title["subtitle"], specification)


def of_segments(result: Result, column: str) -> OwnChart:
    assert result.segments is not None
    return OwnChart.of(segment_charts.segment_chart(result.segments, column, ON_PAGE))


def of_pairs(result: Result) -> list[OwnChart]:
    return [OwnChart.of(pair_charts.pair_chart(curve, ON_PAGE)) for curve in result.pair_curves]
