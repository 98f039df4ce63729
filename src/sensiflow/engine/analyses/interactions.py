"""How strongly pairs of leaders act together: Liu and Owen's total interaction, over the margin's variance.

Give a row another's value of one feature, of the other, and of both. If the model is additive in the two, the
third change is the sum of the first two. A quarter of the mean square of what is left is the variance that only
the pair explains.
"""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from sensiflow.engine import memory
from sensiflow.engine.analyses.intervals import Estimate, columns_of, estimate_of
from sensiflow.engine.analyses.margins import Margins, Scale, Scaling, usual_scale, with_margins
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.features import Feature
from sensiflow.engine.execution.executor import Executor
from sensiflow.engine.execution.job import Job
from sensiflow.engine.metrics.rowwise import by_r2
from sensiflow.engine.metrics.scoring import Reference, Rise
from sensiflow.engine.routes.route import Change
from sensiflow.progress import tell

Pair = tuple[Feature, Feature]
_PROBED_PAIRS, _PROBED_ROWS = 6, 200
_CELL_BYTES = 64


def measure_interactions(
    job: Job, leaders: Sequence[Feature], executor: Executor
) -> tuple[pd.DataFrame, Scale]:
    """A row per pair, strongest first. Groups that share a column cannot be changed apart, so they make no pair."""
    pairs = [
        (a, b) for b_at, b in enumerate(leaders) for a in leaders[:b_at] if not {*a.columns} & {*b.columns}
    ]
    margined = with_margins(job)  # That may calibrate, which must happen once and before the workers start.
    scale = _scale(margined, pairs[:_PROBED_PAIRS])
    settings = job.sample.settings
    cells = settings.repeats * len(job.sample.table)
    needed = job.workers * _CELL_BYTES * cells * len(Scaling(margined, scale).baseline.values)
    memory.require(needed, settings.memory, "Measuring the interactions", "lower `rows` or `repeats`")
    # Each part changes its pairs' features alone too, so many small parts would triple the work.
    most = max(job.workers, len(pairs) // (2 * len(leaders)))
    count = min(most, len(executor.deal(job, pairs, cells))) if pairs else 0
    parts = [pairs[at * len(pairs) // count : (at + 1) * len(pairs) // count] for at in range(count)]
    found: dict[Pair, Rise] = {}
    for each in executor.map(partial(_measure_part, scale=scale), job, parts):
        found |= each
        tell("interactions", len(found), len(pairs))
    return _table(pairs, [found[pair] for pair in pairs]), scale


def _table(pairs: Sequence[Pair], rises: Sequence[Rise]) -> pd.DataFrame:
    parts = (
        estimate_of(Rise.join(rises, range(len(rises)))) if rises else Estimate(np.empty(0), np.empty((0, 2)))
    )
    figures = columns_of("strength", Estimate(100 * np.maximum(parts.value, 0), 100 * parts.blocks), 0)
    del figures["strength_se"]
    names = np.array([[each.name for each in pair] for pair in pairs], object).reshape(-1, 2)
    # Rounded, so that pairs which tie keep their order on every route.
    order = np.argsort(-np.round(figures["strength"], 9), kind="stable")
    columns = {"first": names[:, 0], "second": names[:, 1], **figures}
    return pd.DataFrame({name: values[order] for name, values in columns.items()})


def _scale(job: Job, pairs: Sequence[Pair]) -> Scale:
    """A function does not say that it adds up probabilities, but then more pairs cancel on that scale."""
    if (usual := usual_scale(job)) != "log-odds" or job.route.response == "decision" or job.varies:
        return usual
    rows, interacting = job.rows(_PROBED_ROWS), np.zeros(2)
    donors = job.sample.design.donors(job.sample.settings.seed, 1).take(rows, axis=1)
    before = job.route.baseline[:, np.newaxis, rows]
    scalings = Scaling(job, usual), Scaling(job, "probability")
    for first, second in pairs:
        changed = (first.columns, second.columns, _both(first, second))
        outputs = job.predict(rows, [Change(columns, donors) for columns in changed]).outputs
        for at, scaling in enumerate(scalings):
            one, other, both = (scaling(each, before) for each in outputs)
            interacting[at] += _left_over(scaling(before), one, other, both, scaling.rounding).any()
    return "probability" if interacting[1] < interacting[0] else usual


def _measure_part(job: Job, pairs: Sequence[Pair], scale: Scale) -> dict[Pair, Rise]:
    job = with_margins(job)
    sample, scaling = job.sample, Scaling(job, scale)
    rows, unchanged = np.arange(len(sample.table)), job.route.baseline[:, np.newaxis]
    donors = sample.design.donors(sample.settings.seed, sample.settings.repeats)
    before, reference = scaling.baseline, _reference(job, scaling, rows)

    def changed(columns: tuple[int, ...]) -> Margins:
        return scaling(job.predict(rows, [Change(columns, donors)]).outputs[0], unchanged)

    room = job.cells_that_fit // job.workers * len(job.route.baseline)
    alone = lru_cache(max(2, room // (donors.size * len(before.values))))(changed)
    found = {}
    # One pair at a time stays in the processor's cache.
    for first, second in pairs:
        both = changed(_both(first, second))
        left = _left_over(before, alone(first.columns), alone(second.columns), both, scaling.rounding)
        left /= 2
        left += before.values
        found[first, second] = reference.rise(left[np.newaxis], [donors])
    return found


def _reference(job: Job, scaling: Scaling, rows: Positions) -> Reference:
    """R² against the model's own margins divides a mean square by their variance, and gives it an interval."""
    own = unperturbed = scaling.baseline.values
    if job.varies:  # Four noisy predictions leave something over anyway, and that is no pair's doing.
        same = Change((0,), np.tile(rows, (job.sample.settings.repeats, 1)))
        unperturbed = own + (scaling(job.predict(rows, [same]).outputs[0]).values - own) / np.sqrt(2)
    return Reference(by_r2(), job.sample.design, rows, own[:, 0], unperturbed[np.newaxis])


def _left_over(before: Margins, first: Margins, second: Margins, both: Margins, rounding: Floats) -> Floats:
    left = both.values - first.values
    left -= second.values
    left += before.values
    left *= np.abs(left) > rounding + before.doubt + first.doubt + second.doubt + both.doubt
    return left


def _both(first: Feature, second: Feature) -> tuple[int, ...]:
    return tuple(sorted((*first.columns, *second.columns)))
