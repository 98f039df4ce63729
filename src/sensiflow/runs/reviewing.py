"""A model review in one call. Nothing is stored, and Prefect has no part in it."""

from dataclasses import replace
from typing import Any

import numpy as np

from sensiflow.data.dataset import Dataset
from sensiflow.drift.side_by_side import Answers, row_by_row
from sensiflow.engine.analyses.predictions import Predictions
from sensiflow.engine.analyses.profile import segments_of
from sensiflow.engine.chain import Chain
from sensiflow.engine.columns.association import CLOSE, association
from sensiflow.engine.columns.design import at_fractions
from sensiflow.engine.columns.features import groups_among
from sensiflow.engine.columns.table import Table
from sensiflow.engine.execution.local import THIS_MACHINE
from sensiflow.engine.metrics.catalog import metric_choice
from sensiflow.engine.outages import Outages, measure_outages
from sensiflow.engine.pruning.prune import prune_rows
from sensiflow.engine.pruning.pruned import Pruned
from sensiflow.engine.reasons.explain import find_reasons
from sensiflow.engine.sampling.sample import Sample
from sensiflow.errors import InputError
from sensiflow.options.explaining import ExplainOptions
from sensiflow.options.keywords import bind, with_keywords
from sensiflow.options.pruning import PruneOptions
from sensiflow.options.reading import ReadOptions
from sensiflow.options.request import Request, Span
from sensiflow.options.settings import Settings
from sensiflow.progress import tell
from sensiflow.report.review.contents import Challenger, Examples, Unanswered
from sensiflow.report.review.examples import PLACES, told_roughly
from sensiflow.report.review.page import Review
from sensiflow.result import Result
from sensiflow.runs.inputs import Inputs, read_inputs
from sensiflow.runs.measuring import measure_like

_COMPARED_ROWS = 2000
_INTERACTING = 10


def review(
    model: Any,
    data: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    train: Any = None,
    challenger: Any = None,
    prune: bool = True,
    **options: Any,
) -> Review:
    """Answer a reviewer's questions about a model. `.write("review.html")` makes the page.

    Args:
        model: A fitted model, or where it lies.
        data, y: Rows that the model has never seen, as a frame, an array or a file, and their labels.
        train: The training set, as `(X, y)` or a file. Without it, nothing is said on what could be dropped.
        challenger: Another model, to compare on the same rows.
        prune: Whether to refit copies of the model on the training set, to find what could be dropped.

    The other options are those of `sensiflow.audit` that say how to read and how to measure.
    """
    given = bind("review", _KEYWORDS, (model, data, y), options)
    request = Request.of(given | {"sample_weight": sample_weight, "train": train})
    settings, prunes = request.settings, prune and train is not None
    # A refit learns from every training row.
    inputs = read_inputs(replace(request, settings=replace(settings, rows=None)) if prunes else request)
    rival = None if challenger is None else read_inputs(_for_challenger(request, challenger))

    outages = _outages(inputs, settings)
    asked = replace(
        settings,
        segments=settings.segments or _leading_columns(outages, inputs.needed()),
        interactions=settings.interactions or _INTERACTING,
    )
    result, job = measure_like(None, inputs, asked, Chain(), THIS_MACHINE)
    sample, own = job.sample, Answers.of(result, job)
    del job  # Its route may fill the memory budget, which the next steps need.
    return Review(
        result=result,
        target=sample.target,
        outages=outages,
        challenger=_compared(own, sample, rival) if rival else Unanswered("No challenger was given."),
        examples=_examples(inputs, sample, own.predictions, result),
        pruned=_pruned(inputs, settings, result) if prunes else _not_pruned(train),
    )


_KEYWORDS = review.__signature__ = with_keywords(review, Settings, ReadOptions, Span)  # type: ignore[attr-defined]


def _for_challenger(request: Request, challenger: Any) -> Request:
    plain = replace(request.settings, segments=None)
    return replace(request, model=challenger, train=None, settings=plain)


