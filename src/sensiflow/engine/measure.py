"""The whole measurement in one call."""

import sys
from collections.abc import Collection
from typing import Any, Literal

from sensiflow.data.checks import admit
from sensiflow.data.dataset import Dataset
from sensiflow.engine.analyses.fold import Fold
from sensiflow.engine.execution.job import Job
from sensiflow.engine.execution.local import Progress, Spread, on_this_machine
from sensiflow.engine.sampling.sample import Sample
from sensiflow.engine.steps import Timings, calibrate, explain, normalize, refine, screen, subsample
from sensiflow.errors import InputError
from sensiflow.options.settings import PerturbationName, Settings
from sensiflow.privacy import is_watched, withheld_text
from sensiflow.result import Result


def measure(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    perturbation: PerturbationName = Settings.perturbation,
    fill: Any = Settings.fill,
    metric: Any = Settings.metric,
    pos_label: Any = Settings.pos_label,
    repeats: int = Settings.repeats,
    seed: int = Settings.seed,
    rows: int | None = Settings.rows,
    top: int | None = Settings.top,
    screen_rows: int = Settings.screen_rows,
    features: Any = Settings.features,
    groups: Any = Settings.groups,
    sample_weight: Any = None,
    unit: Any = None,
    train: tuple[Any, Any] | None = None,
    memory: str | int | None = Settings.memory,
    workers: int | None = Settings.workers,
    curves: bool = Settings.curves,
    fast: bool | Literal["always"] = Settings.fast,
) -> Result:
    """Perturb each feature of `X`, and measure how far the model's predictions move.

    Args:
        model: A fitted estimator, pipeline or booster, or a function of X.
        X: A frame, an array or a sparse matrix, best of rows that the model was not trained on.
        y: Labels. With them the result holds importances too.
        sample_weight: A weight for each row. A row of weight 2 counts as two, as a donor too.
        unit: An id for each row, such as a household's, where rows are not independent.
        train: The training set's `(X, y)`, to measure beside this one.

    The other options are those of `sensiflow.Settings`. `rows=None` measures all rows, and `top=None`
    refines every feature.

    Raises:
        InputError: The model, the data or an option is at fault.
    """
    given = locals()
    settings = Settings(**{name: given[name] for name in Settings.__dataclass_fields__})
    if train is not None and not (isinstance(train, tuple | list) and len(train) == 2):
        raise InputError(f"train must be the pair (X, y), but it is a {type(train).__name__}.")
    estimator, dataset = admit(model, X, y, sample_weight=sample_weight, unit=unit, settings=settings)
    training = None if train is None else admit(model, *train, settings=settings)[1]
    try:
        return measure_dataset(estimator, dataset, settings, training)
    except InputError as error:
        # Around a flow of the user's own, Prefect would store the note.
        if is_watched() and "prefect" not in sys.modules and (text := withheld_text(str(error))):
            error.add_note(text)
        raise


def measure_dataset(
    estimator: Any,
    dataset: Dataset,
    settings: Settings,
    train: Dataset | None = None,
    keep: Collection[str] = (),
    progress: Progress | None = None,
    spread: Spread = on_this_machine,
) -> Result:
    """Measure what has passed the gate for input. `keep` names features to refine in any case."""
    timings = Timings()

    def fold(rows: Dataset, keep: Collection[str], like: Sample | None = None) -> tuple[Job, Fold]:
        with timings.of("subsample"):
            sample = subsample(estimator, rows, settings, like)
        with timings.of("calibrate"):
            job = calibrate(sample)
        with timings.of("screen"):
            screened = screen(job, keep, progress, spread)
        with timings.of("refine"):
            refined = refine(job, screened, progress, spread)
        with timings.of("normalize"):
            return job, normalize(job, screened, refined)

    job, test = fold(dataset, keep)
    return explain(job, test, fold(train, test.refined, job.sample)[1] if train else None, timings, spread)
