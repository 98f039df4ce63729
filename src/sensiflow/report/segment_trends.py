"""A monitor's segments over time."""

from dataclasses import dataclass

import pandas as pd

from sensiflow.drawing import words
from sensiflow.drawing.figures import Figure, Row, plain
from sensiflow.report.timeline import DOTTED_RUNS, Timeline
from sensiflow.result import Result
from sensiflow.store.segments import segments_of

# Each run's whole document is read.
_RUNS = 100
_PANELS = 8


@dataclass(frozen=True)
class SegmentTrends:
    feature: str | None
    """Without labels, the leader whose share is drawn in place of the score."""
    figures: dict[str, Figure]
    """By segment, those that moved most first."""
    segments: int
    runs: int


def over_time(timeline: Timeline, latest: Result) -> SegmentTrends | None:
    """Of the segments that the latest run has, in the runs that can be compared with it."""
    if latest.segments is None or not timeline.lines:
        return None
    run_ids = [run.run_id for run in timeline.lines[-1][-_RUNS:]]
    tables = list(segments_of(timeline.history.database, run_ids))
    scored = [table for table in tables if "score" in table]
    column, tables = ("score", scored) if len(scored) > 1 else ("share", tables)
    if len(tables) < 2:
        return None
    leader = latest.table.index[0]
    found = pd.concat(table[table["feature"] == leader] for table in tables).dropna(subset=column)
    present = set(zip(latest.segments["column"], latest.segments["value"], strict=True))
    series = {
        f"{key[0]} = {key[1]}": runs
        for key, runs in found.groupby(["column", "value"], sort=False)
        if key in present and len(runs) > 1
    }
    # By the gap between intervals, or small segments would lead by their noise.
    moved = sorted(
        series, key=lambda name: series[name][f"{column}_high"].min() - series[name][f"{column}_low"].max()
    )
    figures = {
        name: Figure("score", f"The {column} by run where {name}", _rows(timeline, series[name], column))
        for name in moved[:_PANELS]
    }
    return (
        SegmentTrends(None if column == "score" else leader, figures, len(series), len(tables))
        if figures
        else None
    )


def _rows(timeline: Timeline, runs: pd.DataFrame, column: str) -> list[Row]:
    shown = words.figure if column == "score" else words.percent
    return [
        {"at": timeline.positions[run["run_id"]], "line": 0, "value": plain(run[column])}
        | {end: plain(run[f"{column}_{end}"]) for end in ("low", "high")}
        | {"label": f"{shown(run[column])} in {words.counted(run['rows'], 'row')}"}
        | ({"mark": "plain"} if len(runs) <= DOTTED_RUNS else {})
        for run in runs.to_dict("records")
    ]
