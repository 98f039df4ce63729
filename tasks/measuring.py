"""The steps of a measurement, each over the engine's function of the same name."""

from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from sensiflow.data.dataset import Dataset
from sensiflow.engine import steps
from sensiflow.engine.analyses.fold import Fold
from sensiflow.engine.execution.job import Job, Tally
from sensiflow.engine.execution.local import Spread, on_this_machine
from sensiflow.engine.sampling.sample import Sample
from sensiflow.engine.steps import Timings
from sensiflow.monitoring.baselines import Baseline
from sensiflow.options.references import resolve
from sensiflow.options.settings import Settings
from sensiflow.progress import tell
from sensiflow.result import Result
from sensiflow.tasks.step import step


@dataclass(frozen=True)
class Terms:
    """How to measure so that a run compares with its monitor's baseline."""

    asked: Settings
    settings: Settings
    keep: tuple[str, ...] = ()
    """The features to refine whatever the screen shows."""

    @classmethod
    def like(cls, baseline: Baseline | None, asked: Settings, dataset: Dataset) -> "Terms":
        if baseline is None:
            return cls(asked, asked)
        if not asked.groups == baseline.result.settings.groups == "auto":
            return cls(asked, asked, baseline.refined)
        # Groups that were found afresh would come and go from run to run.
        groups = {
            name: [each for each in group if each in dataset.names] for name, group in baseline.groups.items()
        }
        present: dict[str, Any] = {name: group for name, group in groups.items() if group}
        return cls(asked, replace(asked, groups=present), baseline.refined)

    def as_asked(self, result: Result) -> Result:
        if self.asked.groups != "auto":
            return result
        return replace(result, settings=replace(result.settings, groups="auto"))


def spreading(dask: str | None) -> AbstractContextManager[Spread]:
    if dask is None:
        return nullcontext(on_this_machine)
    from sensiflow.engine.execution.dask import spread_over

    return spread_over(resolve(dask))


@step
def subsample(
    estimator: object,
    dataset: Dataset,
    settings: Settings,
    like: Sample | None,
    rows_of: Sample | None,
    timings: Timings,
) -> Sample:
    with timings.of("subsample"):
        return steps.subsample(estimator, dataset, settings, like, rows_of)


@step
def calibrate(sample: Sample, timings: Timings) -> Job:
    with timings.of("calibrate"):
        return steps.calibrate(sample)


@step
def screen(job: Job, keep: Collection[str], spread: Spread, timings: Timings) -> Tally | None:
    with timings.of("screen"):
        return steps.screen(job, keep, tell, spread)


@step
def refine(job: Job, screened: Tally | None, spread: Spread, timings: Timings) -> Tally:
    with timings.of("refine"):
        return steps.refine(job, screened, tell, spread)


@step
def normalize(job: Job, screened: Tally | None, refined: Tally, timings: Timings) -> Fold:
    with timings.of("normalize"):
        return steps.normalize(job, screened, refined)


@step
def explain(job: Job, test: Fold, train: Fold | None, spread: Spread, timings: Timings) -> Result:
    return steps.explain(job, test, train, timings, spread)
