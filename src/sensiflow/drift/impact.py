"""What a fault does to the predictions: mend its column as well as can be, and predict again."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sensiflow.data.few_values import few_values
from sensiflow.drift.fault import Fault, Impact
from sensiflow.drift.past import ColumnHistory
from sensiflow.engine.analyses.predictions import output_name, readable_outputs
from sensiflow.engine.arrays import Column, Flags, Floats, Positions
from sensiflow.engine.columns.grid import short
from sensiflow.engine.columns.table import factorize
from sensiflow.engine.execution.job import Job
from sensiflow.engine.model import decide
from sensiflow.engine.perturbations.fills import fitted
from sensiflow.engine.routes.route import Change
from sensiflow.engine.sampling.sample import Sample
from sensiflow.result_parts import LEVELS, SUMMARY_LEVELS

_ROWS = 2000
_DRAWS = 3
_USUAL_RUNS = 3
_FEWEST_DONORS = 0.1
_NEARLY_ALL = 0.9


def weigh(job: Job, fault: Fault, history: ColumnHistory) -> Impact | None:
    """None where neither the rows nor the history tell what the column should have held."""
    job = job.finest
    sample, rows = job.sample, job.rows(_ROWS)
    mending = _Mending(sample, sample.table.names.index(history.name), fault, history)
    if not (changes := mending.changes(rows)):
        return None
    after = np.concatenate([job.predict(rows, [change]).outputs[0] for change in changes], axis=1)
    before = job.route.baseline[:, np.newaxis, rows]
    weight = sample.design.weight[rows]
    hit, spared = weight * mending.hit[rows], weight * ~mending.hit[rows]
    if not hit.any():
        return None
    moves = (readable_outputs(job, before) - readable_outputs(job, after)).mean(axis=1)
    # Donors break a column's ties to the others. The rows that were spared show what that alone does.
    chance = moves @ spared / spared.sum() if mending.has_donors and spared.any() and not fault.segment else 0
    shifts = mending.part * (moves @ hit / hit.sum() - chance)
    classes = sample.model.classes
    if classes is None:
        return Impact(float(shifts[np.abs(shifts).argmax()]), None)
    flips = (decide(after, job.route.response) != decide(before, job.route.response)).mean(axis=0)
    at = sample.metric.positive if len(classes) == 2 else int(np.abs(shifts).argmax())
    return Impact(float(shifts[at]), float(mending.part * (flips @ hit) / hit.sum()), output_name(job, at))


@dataclass(frozen=True, eq=False)
class _Mending:
    """Sound rows of the same window lend their values where there are enough. Else the history's sketch does."""

    sample: Sample
    column: int
    fault: Fault
    history: ColumnHistory

    @cached_property
    def own(self) -> Column:
        return self.sample.table.column(self.column)

    @cached_property
    def hit(self) -> Flags:
        """The rows that show the symptom. On a pile, some of them are there by right."""
        fault, present = self.fault, ~np.asarray(pd.isna(self.own))
        unknown = self.sample.unknown.get(self.history.name, np.zeros(len(present), bool))
        if fault.kind in ("gap", "unknown"):
            return self._segment & (unknown if fault.kind == "unknown" else ~present & ~unknown)
        if fault.kind == "pile" and not self._fills_its_segment:
            return self._segment & self._on_the_pile(present)
        if fault.bounds and not fault.segment:
            numbers = self.sample.table.numbers(self.column)
            return (numbers < fault.bounds[0]) | (numbers > fault.bounds[1])
        return self._segment & present

    @cached_property
    def part(self) -> float:
        """The part of all the rows that the fault has changed."""
        weight, fault = self.sample.design.weight, self.fault
        hit = float(weight @ self.hit)
        if fault.kind in ("gap", "unknown"):
            return min(fault.rows, hit)
        if fault.kind == "pile" and not self._fills_its_segment:
            scope = weight @ self._segment
            return float(min(fault.rows * (scope - hit) / max(scope - fault.rows, 1e-9), hit))
        return hit

    @cached_property
    def has_donors(self) -> bool:
        return self.fault.kind == "relation" or len(self._donors) >= _FEWEST_DONORS * len(self.hit)

    def changes(self, rows: Positions) -> list[Change]:
        """One for each draw, or none if nothing is known to mend it with."""
        table, random = self.sample.table, np.random.default_rng(self.sample.settings.seed)
        columns, count = (self.column,), len(rows)
        if self.fault.partner is not None:
            pair = sorted((self.column, table.names.index(self.fault.partner)))
            back = tuple(fitted(table.numbers(other), table.dtypes[own]) for own, other in (pair, pair[::-1]))
            return [Change(tuple(pair), rows[np.newaxis], back)]
        if self.has_donors:
            weight = self.sample.design.weight[self._donors]
            draws = random.choice(self._donors, (_DRAWS, 1, count), p=weight / weight.sum())
            return [Change(columns, picks) for picks in draws]
        if self.fault.kind == "amounts":
            usual, orders = self._in_order(rows), [np.arange(count)]
        else:
            usual, orders = (
                self._drawn((np.arange(count) + 0.5) / count),
                [random.permutation(count) for _ in range(_DRAWS)],
            )
        if usual is None or self.history.now.kind == "time":
            return []
        values = (fitted(usual, self.own.dtype),)
        return [Change(columns, picks[np.newaxis], values) for picks in orders]

    @cached_property
    def _donors(self) -> Positions:
        present = ~np.asarray(pd.isna(self.own))
        return np.flatnonzero(present if self.fault.kind == "relation" else present & ~self.hit)

    @cached_property
    def _segment(self) -> Flags:
        segment, table = self.fault.segment, self.sample.table
        if segment is None:
            return np.ones(len(table), bool)
        values: Any = self.sample.others.get(segment.column)
        if values is None:
            own = table.column(table.names.index(segment.column))
            values = few_values(own)
        return np.asarray(values.isin(segment.values)) if values is not None else np.zeros(len(table), bool)

    @property
    def _fills_its_segment(self) -> bool:
        return bool(self.fault.rows >= _NEARLY_ALL * (self.sample.design.weight @ self._segment))

    def _on_the_pile(self, present: Flags) -> Flags:
        value = self.fault.value
        if isinstance(value, float):
            return short(self.sample.table.numbers(self.column)) == value
        if value is not None:
            return np.asarray(pd.Series(self.own).astype(str) == value)
        codes = factorize(self.own)
        return codes == np.bincount(codes, present & self._segment).argmax()

    def _in_order(self, rows: Positions) -> Floats | None:
        """Each number goes to the usual one of its rank, unless the factor is known."""
        numbers = self.sample.table.numbers(self.column)[rows]
        if self.fault.factor:
            return numbers / self.fault.factor
        ranks = pd.Series(numbers).rank()
        return self._quantiles(((ranks - 0.5) / ranks.count()).to_numpy())

    def _drawn(self, fractions: Floats) -> Any:
        if self.history.now.kind != "category":
            return self._quantiles(fractions)
        parts = pd.DataFrame(
            [each.categories for each in self.history.summaries[-_USUAL_RUNS - 1 : -1]]
        ).sum()
        known = [*getattr(self.own, "categories", ()), *pd.unique(self.own), True, False]
        values = {str(value): value for value in known}
        if parts.empty:
            return None
        names = parts.index[np.searchsorted(parts.cumsum() / parts.sum(), fractions)]
        return [values.get(name, name) for name in names]

    def _quantiles(self, fractions: Floats) -> Floats | None:
        found = []
        for summary, sketch in zip(self.history.summaries[:-1], self.history.sketches, strict=False):
            if sketch and sketch.quantiles:
                found.append((LEVELS, sketch.quantiles))
            elif summary.quantiles:
                found.append((SUMMARY_LEVELS, summary.quantiles))
        if not found:
            return None
        numbers = np.mean([np.interp(fractions, *each) for each in found[-_USUAL_RUNS:]], axis=0)
        whole = all(value % 1 == 0 for value in found[-1][1])
        return numbers.round() if whole else numbers
