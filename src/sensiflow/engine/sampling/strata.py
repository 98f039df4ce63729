"""Which rows go into the subsample: by class, or by quantile for a regressor."""

from dataclasses import dataclass, replace

import numpy as np

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.design import by_unit, fewest_rows, first_units, stratified
from sensiflow.engine.columns.table import Table, factorize
from sensiflow.engine.model import Model, decide
from sensiflow.engine.routes.blackbox import black_box
from sensiflow.engine.routes.calibration import budget_for
from sensiflow.engine.sampling.labels import Labels
from sensiflow.options.settings import Settings

_QUANTILE_BINS = 10
_PREDICTED_POOL = 4
_RARE = 0.02


@dataclass(frozen=True, eq=False)
class Drawn:
    rows: Positions
    stratum: Positions
    stands_for: Floats
    """How many of the table's rows each row stands for."""
    out_of: int


def draw(
    model: Model,
    pool: Table,
    labels: Labels | None,
    stands_for: Floats,
    rows: Positions,
    top_up: bool,
    settings: Settings,
) -> Drawn:
    """`rows` are those of the pool that may be drawn."""
    size, stands, stratum = settings.rows, stands_for[rows], np.zeros(len(rows), np.intp)
    if size is None or len(rows) <= size:
        return Drawn(rows, stratum, stands, len(pool))

    def thinned(size: int) -> tuple[Positions, Positions, Floats]:
        if len(rows) <= size:
            return rows, stratum, stands
        kept, chance = stratified(stratum, stands, size, top_up, settings.seed)
        return rows[kept], stratum[kept], stands[kept] / chance

    def predicted() -> Floats:
        return black_box(model, pool.take(rows), replace(budget_for(settings, 0), workers=1)).baseline

    if labels is None:
        rows, stratum, stands = thinned(_PREDICTED_POOL * size)
        outputs = predicted()
        said = outputs if model.classes is None else decide(outputs[:, np.newaxis], model.response)[0]
        stratum = _strata(Labels(said, np.ones(len(rows), bool), model.classes))
    else:
        own = labels.take(rows)
        if model.objective.kind == "anomaly":
            own = Labels(own.truth[0].astype(np.intp), own.known, np.arange(2))
        stratum = _strata(own)
        parts = np.bincount(stratum, stands) / stands.sum()
        rare = (parts > 0) & (parts < min(_RARE, fewest_rows(size, int(np.count_nonzero(parts))) / size))
        if top_up and model.response == "probability" and rare[1:].any():
            rows, stratum, stands = thinned(10 * _PREDICTED_POOL * size)
            stratum = _with_suspects(stratum, rare, predicted(), parts[rare].sum())
    rows, stratum, stands = thinned(size)
    return Drawn(rows, factorize(stratum), stands, len(pool))


def draw_units(unit: Positions, stands_for: Floats, rows: Positions, settings: Settings) -> Drawn:
    """Whole units, at random."""
    chosen = rows[first_units(by_unit(unit[rows], settings.seed), unit[rows], settings.rows or len(rows))]
    stands = stands_for[chosen] * len(rows) / len(chosen)
    return Drawn(chosen, np.zeros(len(chosen), np.intp), stands, len(unit))


def _strata(labels: Labels) -> Positions:
    """Stratum 0 holds the rows without a label."""
    stratum = labels.truth
    if labels.classes is None:
        values = labels.truth[0]
        stratum = np.searchsorted(
            np.quantile(values[labels.known], np.arange(1, _QUANTILE_BINS) / _QUANTILE_BINS), values
        )
    return np.where(labels.known, stratum + 1, 0).astype(np.intp)


def _with_suspects(stratum: Positions, rare: Floats, probabilities: Floats, rare_part: float) -> Positions:
    """Rows that the model takes for a rare class are as scarce and as informative as those that are of it."""
    lean = probabilities[np.flatnonzero(rare[1 : len(probabilities) + 1])].sum(axis=0).round(9)
    steps = np.searchsorted(np.quantile(lean, 1 - np.minimum(rare_part * np.array([4, 0.5]), 0.5)), lean)
    return np.where(rare[stratum], stratum + len(rare) * 2 * (steps == 2), stratum + len(rare) * steps)
