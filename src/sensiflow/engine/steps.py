"""The steps of a measurement. `Chain` calls them in turn, and each Prefect task wraps one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sensiflow.engine.analyses.correlated import LEADERS, measure_jointly
from sensiflow.engine.analyses.curves import CURVES, draw_curves
from sensiflow.engine.analyses.findings import FINDINGS, Evidence
from sensiflow.engine.analyses.fold import Fold, normalize
from sensiflow.engine.analyses.screening import contenders, to_screen
from sensiflow.engine.analyses.sensitivity import Tally, tally
from sensiflow.engine.columns.features import Feature
from sensiflow.engine.execution.executor import Executor
from sensiflow.engine.execution.job import Job, calibrate
from sensiflow.engine.sampling.sample import Sample, subsample
from sensiflow.engine.timings import Timings
from sensiflow.models.fingerprint import digest
from sensiflow.options.settings import Settings
from sensiflow.result import Result
from sensiflow.result_parts import Plan

__all__ = ["calibrate", "explain", "normalize", "refine", "screen", "subsample"]

IMPUTER = "(imputer)"
"""In stored settings, the key of an imputer's description."""


def screen(job: Job, keep: Collection[str], executor: Executor) -> Tally | None:
    """Stage 1, on a few rows. `keep` names features that will be refined whatever it shows.

    They are screened too. Otherwise as many again would lead, and a monitor would refine more at each baseline.
    """
    features = to_screen(job, keep)
    if not features:
        return None
    columns = [each.columns for each in features]
    found = tally(
        job, columns, job.sample.settings.screen_rows, executor, "screen", every_metric=True, segmented=True
    )
    return replace(found, kept=frozenset(each.columns for each in features if each.name in keep))


def refine(job: Job, screened: Tally | None, executor: Executor) -> Tally:
    """Stage 2, on the whole subsample: the contenders, and all that were not screened."""
    sample = job.sample
    dropped = (
        set(screened.features).difference(contenders(screened, sample.settings.top or 1)) if screened else ()
    )
    features = [feature.columns for feature in sample.features if feature.columns not in dropped]
    return tally(job, features, len(sample.table), executor, "refine", every_metric=True, segmented=True)


def explain(job: Job, test: Fold, train: Fold | None, executor: Executor) -> Result:
    """Add the curves, the interactions and the findings."""
    sample, route, timings = job.sample, job.route, Timings()
    by_name = {feature.name: feature for feature in sample.features}
    leaders = [by_name[name] for name in test.table.index[test.table["share"].to_numpy() > 0]]
    with timings.of("curves"):
        curves = draw_curves(job, leaders[:CURVES], executor) if sample.settings.curves else {}
    with timings.of("findings"):
        evidence = Evidence(sample, test, train, measure_jointly(job, leaders[:LEADERS]))
        findings = tuple(finding for find in FINDINGS for finding in find(evidence))
        if test.segments:
            from sensiflow.engine.analyses.segment_findings import segment_findings  # seldom needed

            findings += tuple(segment_findings(job, test))
    paired = {}
    if count := sample.settings.interactions:
        with timings.of("interactions"):
            paired = _interactions(job, [by_name[name] for name in test.table.index[:count]], executor)
    sample.confirm_model()
    identities = [fold.identity for fold in (test, train) if fold]
    names = sample.table.names
    on_train = (f"Training set: {note}" for note in train.notes) if train else ()
    first, *further = test.by_metric
    return Result(
        table=test.table,
        train=train.table if train else None,
        scores=test.scores,
        train_scores=train.scores if train else None,
        findings=findings,
        notes=(*sample.notes, *test.notes, *on_train),
        curves=curves,
        groups={
            feature.name: tuple(names[column] for column in feature.columns)
            for feature in sample.features
            if len(feature.columns) > 1 or feature.name != names[feature.columns[0]]
        },
        summaries=sample.summaries,
        task=sample.model.task,
        lacks_metric=sample.lacks_metric,
        settings=_plain_settings(sample),
        plan=Plan(route.name, route.reason, job.workers, route.batch_rows, test.predicted_rows),
        timings=dict(timings),
        model_fingerprint=sample.model_fingerprint,
        data_fingerprint=sample.data_fingerprint,
        identity=digest(identities) if all(identities) else None,
        importances=test.first.importances,
        metric_alias=None if first == sample.metric.name else first,
        further_metrics={name: test.by_metric[name] for name in further},
        segments=test.segment_table,
        cuts={cut.column: cut.by for cut in sample.cuts},
        **paired,
    )


def _interactions(job: Job, leaders: Sequence[Feature], executor: Executor) -> dict[str, Any]:
    """A result's fields for them."""
    from sensiflow.engine.analyses.interactions import measure_interactions  # seldom needed
    from sensiflow.engine.analyses.pair_curves import draw_pair_curves

    table, scale = measure_interactions(job, leaders, executor)
    by_name = {feature.name: feature for feature in leaders}
    curves = draw_pair_curves(job, table, by_name, scale) if job.sample.settings.curves else ()
    return {"interactions": table, "interaction_scale": scale, "pair_curves": curves}


def _plain_settings(sample: Sample) -> Settings:
    settings = sample.settings
    fill: Any = settings.fill
    if hasattr(fill, "transform"):
        fill = {IMPUTER: " ".join(repr(fill).split())}
    elif isinstance(fill, Mapping):
        fill = {str(name): _plain(value) for name, value in fill.items()}
    elif fill is not None:
        fill = _plain(fill)
    groups: Any = settings.groups
    if isinstance(groups, dict):
        groups = {name: [_plain(column) for column in columns] for name, columns in groups.items()}
    features = settings.features and [_plain(feature) for feature in settings.features]
    pos_label = None if settings.pos_label is None else _plain(settings.pos_label)
    return replace(
        settings, metric=sample.metric.name, pos_label=pos_label, fill=fill, groups=groups, features=features
    )


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return (
        value
        if isinstance(value, str | int) or (isinstance(value, float) and np.isfinite(value))
        else str(value)
    )
