"""Measure so that the run compares with its monitor's baseline."""

from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from typing import Any

from sensiflow.engine.analyses.profile import profile
from sensiflow.engine.chain import Chain
from sensiflow.engine.columns.bands import cuttings
from sensiflow.engine.columns.features import groups_among
from sensiflow.engine.execution.executor import Executor
from sensiflow.engine.execution.job import Job
from sensiflow.engine.execution.local import THIS_MACHINE
from sensiflow.engine.metrics.by_objective import is_of_an_objective, name_for
from sensiflow.engine.metrics.catalog import metric_choice
from sensiflow.engine.sampling.strata import Drawn
from sensiflow.engine.steps import IMPUTER
from sensiflow.models.objective import Objective
from sensiflow.models.wrappers import objective_of
from sensiflow.monitoring.baselines import Baseline
from sensiflow.options.references import resolve
from sensiflow.options.request import RunOptions, RunRequest
from sensiflow.options.settings import Settings
from sensiflow.result import Result
from sensiflow.runs.inputs import Inputs


def executor_for(options: RunOptions) -> AbstractContextManager[Executor]:
    if options.dask is None:
        return nullcontext(THIS_MACHINE)
    from sensiflow.engine.execution.dask import Cluster

    return closing(Cluster(resolve(options.dask)))


def settled_by(baseline: Baseline | None, request: RunRequest) -> RunRequest:
    """With the baseline's settings in place of those that the caller left open, as far as they can be restored."""
    if baseline is None:
        return request
    stored, untold = baseline.result.settings, set(request.untold)
    # Each of these belongs to the other, and an imputer or a function of the user's own was only described.
    if "metric" not in untold or not (metric := _metrics_of(baseline.result)):
        untold -= {"metric", "pos_label"}
    is_imputer = isinstance(stored.fill, dict) and IMPUTER in stored.fill
    if is_imputer or ("perturbation" not in untold and request.settings.perturbation != stored.perturbation):
        untold -= {"fill"}
    taken: dict[str, Any] = {name: metric if name == "metric" else getattr(stored, name) for name in untold}
    return replace(request, settings=replace(request.settings, **taken))


def _metrics_of(result: Result) -> str | dict[str, str] | None:
    """Those that have a name to ask by. None unless the first has, as that one decides."""
    pos_label = result.settings.pos_label
    choices = {name: metric_choice(each.metric, pos_label) for name, each in result.by_metric.items()}
    first, named = next(iter(choices.values())), {name: each for name, each in choices.items() if each}
    if (
        first is None or result.lacks_metric or list(named) == ["brier"]
    ):  # The default suits a candidate without probabilities too.
        return None
    return named if result.further_metrics or result.metric_alias else first


def _kept_default(baseline: Result, objective: Objective) -> str | None:
    """The default metric follows the objective. A retrain with another must not end the monitor's comparisons."""
    stored = str(baseline.settings.metric)
    if (
        baseline.lacks_metric
        or baseline.task != "regression"
        or objective.flags
        or objective.kind == "clusters"
    ):
        return None
    own = "r2" if objective.kind == "plain" else name_for(objective)
    return stored if stored != own and (stored == "r2" or is_of_an_objective(stored)) else None


def measure_like(
    baseline: Baseline | None,
    inputs: Inputs,
    settings: Settings,
    chain: Chain,
    executor: Executor,
    drawn: Drawn | None = None,
) -> tuple[Result, Job]:
    """It refines all that the baseline refined, keeps the groups and bands that were found, and takes a profile."""
    dataset, used = inputs.needed(), settings
    if baseline and settings.metric is None:
        used = replace(used, metric=_kept_default(baseline.result, objective_of(inputs.estimator)))
    if baseline and settings.groups == baseline.result.settings.groups == "auto":
        # Groups that were found afresh would come and go from run to run.
        used = replace(used, groups=groups_among(baseline.groups, dataset.names))
    if baseline and settings.segments:
        # So would bands, and their figures could not be followed.
        earlier = baseline.result.cuts | baseline.cuts
        asked = cuttings(dataset, settings)
        used = replace(
            used, segments={name: earlier.get(name, by) if by == "auto" else by for name, by in asked.items()}
        )
    keep = baseline.refined if baseline else ()
    result, job = chain.measure(
        inputs.estimator, dataset, used, inputs.train, keep=keep, drawn=drawn, executor=executor
    )
    result = replace(result, settings=replace(result.settings, segments=settings.segments))
    if settings.groups == "auto":
        result = replace(result, settings=replace(result.settings, groups="auto"))
    return replace(result, profile=profile(job, result, keep)), job
