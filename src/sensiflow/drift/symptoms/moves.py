"""How far a column's numbers have moved: in level, in width and in their tails."""

from functools import cached_property

import numpy as np

from sensiflow.drift.past import ColumnHistory, Seen
from sensiflow.drift.unusual import STILL, Gauge, unusual, usual
from sensiflow.drift.wording import rounded
from sensiflow.engine.arrays import Floats

_LEVEL = Gauge(prior=0.4, bar=5.5)
_WIDTH = Gauge(prior=0.25, bar=4.5)
_TAIL = Gauge(prior=0.4, bar=12)
_LEAST_DEVIATIONS = 0.75
_LEAST_FACTOR = 1.6
_WIDER = 1.3
_FEW_VALUES = 12
_INFORMATIVE_ROWS = 8


class Moves:
    """`level`, `width` and `tail` are in bars, and never negative."""

    def __init__(self, history: ColumnHistory) -> None:
        self.history = history
        # Times count from their window's start, so that they stand still unless a clock is off.
        origin = np.array([_start(run) if history.now.kind == "time" else 0 for run in history.runs])
        self.mean = history.figure("mean") - origin
        self.std = np.where(history.figure("std") > 0, history.figure("std"), np.nan)
        quantiles = [each.quantiles or (np.nan,) * 5 for each in history.summaries]
        self.quantiles = np.array(quantiles) - origin[:, np.newaxis]
        self.deviation = float(usual(self.std))
        self.deviations = float(self.mean[-1] - usual(self.mean)) / self.deviation
        self.spread = float(self.std[-1]) / self.deviation
        self.rows = 1 - history.now.missing
        self._present = np.maximum(history.rows * (1 - history.figure("missing")), 1)

    @property
    def known(self) -> bool:
        return bool(np.isfinite(self.deviations + self.spread))

    @cached_property
    def coarse(self) -> bool:
        """Quantiles jump in a column of few values, and stand still in one that mostly holds one."""
        distinct, commonest = (usual(self.history.figure(name)) for name in ("distinct", "commonest"))
        return bool(distinct <= _FEW_VALUES or commonest > 0.5)

    @cached_property
    def level(self) -> float:
        centre = self.mean if self.coarse else self.quantiles[:, 1:4].mean(axis=1)
        errors = np.fmax(self.std / self.deviation, 1).clip(max=2) * 1.2 / np.sqrt(self._present)
        scores = self._unusual(
            np.column_stack([self.mean, centre]), errors, _LEVEL.steady(self.history.steady)
        )
        return min(_agreed(scores), abs(self.deviations) / _LEAST_DEVIATIONS)

    @cached_property
    def width(self) -> float:
        scores = unusual(self.history.runs, *self._widths(), _WIDTH.steady(self.history.steady))
        return min(_agreed(scores), abs(np.log(self.spread)) / np.log(_LEAST_FACTOR))

    @cached_property
    def tail(self) -> float:
        low, high = self._unusual(self.quantiles[:, ::4], 2 / np.sqrt(self._present), _TAIL)
        return 0.0 if self.coarse else max(-low, high, 0)

    def fits(self, factor: float) -> bool:
        """Whether the spread would be much as usual, were the numbers divided by this."""
        widths, errors = self._widths()
        widths[-1] -= np.log(factor)
        return _agreed(unusual(self.history.runs, widths, errors, _WIDTH)) < STILL

    @property
    def level_words(self) -> str:
        way = "higher" if self.deviations > 0 else "lower"
        return f"lies {rounded(abs(self.deviations))} standard deviations {way} than of late"

    def _widths(self) -> tuple[Floats, Floats]:
        """The logarithms of two measures, since one outlier multiplies a deviation, and their errors."""
        low, first, median, third, high = self.quantiles.T
        with np.errstate(all="ignore"):
            if self.coarse:
                varied, reach = (
                    self._present * (1 - self.history.figure("commonest")),
                    np.abs(self.mean - median),
                )
                # The mean tells nothing where a handful of rows make it.
                telling = np.where(
                    high > low, varied, np.minimum(self._present * (reach / self.std) ** 2, varied)
                )
                widths = np.column_stack([self.std, np.hypot(reach, high - low)])
                widths[telling < _INFORMATIVE_ROWS] = np.nan
                errors = 1.5 / np.sqrt(telling)
            else:
                widths = np.column_stack([self.std, high - low])
                # The longer the tails, the less sure their quantiles.
                errors = np.clip((high - low) / (third - first), 2, 6) / 2 / np.sqrt(self._present)
            return np.log(np.where(widths > 0, widths, np.nan)), errors

    def _unusual(self, values: Floats, errors: Floats, gauge: Gauge) -> Floats:
        """In usual deviations. A rise that widens the spread counts by its logarithm: amounts vary by factors."""
        plain = unusual(self.history.runs, values / self.deviation, errors, gauge)
        if self.history.now.kind == "time" or self.spread < _WIDER:
            return plain
        middle, spread = np.nanmedian(self.mean[:-1]), np.nanmedian(self.std[:-1])
        logarithms = np.arcsinh(values / spread) * np.hypot(middle / spread, 1)
        return np.where(
            np.abs(values[-1]) > abs(middle), unusual(self.history.runs, logarithms, errors, gauge), plain
        )


def _start(run: Seen) -> float:
    return run.window.start.timestamp() if run.window else np.nan


def _agreed(scores: Floats) -> float:
    """The least of the scores, if all point the same way."""
    return float(max(scores.min(), -scores.max(), 0))
