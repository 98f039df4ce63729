"""Two runs' shares, side by side."""

from dataclasses import dataclass

import pandas as pd

from sensiflow.drawing.figures import LEADERS, Figure, paired_bars
from sensiflow.drift.check import Check
from sensiflow.report import headlines
from sensiflow.result import Result


@dataclass(frozen=True, eq=False)
class Shares:
    check: Check
    table: pd.DataFrame
    """The features that the verdict names, then the rest by how far they moved."""
    bars: Figure
    before: Result
    after: Result

    @classmethod
    def of(cls, check: Check, before: Result, after: Result, titles: tuple[str, str]) -> "Shares | None":
        if check.table is None:
            return None
        table = check.table.astype(dict.fromkeys(["before", "after"], float))
        stages = [result.table["stage"].reindex(table.index) for result in (before, after)]
        # The check's own figures: a rolling baseline is not the stored run.
        was = pd.DataFrame({"share": table["before"], "stage": stages[0]})
        largest = table[["before", "after"]].max(axis=1).nlargest(LEADERS).index
        named = table.index[table.index.isin(headlines.named(check))]
        names = list(dict.fromkeys([*named[: LEADERS // 2], *largest]))[:LEADERS]
        bars = paired_bars({titles[0]: was, titles[1]: after.table}, "share", names, check.features)
        return cls(check, table.assign(screened=(stages[0] == 1) | (stages[1] == 1)), bars, before, after)
