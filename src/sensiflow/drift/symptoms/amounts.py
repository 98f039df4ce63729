"""Numbers that have moved: another unit, an offset, a sign, or some rows far outside."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sensiflow.drift.past import ColumnHistory
from sensiflow.drift.symptoms.places import BySegment
from sensiflow.drift.symptoms.symptom import Symptom, percent, rounded, times
from sensiflow.drift.unusual import Gauge, unusual, usual
from sensiflow.engine.arrays import Floats

_LEVEL = Gauge(prior=0.4, bar=5.5)
_WIDTH = Gauge(prior=0.25, bar=4.5)
_TAIL = Gauge(prior=0.4, bar=12)
_LEAST_DEVIATIONS = 0.75
_LEAST_FACTOR = 1.6
_ALIKE = 1.3
_SIGN = 2.5
_FEW_VALUES = 12
_INFORMATIVE_ROWS = 8
_RUNS_OF_A_GRID = 12
_RUNS_OF_A_PHASE = 6
_RUNS_OF_A_FLOOR = 3
_SAME_STEP = 0.03
_SAME_PHASE = 0.02
_PHASE_MARGIN = 4
_DEVIATIONS_WITH_A_GRID = 0.15
_SURE = 2
_SOME_AS_USUAL = 0.25


class Amounts:
    def __init__(self, history: ColumnHistory) -> None:
        self.history = history
        since = np.array([_origin(history, at) for at in range(len(history.runs))])
        self.mean = history.figure("mean") - since
        self.std = np.where(history.figure("std") > 0, history.figure("std"), np.nan)
        known = [each.quantiles or (np.nan,) * 5 for each in history.summaries]
        self.quantiles = np.array(known) - since[:, np.newaxis]
        self.deviation = float(usual(self.std))
        self.deviations = float(self.mean[-1] - usual(self.mean)) / self.deviation
        self.spread = float(self.std[-1]) / self.deviation
        self.present = np.maximum(history.rows * (1 - history.figure("missing")), 1)
        # Quantiles jump in a column of few values, and stand still in one that mostly holds one.
        self.coarse = (
            usual(history.figure("distinct")) <= _FEW_VALUES or usual(history.figure("commonest")) > 0.5
        )

    def symptoms(self) -> Iterator[Symptom]:
        if not np.isfinite(self.deviation + self.mean[-1] + self.std[-1]):
            return
        yield from self._on_another_grid()
        level, width = self._level(), self._width()
        score, rows = max(level, width, self._tail()), 1 - self.history.now.missing
        if self._has_changed_sign():
            # A floor that has always held, as under a count, is no matter of weather.
            floors = self.quantiles[:-1, 0]
            sure = (
                len(floors) >= _RUNS_OF_A_FLOOR
                and np.ptp(floors) == 0
                and self.quantiles[-1, -1] <= 0 <= floors[0]
            )
            yield Symptom(
                "amounts",
                max(score, _SURE if sure else 0),
                "has changed its sign",
                rows,
                factor=-1,
                natural=not sure,
            )
        elif some := self._some_far_outside():
            yield replace(some, score=score)
        else:
            yield Symptom("amounts", score, self._words(width > level), rows, natural=True)

    def _on_another_grid(self) -> Iterator[Symptom]:
        sketches = self.history.sketches[-_RUNS_OF_A_GRID - 1 :]
        steps = np.array([each and each.step for each in sketches], float)
        phases = np.array([each and each.phase for each in sketches], float)
        rows = 1 - self.history.now.missing
        if not _mostly_known(steps):
            return
        if np.nanmin(np.abs(np.log(steps[-1] / steps[:-1]))) > _SAME_STEP:
            factor = float(steps[-1] / usual(steps))
            # Other rounding multiplies the step by a whole number too, but leaves the spread where it was.
            multiple, spread = max(factor, 1 / factor), np.log(self.spread)
            whole = abs(multiple - round(multiple)) < _SAME_STEP * multiple
            if not whole or (
                abs(spread - np.log(factor)) < abs(spread) and max(self._level(), self._width()) > 0
            ):
                yield Symptom("amounts", _SURE, _unit_words(factor), rows, factor=factor)
        elif _mostly_known(phases):
            known = phases[np.isfinite(phases)]
            apart = np.abs((known - known[-2] + 0.5) % 1 - 0.5)
            proven = len(known) > _RUNS_OF_A_PHASE or not known[:-1].any()
            if proven and apart[-1] > max(_SAME_PHASE, _PHASE_MARGIN * np.quantile(apart[:-1], 0.8)):
                words = f"has left its usual values by a constant, and {self._level_words()}"
                yield Symptom("amounts", abs(self.deviations) / _DEVIATIONS_WITH_A_GRID, words, rows)

    def _level(self) -> float:
        centre = self.mean if self.coarse else self.quantiles[:, 1:4].mean(axis=1)
        errors = np.fmax(self.std / self.deviation, 1).clip(max=2) * 1.2 / np.sqrt(self.present)
        score = _agreed(
            self._unusual(np.column_stack([self.mean, centre]), errors, _LEVEL.steady(self.history.steady))
        )
        return min(score, abs(self.deviations) / _LEAST_DEVIATIONS)

    def _width(self) -> float:
        score = _agreed(unusual(self.history.runs, *self._widths(), _WIDTH.steady(self.history.steady)))
        return min(score, abs(np.log(self.spread)) / np.log(_LEAST_FACTOR))

    def _tail(self) -> float:
        if self.coarse:
            return 0.0
        low, high = self._unusual(self.quantiles[:, ::4], 2 / np.sqrt(self.present), _TAIL)
        return max(-low, high)

    def _some_far_outside(self) -> Symptom | None:
        """Where the other rows are as usual, as when one source has another unit."""
        sketch, past = self.history.sketches[-1], self.quantiles[:-1]
        finer = sketch and self.history.now.kind == "number" and sketch.quantiles
        quantiles, low, high = np.array(finer or self.quantiles[-1]), np.nanmin(past), np.nanmax(past)
        bounds = float(2 * low - high), float(2 * high - low)
        below, above = (quantiles < bounds[0]).mean(), (quantiles > bounds[1]).mean()
        within = ((low <= quantiles) & (quantiles <= high)).mean()
        if self.coarse or not (below or above) or within < _SOME_AS_USUAL:
            return None
        side, rows = "outside" if below and above else "below" if below else "above", float(below + above)
        if place := BySegment(self.history, "rank").place(0.5, falling=below > above):
            words = f"lies far {side} its usual range where {place.segment}"
            return Symptom("amounts", 0, words, place.size, place.segment, natural=True)
        return Symptom(
            "amounts",
            0,
            f"lies far {side} its usual range in about {percent(rows)} of the rows",
            rows,
            bounds=bounds,
            natural=True,
        )

    def _ratio(self) -> float:
        before = float(usual(self.mean))
        return self.mean[-1] / before if abs(before) > self.deviation / 4 else np.nan

    def _has_changed_sign(self) -> bool:
        return _alike(-self._ratio(), 1, _SIGN) and _alike(self.spread, 1, _SIGN)

    def _words(self, wider: bool) -> str:
        ratio = self._ratio()
        if _alike(ratio, self.spread) and not _alike(ratio, 1):
            return _unit_words(ratio)
        return f"spreads about {times(self.spread)} as wide as usual" if wider else self._level_words()

    def _level_words(self) -> str:
        way = "higher" if self.deviations > 0 else "lower"
        return f"lies {rounded(abs(self.deviations))} standard deviations {way} than of late"

    def _widths(self) -> tuple[Floats, Floats]:
        """Two measures that must agree, since one outlier multiplies a deviation."""
        low, first, median, third, high = self.quantiles.T
        with np.errstate(all="ignore"):
            if self.coarse:
                varied = self.present * (1 - np.minimum(self.history.figure("commonest"), 1))
                reach = np.abs(self.mean - median)
                # The mean tells nothing where a handful of rows make it.
                telling = np.maximum(self.present * (reach / self.std) ** 2, varied * (high > low))
                widths = np.column_stack([self.std, np.hypot(reach, high - low)])
                widths[np.minimum(telling, varied) < _INFORMATIVE_ROWS] = np.nan
                errors = 1.5 / np.sqrt(np.minimum(telling, varied))
            else:
                widths = np.column_stack([self.std, high - low])
                # The longer the tails, the less sure their quantiles.
                errors = np.clip((high - low) / (third - first), 2, 6) / 2 / np.sqrt(self.present)
            return np.log(np.where(widths > 0, widths, np.nan)), errors

    def _unusual(self, values: Floats, errors: Floats, gauge: Gauge) -> Floats:
        """In usual deviations. A rise that widens the spread counts by its logarithm, as amounts vary by factors."""
        plain = unusual(self.history.runs, values / self.deviation, errors, gauge)
        if self.history.now.kind == "time" or self.spread < _ALIKE:
            return plain
        middle, spread = np.nanmedian(self.mean[:-1]), np.nanmedian(self.std[:-1])
        scaled = unusual(
            self.history.runs, np.arcsinh(values / spread) * np.hypot(middle / spread, 1), errors, gauge
        )
        return np.where(np.abs(values[-1]) > abs(middle), scaled, plain)


def amounts(history: ColumnHistory) -> Iterator[Symptom]:
    if history.now.kind != "category":
        found = Amounts(history)
        for symptom in found.symptoms():
            yield replace(symptom, distance=max(abs(found.deviations), found.spread, 1 / found.spread))


def _origin(history: ColumnHistory, at: int) -> float:
    """Times count from their window's start, so that they stand still unless a clock is off."""
    window = history.runs[at].window
    if history.now.kind != "time":
        return 0.0
    return window.start.timestamp() if window else np.nan


def _agreed(scores: Floats) -> float:
    return float(max(scores.min(), -scores.max(), 0))


def _mostly_known(values: Floats) -> bool:
    """Known now, and in most of the runs before."""
    return bool(np.isfinite(values[-1]) and 2 * np.isfinite(values[:-1]).sum() >= len(values))


def _alike(one: float, other: float, factor: float = _ALIKE) -> bool:
    return 1 / factor < one / other < factor


def _unit_words(factor: float) -> str:
    return f"holds values about {times(factor)} as large, as if in another unit"