def _outages(inputs: Inputs, settings: Settings) -> Outages | Unanswered:
    tell("outages")
    try:
        return measure_outages(inputs.estimator, inputs.needed(), replace(settings, segments=None))
    except InputError as error:
        return Unanswered(f"That could not be tried. {error}")


def _leading_columns(outages: Outages | Unanswered, dataset: Dataset) -> list[str | int] | None:
    """The one that moves the predictions most, and the next that does not say the same."""
    if isinstance(outages, Unanswered):
        return None
    moves = outages.table["move"].sort_values(ascending=False, kind="stable")
    names = [name for name in moves.index[moves > 0] if name in dataset.names][:_INTERACTING]
    if not names:
        return None
    table = Table(dataset.X, dataset.names)
    table = table.take(np.arange(0, len(table), 1 + len(table) // _COMPARED_ROWS))
    alike = association(table, [dataset.names.index(name) for name in names], np.arange(len(table)))[0]
    return [names[0], *[name for name, each in zip(names[1:], alike[1:], strict=True) if each < CLOSE][:1]]


def _compared(own: Answers, sample: Sample, rival: Inputs) -> Challenger:
    """By the model's metric, and in its groups as far as the challenger has their columns."""
    settings, groups = sample.settings, groups_among(own.result.groups, rival.needed().names)
    metric = settings.metric
    if metric is None and not own.result.lacks_metric:
        metric = metric_choice(sample.metric.name, settings.pos_label)
    settings = replace(
        settings, metric=metric, groups=groups, features=None, segments=None, interactions=None, curves=False
    )
    try:
        other = Answers.of(*measure_like(None, rival, settings, Chain(), THIS_MACHINE, sample.drawn))
    except InputError as error:
        raise InputError(f"The challenger could not be measured as the model was. {error}") from None
    return Challenger(other.result, row_by_row(own, other, segments_of(sample, own.result)))


def _examples(
    inputs: Inputs, sample: Sample, predictions: Predictions, result: Result
) -> Examples | Unanswered:
    """Of several classes or outputs, for the one that varies most between rows."""
    classes, settings, at = sample.model.classes, sample.settings, int(predictions.deviations.argmax())
    if classes is None:
        outcome = at if len(predictions.names) > 1 else None
    else:
        outcome = classes.tolist()[sample.metric.positive if len(predictions.names) == 1 else at]
    order = np.argsort(predictions.outputs[at], kind="stable")
    rows = order[at_fractions(predictions.weight[order], np.array([*PLACES.values()]))]
    options = ExplainOptions(
        outcome=outcome,
        scale="prediction",
        groups=groups_among(result.groups, inputs.needed().names),
        seed=settings.seed,
        output=settings.output,
        memory=settings.memory,
        workers=settings.workers,
    )
    chosen = Dataset(sample.table.build(rows), sample.table.names)
    try:
        reasons = find_reasons(inputs.estimator, chosen, inputs.needed(), options)
        return told_roughly(reasons, result.summaries, sample.target)
    except InputError as error:
        return Unanswered(f"That could not be worked out. {error}")


def _pruned(inputs: Inputs, settings: Settings, result: Result) -> Pruned | Unanswered:
    assert inputs.train
    options = PruneOptions(
        metric=settings.metric_choices[0][1],
        pos_label=settings.pos_label,
        groups=groups_among(result.groups, inputs.needed().names),
        seed=settings.seed,
        memory=settings.memory,
        workers=settings.workers,
    )
    try:
        return prune_rows(inputs.estimator, inputs.train, inputs.needed(), options)
    except InputError as error:
        return Unanswered(f"That could not be tried. {error}")


def _not_pruned(train: Any) -> Unanswered:
    return Unanswered(
        "That was not tried, as it needs the training set." if train is None else "That was not tried."
    )
