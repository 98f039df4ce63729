"""The rows of the charts on how well a model did: its score over time, and two models' calibration."""

from dataclasses import dataclass

from sensiflow.drawing import words
from sensiflow.drawing.figures import Figure, Row, plain
from sensiflow.drift.scores import Comparison
from sensiflow.monitoring import trend
from sensiflow.report.score_sheets import CANDIDATE, IN_SERVICE, metric_note, score_name
from sensiflow.report.timeline import DOTTED_RUNS, Timeline
from sensiflow.store.runs import Run

# A candidate that was trained in another unit scores thousands of times worse, and would flatten the line.
_REACH = 4


@dataclass(frozen=True)
class ScoreTrend:
    name: str
    """The metric, and which way is better."""
    note: str
    figure: Figure
    off_scale: list[Run]
    """The candidates that are too far from the line to be drawn."""


def over_time(timeline: Timeline) -> ScoreTrend | None:
    """None where fewer than two runs have a score."""
    lines = trend.scored(timeline.lines)
    if not lines:
        return None
    latest = lines[-1][-1]
    line_of = {run.run_id: number for number, line in enumerate(lines) for run in line}
    scored = [
        run
        for run in timeline.runs
        if run.run_id in line_of
        or (run.kind == "gate" and run.metric == latest.metric and words.known(run.score))
    ]
    if len(scored) < 2:
        return None
    result = timeline.history.load(latest.run_id)
    scores = result.scores
    served = [run.score or 0 for line in lines for run in line]
    reach = _REACH * max(max(served) - min(served), scores.loss or 0)
    off_scale = [run for run in scored if not min(served) - reach <= (run.score or 0) <= max(served) + reach]
    episodes = [each for each in timeline.episodes.all if each.kind == "degradation"]
    rows: list[Row] = []
    for run in (each for each in scored if each not in off_scale):
        row: Row = {"at": timeline.positions[run.run_id], "line": line_of.get(run.run_id)}
        if row["line"] is None:
            row["mark"] = timeline.gate_mark(run)
        elif run.verdict in ("degraded", "drifted"):
            row["mark"] = run.verdict
        elif len(scored) <= DOTTED_RUNS:
            row["mark"] = "plain"
        rows.append(row | {"value": plain(run.score), "label": words.figure(run.score)})
    name = score_name(latest.metric, scores.score, scores.loss)
    figure = Figure("score", f"The score by run: {name}", rows + timeline.bands(episodes))
    return ScoreTrend(name, metric_note(latest.metric, result.task), figure, off_scale)


def calibration(comparison: Comparison) -> Figure | None:
    sides = {IN_SERVICE: comparison.in_service, CANDIDATE: comparison.candidate}
    rows: list[Row] = [
        {"side": title, "served": title == IN_SERVICE, "predicted": plain(predicted), "label": plain(label)}
        for title, side in sides.items()
        if side.performance
        for predicted, label in side.performance.calibration
        if words.known(predicted) and words.known(label)
    ]
    if not rows:
        return None
    values = [row[axis] for row in rows for axis in ("predicted", "label")]
    diagonal = [{"predicted": end, "label": end} for end in (min(values), max(values))]
    return Figure(
        "calibration", "The mean label against the mean prediction, for both models", rows + diagonal
    )
