"""What `explain` returns. It holds data rows, so nothing stores or logs it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from sensiflow.drawing import words
from sensiflow.errors import InputError

if TYPE_CHECKING:
    from altair import TopLevelMixin

Scale = Literal["value", "probability", "log-odds", "log", "margin", "indicator"]

_SHOWN_ROWS, _SHOWN_REASONS = 5, 3


@dataclass(frozen=True, eq=False, repr=False)
class Reasons:
    values: pd.DataFrame
    """Rows by features. A row adds up to its prediction less the base."""
    errors: pd.DataFrame | None
    """Each value's standard error. None where the values are exact."""
    base: float
    """The mean prediction for the background."""
    predictions: pd.Series
    scale: Scale
    """What the values, the base and the predictions are in."""
    outputs: pd.Series
    """The model's own probability or number for each row, whatever the scale."""
    outcome: Any
    """The class, or the position of the output. None for a model of one number."""
    route: str
    """How the values were found: trees or linear, perhaps after a pipeline; all subsets; or random orders."""
    rows: pd.DataFrame
    """The rows, in the model's columns."""
    groups: dict[str, tuple[str, ...]]
    """The columns of each feature that is a group."""
    background_rows: int
    notes: tuple[str, ...]

    @property
    def method(self) -> Literal["exact", "sampled"]:
        return "exact" if self.errors is None else "sampled"

    @property
    def quantity(self) -> str:
        """What is explained, in words, such as `log-odds of 'Yes'`."""
        if self.outcome is None:
            return {"value": "prediction", "log": "logarithm of the prediction"}.get(self.scale, self.scale)
        return f"{self.scale} of {self.outcome!r}"

    def leading(self, row: int = 0, top: int | None = None) -> pd.DataFrame:
        """For the row at this position, the largest reasons first: `cell`, `value` and, if sampled, `error`."""
        count = len(self.values)
        if not isinstance(row, int | np.integer) or not -count <= row < count:
            raise InputError(f"row must be a position from 0 to {count - 1:,}, but it is {row!r}.")
        values = self.values.iloc[row]
        order = np.argsort(-np.abs(values.to_numpy()), kind="stable")[:top]
        names = self.values.columns[order]
        # Cell by cell, since a whole row would give its whole numbers the type of its fractions.
        cells = [None if name in self.groups else self.rows[name].iloc[row] for name in names]
        table = pd.DataFrame({"cell": pd.Series(cells, names, object), "value": values.iloc[order]})
        return table if self.errors is None else table.assign(error=self.errors.iloc[row, order])

    def labelled(self, row: int = 0, top: int | None = None) -> pd.DataFrame:
        """`leading`, with a `label` for each, such as `tenure = 3`."""
        table = self.leading(row, top)
        cells = table["cell"].items()
        return table.assign(
            label=[name if name in self.groups else f"{name} = {_written(cell)}" for name, cell in cells]
        )

    def plot(self, row: int = 0, top: int = 10) -> "TopLevelMixin":
        """A waterfall from the base to the prediction for the row at this position, as an Altair chart."""
        from sensiflow.drawing.waterfall import waterfall_chart

        return waterfall_chart(self.steps(row, top), self.values.index[row], self.summary)

    def steps(self, row: int = 0, top: int = 10) -> list[dict[str, Any]]:
        """The data of `drawing.waterfall.waterfall`, for a page that draws the chart in its own colours."""
        from sensiflow.drawing.waterfall import steps

        leading = self.labelled(row, top)
        others = self.values.shape[1] - len(leading)
        return steps(leading, others, self.base, self.predictions.iloc[row], self.outputs.iloc[row])

    @property
    def summary(self) -> str:
        background = words.counted(self.background_rows, "background row")
        return f"{self.method.capitalize()} reasons for the {self.quantity}, against {background}"

    def __repr__(self) -> str:
        lines = [f"{self.summary} (base {words.figure(self.base)})"]
        for row, label in enumerate(self.values.index[:_SHOWN_ROWS]):
            leading = self.labelled(row, _SHOWN_REASONS)
            told = zip(leading["label"], map(words.signed, leading["value"]), strict=True)
            reasons = ", ".join(f"{name} ({value})" for name, value in told)
            lines.append(f"Row {label}: {words.figure(self.predictions.iloc[row])} from {reasons}")
        if len(self.values) > _SHOWN_ROWS:
            lines.append(f"and {words.counted(len(self.values) - _SHOWN_ROWS, 'more row')}")
        return "\n".join(map(words.visible, [*lines, *self.notes]))


def _written(cell: Any) -> str:
    if pd.isna(cell) is True:
        return "missing"
    return f"{cell:.7g}" if isinstance(cell, float | np.floating) else str(cell)
