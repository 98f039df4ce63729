"""What the gate makes of the two models' scores or, without labels, of how far the predictions moved."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from sensiflow.drift.score_wording import interval, loss_name, more, where, why
from sensiflow.drift.scores import Comparison
from sensiflow.drift.side_by_side import can_be_paired, loss_change, mean_shift
from sensiflow.drift.wording import figure, percent, rounded
from sensiflow.engine.analyses.paired import LEVEL
from sensiflow.result import Result
from sensiflow.result_parts import LEAST_LABELS

# Of the limit. Sound retrains differ a little for real, so a rise must be clear of more than 0.
_CLEAR_OF = 0.5
_IN_DOUBT = 2
_MEAN_SHIFT = 0.18
_DISTANCE = 0.75
_SPREAD_FACTOR = 1.6
_RETRAIN_MARGIN = 1.5
_MOST_WIDENED = 3
# Several earlier models are looked at, so it takes more evidence than one step does.
_STEPS_MARGIN, _STEPS_ERRORS = 2, 2.5
_STEPS_MEAN_SHIFT = 0.25
_GUESS_ERRORS = 2


@dataclass(frozen=True)
class Retrain:
    """One of the retrains that led to the model in service."""

    comparison: Comparison
    by_hand: bool
    """A person accepted it against the gate's verdict, and with it all that had added up."""


@dataclass(frozen=True)
class Scored:
    reasons: tuple[str, ...] = ()
    """Why the candidate must stop."""
    notes: tuple[str, ...] = ()


def judge_scores(comparison: Comparison, candidate: Result, retrains: Sequence[Retrain]) -> Scored:
    """`retrains` come latest first."""
    steps = [comparison, *(each.comparison for each in takewhile(lambda each: not each.by_hand, retrains))]
    moved = _moved(comparison, [each.comparison for each in retrains]) if comparison.same_rows else ()
    if comparison.loss_change:
        return _by_loss(comparison, candidate, steps, moved)
    reasons = _worse_than_a_guess(comparison, candidate)
    if comparison.same_rows:
        reasons += moved or _crept(steps)
    return Scored(reasons, _why_no_scores(comparison, candidate))


def _by_loss(
    comparison: Comparison, candidate: Result, steps: Sequence[Comparison], moved: tuple[str, ...]
) -> Scored:
    change, limit = comparison.loss_change, comparison.max_loss_increase
    old, new = comparison.in_service, comparison.candidate
    assert change and old.loss is not None and new.loss is not None
    losses = f"{figure(new.loss)} against {figure(old.loss)} by {loss_name(comparison.metric, new.score, new.loss)}"
    told = [
        f"The loss is {more(change.value)} than that of the model in service: {losses} "
        f"({LEVEL:.0%} interval {interval(change)})."
        if old.loss
        else f"The loss is {losses} for the model in service."
    ]
    if comparison.worse and old.performance and new.performance:
        told.append(why(comparison.worse, candidate.task, old.performance.ranking, new.performance))
    is_worse = change.value > limit and change.low > _CLEAR_OF * limit
    was_searched = comparison.distance is not None and bool(new.performance and new.performance.error)
    if comparison.segments or (is_worse and was_searched):
        told.append(where(comparison.segments))
    if is_worse:
        return Scored((*told, *_worse_than_a_guess(comparison, candidate)))
    if moved and (change.value > limit or change.high > _IN_DOUBT * limit):
        return Scored(
            (
                f"{told[0]} These rows cannot rule out a worse model, and the predictions moved.",
                *moved,
                *told[1:],
            )
        )
    if change.value > limit:
        told[0] += " That is within noise; more rows would tell."
    added_up = _added_up(steps)
    # A candidate that mends part of the harm is better than what would stay in service.
    return Scored((*added_up, *told)) if added_up and change.value > 0 else Scored(notes=(*told, *added_up))


def _added_up(steps: Sequence[Comparison]) -> tuple[str, ...]:
    """Each step compares two models on the same rows, so their product is free of what the data did meanwhile."""
    now, found = steps[0], []
    total = variance = 0.0
    for count, step in enumerate(steps, start=1):
        if step.loss_change is None or step.metric != now.metric or step.loss_change.value <= -1:
            break
        change, before, after = step.loss_change, step.in_service.performance, now.candidate.performance
        if before and after and can_be_paired(before, after):
            blocks = np.array(before.loss_blocks), np.array(after.loss_blocks)
            change, total, variance = loss_change(step.in_service, now.candidate, *blocks) or change, 0, 0
        total += np.log1p(max(change.value, -0.999))
        variance += (change.error / max(1 + change.value, 0.001)) ** 2
        large = np.expm1(total) > _STEPS_MARGIN * now.max_loss_increase
        if count > 1 and large and total > _STEPS_ERRORS * np.sqrt(variance):
            found.append((total, count))
    if not found:
        return ()
    total, count = max(found)
    return (
        f"Little by little, the loss has become {more(np.expm1(total))} over {count} retrains, "
        f"since {_named(steps[count - 1])}.",
    )


