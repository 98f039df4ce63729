"""How much worse a model is, why and where, in sentences."""

from collections.abc import Sequence
from math import isclose

from sensiflow.drift.scores import Worse, WorseSegment
from sensiflow.drift.wording import figure, percent, rounded
from sensiflow.engine.analyses.paired import Change
from sensiflow.result import Task
from sensiflow.result_parts import Performance

_AS_A_FACTOR = 2


def loss_name(metric: str, score: float | None, loss: float | None) -> str:
    """Such as `1 - r2`, so that nobody takes the loss for the score."""
    is_the_rest = score is not None and loss is not None and isclose(score + loss, 1) and metric != "brier"
    return f"1 - {metric}" if is_the_rest else metric.removeprefix("neg_")


def more(change: float, up: str = "higher", down: str = "lower") -> str:
    """Such as `14% higher`, or `35 times higher`."""
    size = f"{rounded(1 + change)} times" if change >= _AS_A_FACTOR else _part(abs(change))
    return f"{size} {up if change >= 0 else down}"


def interval(change: Change) -> str:
    if change.low >= _AS_A_FACTOR:
        return f"{rounded(1 + change.low)} to {rounded(1 + change.high)} times"
    return " to ".join(f"{'+' if each >= 0 else '-'}{_part(abs(each))}" for each in (change.low, change.high))


def why(worse: Worse, task: Task, ranking_before: float | None, now: Performance) -> str:
    name = "AUC" if task == "classification" else "rank correlation"
    ranking = ""
    if now.ranking is not None and ranking_before is not None:
        ranking = f" ({name} {now.ranking:.3f} against {ranking_before:.3f})"
    if worse == "ranking":
        return f"The ranking of the rows got worse{ranking}, which recalibrating cannot mend."
    if worse == "both":
        return f"Both the ranking of the rows{ranking} and the scale got worse{_bias(now)}."
    return (
        f"Only the scale got worse{_bias(now)}. The rows are ranked about as well{ranking}, "
        "so recalibrating may mend it."
    )


def where(segments: Sequence[WorseSegment]) -> str:
    places = [
        f"{more(each.change)} where {each.segment} ({percent(each.rows)} of the rows)" for each in segments
    ]
    return f"The error is {', and '.join(places)}." if places else "No segment stands out from the others."


def _bias(now: Performance) -> str:
    """The output whose mean is furthest from the labels', if that is far enough to be the cause."""
    gaps = {name: abs(now.means[name] - mean) for name, mean in now.label_means.items() if name in now.means}
    name = max(gaps, key=gaps.__getitem__, default=None)
    if name is None or gaps[name] ** 2 < (now.error or 0) * (now.calibration_error or 0) / 4:
        return ""
    return (
        f": the mean {name} is {figure(now.means[name])}, and {figure(now.label_means[name])} in the labels"
    )


def _part(part: float) -> str:
    return f"{part:.1%}" if part < 0.095 else f"{part:,.0%}"
