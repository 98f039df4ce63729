"""The whole measurement in one call."""

from dataclasses import replace
from typing import Any

from sensiflow.data.checks import admit
from sensiflow.engine.chain import Chain
from sensiflow.errors import InputError
from sensiflow.options.keywords import with_keywords
from sensiflow.options.settings import Settings
from sensiflow.privacy import add_withheld_text
from sensiflow.result import Result


def measure(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    unit: Any = None,
    offset: Any = None,
    exposure: Any = None,
    train: tuple[Any, Any] | None = None,
    **options: Any,
) -> Result:
    """Perturb each feature of `X`, and measure how far the model's predictions move.

    Args:
        model: A fitted estimator, pipeline or booster, or a function of X.
        X: A frame, an array or a sparse matrix, best of rows that the model was not trained on.
        y: Labels. With them the result holds importances too.
        sample_weight: A weight for each row. A row of weight 2 counts as two, as a donor too.
        unit: An id for each row, such as a household's, where rows are not independent. For a ranker, its query.
        offset: Each row's offset, if the model was trained with one, as in `init_score` or `base_margin`.
        exposure: What each row's predicted count is multiplied by, such as the years insured.
        train: The training set's `(X, y)`, to measure beside this one.

    The other options are those of `sensiflow.Settings`. `rows=None` measures all rows, and `top=None`
    refines every feature.

    Raises:
        InputError: The model, the data or an option is at fault.
    """
    settings = Settings(**options)
    if train is not None and not (isinstance(train, tuple | list) and len(train) == 2):
        raise InputError(f"train must be the pair (X, y), but it is a {type(train).__name__}.")
    estimator, dataset = admit(
        model,
        X,
        y,
        sample_weight=sample_weight,
        unit=unit,
        offset=offset,
        exposure=exposure,
        settings=settings,
    )
    training = None if train is None else admit(model, *train, settings=replace(settings, segments=None))[1]
    try:
        return Chain().measure(estimator, dataset, settings, training)[0]
    except InputError as error:
        add_withheld_text(error)
        raise


measure.__signature__ = with_keywords(measure, Settings)  # type: ignore[attr-defined]