def _worse_than_a_guess(comparison: Comparison, candidate: Result) -> tuple[str, ...]:
    old, scores = comparison.in_service, candidate.scores
    if scores.loss is None or scores.constant_loss is None or scores.labelled_rows < LEAST_LABELS:
        return ()
    was_too = old.loss is not None and old.constant_loss is not None and old.loss >= old.constant_loss
    if was_too or scores.loss - scores.constant_loss <= _GUESS_ERRORS * (scores.loss_se or 0):
        return ()
    return (
        f"It does worse than a constant guess: {figure(scores.loss)} against {figure(scores.constant_loss)}.",
    )


def _moved(comparison: Comparison, earlier: Sequence[Comparison]) -> tuple[str, ...]:
    shift, distance, flipped = comparison.mean_shift, comparison.distance, comparison.flipped
    flips = "" if flipped is None else f" It flips {percent(flipped)} of the decisions."
    bar = _bar(_MEAN_SHIFT, [abs(each.mean_shift.value) for each in earlier if each.mean_shift])
    if shift and abs(shift.value) > bar and shift.low * shift.high > 0:
        return (
            f"{_means(comparison)} by {rounded(abs(shift.value))} deviations of the predictions, where a retrain "
            f"may move it by {rounded(bar)}.{flips}",
        )
    bar = _bar(_DISTANCE, [each.distance for each in earlier if each.distance is not None])
    if distance is not None and distance > bar:
        return (
            f"A row's prediction typically moved by {rounded(distance)} deviations of the predictions, where a "
            f"retrain may move it by {rounded(bar)}.{flips}",
        )
    spread = _spread(comparison)
    if abs(spread) > _bar(np.log(_SPREAD_FACTOR), [abs(_spread(each)) for each in earlier]):
        return (f"The predictions vary {more(np.expm1(spread), 'more', 'less')} between the rows.{flips}",)
    return ()


def _bar(prior: float, earlier: Sequence[float]) -> float:
    """One large move may have been meant. Two show what this model's retrains do."""
    second = sorted([0.0, 0.0, *earlier])[-2]
    return float(np.clip(_RETRAIN_MARGIN * second, prior, _MOST_WIDENED * prior))


def _spread(comparison: Comparison) -> float:
    """The logarithm of the ratio of the predictions' deviations."""
    before, after = comparison.in_service.performance, comparison.candidate.performance
    if not (before and after and before.deviations.keys() == after.deviations.keys()):
        return 0.0
    old, new = (np.linalg.norm(list(each.deviations.values())) for each in (before, after))
    return float(np.log(new / old)) if old and new else 0.0


def _means(comparison: Comparison) -> str:
    before, after = comparison.in_service.performance, comparison.candidate.performance
    if not (before and after and (names := [name for name in before.means if name in after.means])):
        return "The mean prediction moved"
    name = max(names, key=lambda name: abs(after.means[name] - before.means[name]))
    return f"The mean {name} went from {figure(before.means[name])} to {figure(after.means[name])}:"


def _crept(steps: Sequence[Comparison]) -> tuple[str, ...]:
    """Labels vouch for a step, so only those without them add up."""
    shifts = [mean_shift(step) or 0 for step in takewhile(lambda step: not step.loss_change, steps)]
    totals = np.cumsum(shifts) * np.sign(shifts[0])
    count = int(totals.argmax()) + 1
    if count < 2 or totals.max() <= _STEPS_MEAN_SHIFT:
        return ()
    return (
        f"Little by little, the mean prediction has moved by {rounded(totals.max())} deviations over {count} "
        f"retrains, since {_named(steps[count - 1])}.",
    )


def _named(step: Comparison) -> str:
    side = step.in_service
    return f"version {side.version}" if side.version else f"the model of run {side.run_id}"


def _why_no_scores(comparison: Comparison, candidate: Result) -> tuple[str, ...]:
    labelled = candidate.scores.labelled_rows
    if labelled >= LEAST_LABELS and not comparison.same_rows:
        return ()
    if labelled >= LEAST_LABELS:
        cause = f"The two models' losses by {comparison.metric} could not be paired"
    else:
        cause = f"Only {labelled} rows have labels" if labelled else "There were no labels"
    judged = "how far the predictions and the shares moved" if comparison.same_rows else "the shares"
    return (
        f"{cause}, so the candidate was judged by {judged}, and not by its score. That can miss a model that was "
        "spoiled in training.",
    )
