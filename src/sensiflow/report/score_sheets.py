"""How well a model did, in tables: the gate's two models side by side, or a degraded run beside its past."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from sensiflow.drawing import words
from sensiflow.drift.check import Check
from sensiflow.drift.scores import Comparison, Degradation, Side, WorseSegment
from sensiflow.report.sheets import Entry, Sheet, sheet
from sensiflow.result import Result
from sensiflow.result_parts import Performance

IN_SERVICE, CANDIDATE = "In service", "Candidate"

_MOST_OUTPUTS = 3
_MOST_LISTED = 5
_WORSE = {
    "ranking": ("the ranking", "recalibrating would not mend it"),
    "scale": ("only the scale", "recalibrating would mend it"),
    "both": ("ranking and scale", "recalibrating would mend only a part"),
}


def better(score: float | None, loss: float | None) -> str:
    """Which way a score is better, or nothing where that cannot be told.

    A run does not keep its metric's direction. But a loss is the distance from the best score, which is 0 or 1.
    """
    if score is None or loss is None:
        return ""
    lower = math.isclose(score, loss)
    higher = math.isclose(score, -loss) or math.isclose(score + loss, 1)
    return "" if lower == higher else "lower is better" if lower else "higher is better"


def score_name(metric: object, score: float | None, loss: float | None) -> str:
    return ", ".join(filter(None, [str(metric), better(score, loss)]))


def metric_note(metric: object, task: str) -> str:
    """Where a metric is not what a reader would take it for."""
    summed = metric == "brier" and task == "classification"
    return "It sums over the classes, so for two it is twice scikit-learn's" if summed else ""


def of_result(result: Result) -> list[Sheet]:
    """A row for each metric."""
    entries: list[Entry] = []
    for name, each in result.by_metric.items():
        scores = each.scores
        cells = [scores.score, scores.loss, scores.constant_loss]
        if result.train_scores:
            cells.append(None if entries else result.train_scores.score)
        about = _about(each.metric, result.task, better(scores.score, scores.loss))
        entries.append(Entry(name, tuple(map(words.figure, cells)), about))
    on_train = ["Score on the training set"] if result.train_scores else []
    return sheet(["Metric", "Score", "Loss", "Loss of a constant guess", *on_train], entries)


def of_runs(runs: Mapping[str, Result]) -> list[Sheet]:
    """The scores of comparable runs, by their titles."""
    scores, last = [run.scores for run in runs.values()], [*runs.values()][-1]
    direction = max(better(each.score, each.loss) for each in scores)
    about = _about(last.settings.metric, last.task, direction)
    entries = [
        Entry(f"Score ({last.settings.metric})", tuple(words.figure(each.score) for each in scores), about)
    ]
    return sheet(["Each on its own rows", *runs], entries)


def of_check(check: Check, task: str) -> list[Sheet]:
    if check.comparison:
        return [*side_by_side(check.comparison, task), *differences(check.comparison)]
    return of_degradation(check.degradation) if check.degradation else []


def whose(comparison: Comparison) -> str:
    """Which models the sides are, and on which rows."""
    old, new = comparison.in_service, comparison.candidate
    served = f"version {old.version}, the model" if old.version else "the model"
    which = f"{IN_SERVICE} is {served} of run {old.run_id}."
    if new.version:
        which += f" The candidate is version {new.version}."
    if comparison.same_rows:
        return f"{which} Both were measured on the same rows."
    return f"{which} The model in service was not at hand, so its figures are that run's, on other rows."


def side_by_side(comparison: Comparison, task: str) -> list[Sheet]:
    sides = comparison.in_service, comparison.candidate
    done = [side.performance or Performance(means={}, deviations={}) for side in sides]

    def figures(of: Callable[[Side], float | None]) -> tuple[str, ...]:
        return tuple(words.figure(of(side)) for side in sides)

    direction = better(sides[1].score, sides[1].loss) or better(sides[0].score, sides[0].loss)
    ranking = "AUC" if task == "classification" else "rank correlation"
    entries = [
        Entry(
            f"Score ({comparison.metric})",
            figures(lambda side: side.score),
            _about(comparison.metric, task, direction),
        ),
        Entry("Loss", figures(lambda side: side.loss), "distance from a perfect score, lower is better"),
        Entry("Loss of a constant guess", figures(lambda side: side.constant_loss), "a model must beat it"),
        Entry(f"Ranking ({ranking})", tuple(words.figure(each.ranking) for each in done), "higher is better"),
        Entry(
            "Calibration error",
            tuple(words.part(each.calibration_error) for each in done),
            "the part of the error that recalibrating would remove, lower is better",
        ),
        *_means(*done),
    ]
    return sheet(["Figure", IN_SERVICE, CANDIDATE], entries)


def differences(comparison: Comparison) -> list[Sheet]:
    changes = sheet(["What the candidate changes", "By"], _changes(comparison))
    return [*changes, *_segments("Where the candidate is worse", comparison.segments)]


def of_degradation(degradation: Degradation) -> list[Sheet]:
    losses = [
        Entry("This run", (words.figure(degradation.loss),), "lower is better"),
        Entry("Usual", (words.figure(degradation.usual_loss),), "the median of the latest sound runs"),
        Entry("Worst before", (words.figure(degradation.worst_loss),), "of the sound runs"),
        Entry("A constant guess", (words.figure(degradation.constant_loss),)),
        *_what_got_worse(degradation.worse),
    ]
    lost = [
        Entry(each.feature, (words.figure(each.usual), words.figure(each.now)))
        for each in degradation.features[:_MOST_LISTED]
    ]
    return [
        *sheet([f"Loss by {degradation.metric}", ""], losses),
        *sheet(["Lost importance", "Usual", "This run"], lost),
        *_segments("Where it is worse", degradation.segments),
    ]


def _about(metric: object, task: str, direction: str) -> str:
    return ". ".join(filter(None, [direction, metric_note(metric, task)]))


def _means(old: Performance, new: Performance) -> Iterator[Entry]:
    """Of many outputs, those that moved most."""
    moved = sorted(new.means, key=lambda name: -abs(new.means[name] - old.means.get(name, new.means[name])))
    for name in moved[:_MOST_OUTPUTS]:
        yield Entry(f"Mean {name}", tuple(words.figure(each.means.get(name)) for each in (old, new)))
        labels = tuple(words.figure(each.label_means.get(name)) for each in (old, new))
        yield Entry("Mean label", labels, "what the mean above should be")


def _changes(comparison: Comparison) -> Iterator[Entry]:
    if loss := comparison.loss_change:
        interval = words.between(loss.low, loss.high, words.change)
        about = f"95% interval {interval}; the limit is {words.change(comparison.max_loss_increase)}"
        yield Entry("Loss", (words.change(loss.value),), about)
    yield from _what_got_worse(comparison.worse)
    yield Entry("Decisions flipped", (words.part(comparison.flipped),), "rows whose predicted class differs")
    unit = "in standard deviations of the predictions in service"
    if shift := comparison.mean_shift:
        yield Entry("Move of the mean", (words.signed(round(shift.value, 2)),), unit)
    if comparison.distance is not None:
        yield Entry("Move of a typical row", (words.figure(round(comparison.distance, 2)),), unit)
    yield Entry(
        "Error to recover",
        (words.part(comparison.error_to_recover),),
        "the part of its error that blending in the model in service would remove",
    )


def _what_got_worse(worse: str | None) -> Iterator[Entry]:
    if worse:
        what, mend = _WORSE[worse]
        yield Entry("What got worse", (what,), mend)


def _segments(title: str, segments: Sequence[WorseSegment]) -> list[Sheet]:
    entries = [
        Entry(str(each.segment), (words.part(each.rows), words.change(each.change)))
        for each in segments[:_MOST_LISTED]
    ]
    return sheet([title, "Of the rows", "Error there"], entries)
