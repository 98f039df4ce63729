"""All that differs between a baseline and a run, feature by feature, and its wording."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sensiflow.drift.clocks import is_calendar
from sensiflow.drift.comparable import columns_of
from sensiflow.drift.fault import Fault
from sensiflow.drift.hints import hint
from sensiflow.drift.reliance import LEAST_POINTS, Shares, importances, total_sensitivity
from sensiflow.drift.variation import RunSeries
from sensiflow.engine.arrays import Floats
from sensiflow.errors import listed


class Changes:
    """Arrays and positions follow `features`: the baseline's in its order, then the new ones."""

    def __init__(self, series: RunSeries, faults: Sequence[Fault] = ()) -> None:
        self.series, self.faults = series, faults
        old, new = series.baseline[-1].table.index, series.after.table.index
        self.features = old.append(new.difference(old, sort=False)).rename("feature")
        self.appeared, self.vanished = ~self.features.isin(old), ~self.features.isin(new)
        self.shares = shares = Shares(series, self.features)
        self.importances = importances(series, self.features)
        self.total = total_sensitivity(series)

        larger = np.nan_to_num(np.fmax(shares.before, shares.after))
        self.judged = np.array([not self._is_calendar(name) for name in self.features])
        self.moved = shares.moved(self.judged)
        self.silenced = (shares.before > 0) & (shares.after == 0) & ~self.vanished
        self.broken = self.features.isin([fault.feature for fault in faults])
        self.swapped = (self.appeared | self.vanished) & (larger >= LEAST_POINTS)

    def sentence(self, at: int) -> str:
        """What is wrong with a feature, or else how its share moved and why."""
        name, before, after = self.features[at], self.shares.before[at], self.shares.after[at]
        if self.appeared[at]:
            return f"'{name}' is new, with a share of {points(after)}."
        if self.vanished[at]:
            return f"'{name}' is gone; its share was {points(before)}."
        steady = not self.moved[at] and before / 2 <= after <= 2 * before
        way, span = _way(before, after), f"{points(before)} to {points(after)}"
        moved = f"{way} from a share of {span}"
        if causes := [fault.sentence for fault in self.faults if fault.feature == name and fault.column]:
            return " ".join(
                [*causes, f"Its share is {points(after)}." if steady else f"Its share {way} from {span}."]
            )
        if self.importances.collapsed[at] or self.importances.jumped[at]:
            old, new = self.importances.before[at], self.importances.after[at]
            why = f"its importance {_way(old, new)} from {old:.2g} to {new:.2g}"
            share = (
                f"has a share of {points(after)} against {points(before)} before, but"
                if steady
                else f"{moved}:"
            )
            return f"'{name}' {share} {why}."
        if mild := hint(self.series.baseline[-1], self.series.after, name):
            return f"'{name}' {moved}: it {mild}."
        if not self.series.model_changed:
            return f"'{name}' {moved}, with the same model."
        return (
            f"'{name}' {moved}: the model no longer responds to it." if after == 0 else f"'{name}' {moved}."
        )

    def collapsed(self) -> list[int]:
        """The features whose importance collapsed, the greatest loss first."""
        lost = np.flatnonzero(self.importances.collapsed & self.judged).tolist()
        return sorted(lost, key=lambda at: self.importances.after[at] - self.importances.before[at])

    def total_sentence(self) -> str:
        before, after = self.total.before, self.total.after
        return (
            f"The total sensitivity {_way(before, after)} from {before:.3g} to {after:.3g}: the predictions "
            f"respond {'less' if after < before else 'more'} to the features as a whole."
        )

    def notes(self, named: Sequence[int]) -> list[str]:
        """What is worth knowing of the features that are not at fault."""
        others = ~np.isin(np.arange(len(self.features)), named)
        lists = {
            "Moved along with the features named": self.moved & bool(named),
            "New": self.appeared,
            "Gone": self.vanished,
            "Fell to zero": self.silenced & (self.shares.before >= LEAST_POINTS),
            "Rose in importance": self.importances.jumped,
            "Not judged, as they follow the calendar": ~self.judged & (self.shares.after >= LEAST_POINTS),
        }
        return [
            f"{title}: {listed(self.features[flags & others])}."
            for title, flags in lists.items()
            if (flags & others).any()
        ]

    def table(self, named: Sequence[int]) -> pd.DataFrame:
        """The named features first, then the others by the size of their change."""
        before, after = self.shares.before, self.shares.after
        cause = np.isin(np.arange(len(before)), named)
        columns = {"before": before, "after": after, "change": after - before}
        columns |= {"drifted": cause | (self.moved & bool(named)), "cause": cause}
        old, new = self.importances.before, self.importances.after
        if np.isfinite(new - old).any():
            columns |= {"importance_before": old, "importance_after": new, "importance_change": new - old}
        order = np.argsort(-np.abs(after - before), kind="stable")
        return pd.DataFrame(columns, index=self.features).iloc[[*named, *order[~cause[order]]]]

    def ndcg(self) -> float:
        """The baseline's shares, taken in the new order, against their own order. Vanished features come last."""
        before = np.nan_to_num(self.shares.before)
        order = np.lexsort((self.vanished, -np.nan_to_num(self.shares.after)))
        return _gain(before[order]) / _gain(np.sort(before)[::-1]) if before.any() else np.nan

    def _is_calendar(self, feature: str) -> bool:
        runs = [*self.series.ordinary, self.series.after]
        columns = [
            [run.summaries[each] for run in runs if each in run.summaries]
            for each in columns_of(runs[-1], feature)
        ]
        return feature in runs[-1].table.index and all(
            len(each) > 2 and is_calendar(each) for each in columns
        )


def _gain(shares: Floats) -> float:
    return float((shares / np.log2(np.arange(len(shares)) + 2)).sum())


def points(share: float) -> str:
    if np.isnan(share):
        return "an unknown share"
    return f"{share:.0f}" if share >= 10 else f"{round(share, 1):g}"


def _way(before: float, after: float) -> str:
    return "fell" if after < before else "rose"
