"""The measurement as a chain of tasks. It gives the numbers that `sensiflow.measure` gives."""

from collections.abc import Collection

from sensiflow.data.dataset import Dataset
from sensiflow.engine.analyses.fold import Fold
from sensiflow.engine.execution.job import Job
from sensiflow.engine.sampling.sample import Sample
from sensiflow.engine.steps import Timings
from sensiflow.monitoring.baselines import Baseline
from sensiflow.options.request import RunOptions
from sensiflow.options.settings import Settings
from sensiflow.result import Result
from sensiflow.runs.checkpoints import Checkpoints
from sensiflow.runs.inputs import Inputs
from sensiflow.tasks.measuring import (
    Terms,
    calibrate,
    explain,
    normalize,
    refine,
    screen,
    spreading,
    subsample,
)


def measure(
    inputs: Inputs,
    settings: Settings,
    options: RunOptions,
    baseline: Baseline | None,
    rows_of: Sample | None = None,
) -> tuple[Result, Sample]:
    """`rows_of` is another model's sample, whose rows this one is measured on."""
    terms, timings = Terms.like(baseline, settings, inputs.needed()), Timings()

    def fold(rows: Dataset, keep: Collection[str], like: Sample | None = None) -> tuple[Job, Fold]:
        sample = subsample(inputs.estimator, rows, terms.settings, like, rows_of, timings)
        job = calibrate(sample, timings)
        kept = Checkpoints(options, job, keep)
        screened = kept.of(screen)(job, keep, spread, timings)
        refined = kept.of(refine)(job, screened, spread, timings)
        return job, normalize(job, screened, refined, timings)

    with spreading(options.dask) as spread:
        job, test = fold(inputs.needed(), terms.keep)
        train = fold(inputs.train, test.refined, job.sample)[1] if inputs.train else None
        return terms.as_asked(explain(job, test, train, spread, timings)), job.sample
