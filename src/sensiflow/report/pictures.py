"""A feature's values before and after a change, and the segments in which a fault lies."""

from collections.abc import Mapping
from dataclasses import dataclass

from sensiflow.drawing.figures import Figure
from sensiflow.drawing.value_figures import MOST_BARS, Values, part_bars, value_bars
from sensiflow.drift.check import Check
from sensiflow.drift.comparable import columns_of
from sensiflow.drift.fault import Fault
from sensiflow.result import Result

_MOST_COLUMNS = 2
# By the kind of fault, the figure of a sketch that shows it in each segment.
_BY_SEGMENT = {
    "gap": ("missing", "Rows with no value"),
    "unknown": ("unknown", "Rows with a value that is new to the model"),
    "stuck": ("commonest", "Rows with the segment's commonest value"),
    "pile": ("commonest", "Rows with the segment's commonest value"),
}
_RANK = ("rank", "How high its values rank among all rows (50% is the middle)")


@dataclass(frozen=True)
class Picture:
    column: str
    values: Figure
    estimated: bool
    """It has ranges, whose parts are read off quantiles."""
    by_segment: Figure | None


def of(feature: str, sides: Mapping[str, Result], check: Check | None) -> list[Picture]:
    """`sides` are two runs by short titles, and `check` is the second's. Of a group, the columns at fault."""
    faults = [each for each in (check.faults if check else ()) if each.feature == feature and each.column]
    at_fault = bool(check and check.drifted and feature in check.features)
    columns = [each.column for each in faults if each.column] or columns_of([*sides.values()][-1], feature)
    known = [name for name in dict.fromkeys(columns) if all(name in run.summaries for run in sides.values())]
    made = []
    for column in known[:_MOST_COLUMNS]:
        values = {
            title: Values(run.summaries[column], run.profile.sketches.get(column) if run.profile else None)
            for title, run in sides.items()
        }
        confined = next((each for each in faults if each.column == column and each.segment), None)
        estimated = any(each.summary.quantiles for each in values.values())
        by_segment = _by_segment(confined, sides) if confined else None
        made.append(Picture(column, value_bars(column, values, at_fault), estimated, by_segment))
    return made


def _by_segment(fault: Fault, sides: Mapping[str, Result]) -> Figure | None:
    """The segments that have the fault come first."""
    assert fault.segment and fault.column
    figure, description = _BY_SEGMENT.get(fault.kind, _RANK)
    before, after = (_parts(run, fault, figure) for run in sides.values())
    inside = [value for value in after if value in fault.segment.values]
    shown = [*inside[: MOST_BARS - 2], *(value for value in after if value not in inside)]
    parts = {
        f"{fault.segment.column} = {value}": (before.get(value), after[value]) for value in shown[:MOST_BARS]
    }
    return part_bars(description, list(sides), parts, at_fault=True) if parts else None


def _parts(run: Result, fault: Fault, figure: str) -> dict[str, float]:
    """By the values of the column that the fault is confined by."""
    sketch = run.profile.sketches.get(fault.column or "") if run.profile else None
    if not (run.profile and sketch and fault.segment):
        return {}
    # A sketch leaves out a figure that is 0 throughout.
    absent = (0,) * len(run.profile.segments) if figure in ("missing", "unknown") else ()
    percents = zip(run.profile.segments, sketch.by_segment.get(figure, absent), strict=False)
    return {
        value: percent / 100 for (column, value, _), percent in percents if column == fault.segment.column
    }
