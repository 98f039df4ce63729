"""The chain of a measurement's steps. It is given its steps: plain functions, or Prefect tasks over them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

from sensiflow.data.dataset import Dataset
from sensiflow.engine import steps
from sensiflow.engine.analyses.fold import Fold
from sensiflow.engine.analyses.sensitivity import Tally
from sensiflow.engine.execution.executor import Executor
from sensiflow.engine.execution.job import Job
from sensiflow.engine.execution.local import THIS_MACHINE
from sensiflow.engine.memory import keep_freed_pages
from sensiflow.engine.sampling.sample import Sample
from sensiflow.engine.sampling.strata import Drawn
from sensiflow.engine.timings import Timings
from sensiflow.options.settings import Settings
from sensiflow.result import Result


@dataclass(frozen=True)
class Chain:
    subsample: Callable[[Any, Dataset, Settings, Sample | None, Drawn | None], Sample] = steps.subsample
    calibrate: Callable[[Sample], Job] = steps.calibrate
    screen: Callable[[Job, Collection[str], Executor], Tally | None] = steps.screen
    refine: Callable[[Job, Tally | None, Executor], Tally] = steps.refine
    normalize: Callable[[Job, Tally | None, Tally], Fold] = steps.normalize
    explain: Callable[[Job, Fold, Fold | None, Executor], Result] = steps.explain

    def measure(
        self,
        estimator: Any,
        dataset: Dataset,
        settings: Settings,
        train: Dataset | None = None,
        *,
        keep: Collection[str] = (),
        drawn: Drawn | None = None,
        executor: Executor = THIS_MACHINE,
    ) -> tuple[Result, Job]:
        """The result, and the job that it came from. `keep` names features to refine in any case.

        `drawn` are the rows of another model's measurement of the same table, which this one is to share.
        """
        timings = Timings()
        keep_freed_pages()

        def fold(
            rows: Dataset, keep: Collection[str], like: Sample | None, drawn: Drawn | None
        ) -> tuple[Job, Fold]:
            with timings.of("subsample"):
                sample = self.subsample(estimator, rows, settings, like, drawn)
            with timings.of("calibrate"):
                job = self.calibrate(sample)
            with timings.of("screen"):
                screened = self.screen(job, keep, executor)
            with timings.of("refine"):
                refined = self.refine(job, screened, executor)
            with timings.of("normalize"):
                return job, self.normalize(job, screened, refined)

        job, test = fold(dataset, keep, None, drawn)
        trained = fold(train, test.refined, job.sample, None)[1] if train else None
        result = self.explain(job, test, trained, executor)
        return replace(result, timings=timings | result.timings), job
