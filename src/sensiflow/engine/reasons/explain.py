"""A row's reasons in one call."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sensiflow.data.checks import admit
from sensiflow.data.dataset import Dataset
from sensiflow.engine.arrays import Positions
from sensiflow.engine.columns.features import Feature, choose_features, with_channels
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model, declared_model
from sensiflow.engine.reasons.called import Called
from sensiflow.engine.reasons.exact import Exact
from sensiflow.engine.reasons.method import Found, Method
from sensiflow.engine.reasons.outcome import Outcome, choose_outcome
from sensiflow.engine.reasons.reasons import Reasons
from sensiflow.engine.reasons.tables import Background, Joined, join
from sensiflow.engine.routes.calibration import budget_for
from sensiflow.engine.routes.route import Unsupported
from sensiflow.engine.sampling.probing import understand
from sensiflow.errors import InputError, listed
from sensiflow.models.adapting import with_signature
from sensiflow.options.explaining import ExplainOptions
from sensiflow.options.keywords import with_keywords
from sensiflow.privacy import add_withheld_text


def explain(model: Any, rows: Any, background: Any, *, sample_weight: Any = None, **options: Any) -> Reasons:
    """Say how much each feature adds to each row's prediction, beside the background's mean prediction.

    Args:
        model: A fitted estimator, pipeline or booster, or a function of X.
        rows: The rows to explain: a frame, an array or a sparse matrix, or a single row.
        background: The rows to compare with, such as the training set.
        sample_weight: A weight for each row of the background.

    The other options are those of `sensiflow.options.explaining.ExplainOptions`.

    Raises:
        InputError: The model, the data or an option is at fault.
    """
    chosen = ExplainOptions(**options)
    rows, background = _as_table(rows, "rows"), _as_table(background, "background")
    adapted, signature = with_signature(model)
    # The background comes first, since it may complete the signature with what a single row does not show.
    settings = chosen.settings(chosen.background_rows)
    estimator, usual = admit(
        adapted, background, sample_weight=sample_weight, settings=settings, signature=signature
    )
    explained = admit(adapted, rows, settings=chosen.settings(None), signature=signature)[1]
    index = rows.index if isinstance(rows, pd.DataFrame) else None
    try:
        return find_reasons(estimator, explained, usual, chosen, index)
    except InputError as error:
        add_withheld_text(error)
        raise


explain.__signature__ = with_keywords(explain, ExplainOptions)  # type: ignore[attr-defined]


def find_reasons(
    estimator: Any, rows: Dataset, usual: Dataset, options: ExplainOptions, index: pd.Index | None = None
) -> Reasons:
    """For checked rows and a checked background. `index` labels the rows."""
    joined = join(rows, usual, options)
    table, count = joined.table, joined.explained
    groups: Any = options.settings(None).groups or {}
    features = choose_features(table.names, None, with_channels(groups, usual.channels))
    model = _understood(estimator, table, options)
    method, outcome, background, found = _by_best_method(
        model, joined, _owners(features, table.names), options
    )

    index = pd.RangeIndex(count) if index is None else index
    names = pd.Index([each.name for each in features], name="feature")
    notes = [*rows.notes, outcome.note, *found.notes]
    if model.objective.has_offset or {"offset", "exposure"} & set(rows.beside):
        notes.append("The predictions are without the rows' offsets or exposures.")
    return Reasons(
        values=pd.DataFrame(found.values, index, names, copy=False),
        errors=None if found.errors is None else pd.DataFrame(found.errors, index, names, copy=False),
        base=float(found.predictions[background.rows] @ background.weight),
        predictions=pd.Series(found.predictions[:count], index, name="prediction"),
        scale=found.scale,
        outputs=pd.Series(outcome.of(method.outputs[:, :count]), index, name="output"),
        outcome=outcome.label,
        route=found.route,
        rows=_cells(table, index),
        groups={
            each.name: tuple(table.names[column] for column in each.columns)
            for each in features
            if len(each.columns) > 1 or each.name != table.names[each.columns[0]]
        },
        background_rows=len(background.rows),
        notes=tuple(filter(None, notes)),
    )


def _by_best_method(
    model: Model, joined: Joined, feature_of: Positions, options: ExplainOptions
) -> tuple[Method, Outcome, Background, Found]:
    budget = budget_for(options.settings(None), len(joined.table))

    def by(method: Method) -> tuple[Method, Outcome, Background, Found]:
        outcome = choose_outcome(model, method.outputs[:, : joined.explained], options.outcome)
        background = joined.background(outcome.of(method.outputs), options)
        return method, outcome, background, method.reasons(joined.explained, background, outcome)

    try:
        return by(Exact(model, joined.table, feature_of, budget, options.scale == "prediction"))
    except Unsupported as refusal:
        cause = str(refusal)
    except (InputError, MemoryError, ConnectionError, TimeoutError):
        raise
    except Exception as error:
        # Routes read other libraries' insides, which a release may change. Its message may quote cells.
        cause = f"the model's insides could not be read ({type(error).__name__})"
    method, outcome, background, found = by(Called(model, joined.table, feature_of, budget, options))
    how = "All subsets of the features were predicted" if found.errors is None else "The reasons were sampled"
    return method, outcome, background, replace(found, notes=(f"{how}, since {cause}.", *found.notes))


def _cells(table: Table, index: pd.Index) -> pd.DataFrame:
    rows = table.data.iloc[: len(index)] if table.is_frame else table.data[: len(index)]
    cells = pd.DataFrame(rows.toarray() if table.is_sparse else rows, copy=False)
    cells.index, cells.columns = index, pd.Index(table.names)
    return cells


def _as_table(given: Any, name: str) -> Any:
    """A series, a mapping of single values or a flat array is one row."""
    if isinstance(given, pd.Series):
        return given.to_frame().T.infer_objects()
    if isinstance(given, dict) and given and not any(map(np.ndim, given.values())):
        return pd.DataFrame([given])
    if isinstance(given, np.ndarray) and given.ndim == 1 and not given.dtype.names:
        return given[np.newaxis]
    if given is None or getattr(given, "shape", (1,))[:1] == (0,):
        raise InputError(f"{name} is empty. Give at least one row.")
    return given


def _understood(estimator: Any, table: Table, options: ExplainOptions) -> Model:
    model = understand(estimator, table, None, options.settings(None))[0]
    # A function's few whole numbers may be points as well as classes. Naming an outcome says that they are classes.
    counts = model.response == "label" and model.classes is not None and model.classes.dtype.kind in "iu"
    if counts and options.outcome is None and declared_model(estimator, options.output) is None:
        return replace(model, response="value", classes=None)
    return model


def _owners(features: Sequence[Feature], names: Sequence[str]) -> Positions:
    """By column, its feature."""
    columns = np.array([column for each in features for column in each.columns])
    if len(columns) > len(names):
        shared = [names[column] for column in np.flatnonzero(np.bincount(columns) > 1).tolist()]
        raise InputError(
            f"Several groups hold {listed(shared)}. Reasons add up only if each column is in one."
        )
    return np.arange(len(features)).repeat([len(each.columns) for each in features])[np.argsort(columns)]
