"""Pruning in one call: choose on the training rows, refit, and prove it on the test rows."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sensiflow.data.checks import admit
from sensiflow.data.dataset import Dataset, data_fingerprint
from sensiflow.engine.analyses.sensitivity import tally
from sensiflow.engine.columns.features import are_asked_for
from sensiflow.engine.execution.job import calibrate
from sensiflow.engine.execution.local import THIS_MACHINE
from sensiflow.engine.pruning.folds import held_out
from sensiflow.engine.pruning.pruned import Pruned
from sensiflow.engine.pruning.refitting import Refitter, part_of, with_labels_only
from sensiflow.engine.pruning.scoring import Scored
from sensiflow.engine.pruning.search import Search
from sensiflow.engine.pruning.trials import Trials
from sensiflow.engine.sampling.sample import Sample, subsample
from sensiflow.errors import InputError, listed
from sensiflow.options.keywords import with_keywords
from sensiflow.options.pruning import PruneOptions
from sensiflow.options.settings import Settings
from sensiflow.privacy import add_withheld_text
from sensiflow.progress import tell, unwatched


def prune(
    model: Any,
    X_train: Any,
    y_train: Any,
    X_test: Any,
    y_test: Any,
    *,
    sample_weight: Any = None,
    unit: Any = None,
    test_weight: Any = None,
    test_unit: Any = None,
    **options: Any,
) -> Pruned:
    """Drop the features that a model does not need, and show what that does to its loss on the test rows.

    Args:
        model: A fitted estimator or pipeline that scikit-learn can clone. It is not changed.
        X_train, y_train: The rows that it was trained on. They alone decide what is dropped.
        X_test, y_test: Rows that it has never seen, on which it is held against the pruned model.
        sample_weight, test_weight: A weight for each training row, which every refit gets, and each test row.
        unit, test_unit: An id for each row, such as a household's, where rows are not independent.

    The other options are those of `sensiflow.options.pruning.PruneOptions`.

    Raises:
        InputError: The model cannot be refitted, or the data or an option is at fault.
    """
    chosen = PruneOptions(**options)
    whole = replace(chosen.settings, rows=None)
    estimator, train = admit(model, X_train, y_train, sample_weight=sample_weight, unit=unit, settings=whole)
    test = admit(model, X_test, y_test, sample_weight=test_weight, unit=test_unit, settings=whole)[1]
    try:
        return prune_rows(estimator, train, test, chosen)
    except InputError as error:
        add_withheld_text(error)
        raise


prune.__signature__ = with_keywords(prune, PruneOptions)  # type: ignore[attr-defined]


def prune_rows(estimator: Any, train: Dataset, test: Dataset, options: PruneOptions) -> Pruned:
    """For tables that have been read whole, with `rows=None`."""
    _refuse_unfit(train, test)
    train, settings = with_labels_only(train), options.settings
    refitter = Refitter(estimator, train, settings.seed)
    # First, so that a fault in the test rows does not wait for the search.
    before, sample = _on_test_rows(estimator, test, settings)
    trials = _trials(estimator, refitter, train, settings)
    keep = are_asked_for(trials.features, options.keep or [], train.names, "keep")
    search = Search(trials, np.array(keep), options.tolerance)
    columns = trials.columns(search.run())
    if len(columns) == len(train.names):
        model, after = deepcopy(refitter.model), before
    else:
        tell("refit on all rows")
        model = refitter.fit(columns)
        after = _on_test_rows(refitter.for_engine(model), part_of(test, columns), settings)[0]
    kept = [train.names[column] for column in columns]
    return Pruned(
        model=model,
        kept=kept,
        dropped=np.delete(np.array(train.names, object), columns).tolist(),
        positions=list(columns),
        steps=pd.DataFrame(search.steps).rename_axis("step"),
        change=after.since(before),
        metric=sample.metric.name,
        loss_before=before.loss,
        loss_after=after.loss,
        score_before=before.score,
        score_after=after.score,
        test_rows=int(sample.labels.known.sum()) if sample.labels else 0,
        notes=tuple(dict.fromkeys((*train.notes, *test.notes, *_shared_units(train, test), *search.notes))),
    )


def _trials(estimator: Any, refitter: Refitter, train: Dataset, settings: Settings) -> Trials:
    sample = subsample(estimator, train, replace(settings, rows=Settings.rows))
    folds = held_out(train, sample.model.task == "classification", settings.seed)
    return Trials(refitter, train, sample.features, folds, settings)


def _on_test_rows(estimator: Any, test: Dataset, settings: Settings) -> tuple[Scored, Sample]:
    """By the model's own predictions, on every row."""
    plain = replace(settings, rows=None, features=[test.names[0]], groups=None, repeats=1, fast=False)
    job = calibrate(subsample(estimator, test, plain))
    with unwatched():
        found = tally(job, [(0,)], 2, THIS_MACHINE, "prune")
    return Scored.of(job, found, "the test rows"), job.sample


def _refuse_unfit(train: Dataset, test: Dataset) -> None:
    for rows, dataset in {"training": train, "test": test}.items():
        if not dataset.labelled_rows:
            raise InputError(f"The {rows} rows have no labels. Pruning needs those of both sets.")
    if train.names != test.names:
        odd = listed(sorted(set(train.names) ^ set(test.names))) or "their order"
        raise InputError(f"The training and test rows must have the same columns, but differ in {odd}.")
    if train.unit is not None and test.unit is None:
        raise InputError("The training rows have units, but the test rows have none. Give test_unit too.")
    if data_fingerprint(train) == data_fingerprint(test):
        raise InputError("The test rows are the training rows. Give rows that the model has never seen.")


def _shared_units(train: Dataset, test: Dataset) -> list[str]:
    if train.unit is None or not (shared := pd.Index(test.unit).unique().isin(train.unit).sum()):
        return []
    return [
        f"{shared:,} units of the test rows are in the training rows too, "
        "which favours the model that remembers them better."
    ]
