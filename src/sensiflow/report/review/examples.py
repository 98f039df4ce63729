"""A few rows' reasons, fit to leave the team: no row is named, and no number or rare value of one is shown."""

import pandas as pd

from sensiflow.drawing import waterfall
from sensiflow.drawing.figures import Figure
from sensiflow.engine.columns.table import Table
from sensiflow.engine.reasons.reasons import Reasons
from sensiflow.report.review.contents import Example, Examples
from sensiflow.result_parts import Summary

PLACES = {"A high prediction": 0.95, "A middling prediction": 0.5, "A low prediction": 0.05}
"""Each example, and the part of the rows that are predicted lower."""
_REASONS = 6
# Of a step. A smaller standard error is not shown.
_ROUGH = 0.05
_RANKS = {
    "number": ("very low", "low", "typical", "high", "very high"),
    "time": ("very early", "early", "typical", "late", "very late"),
}


def told_roughly(reasons: Reasons, summaries: dict[str, Summary], target: str | None) -> Examples:
    """`reasons` has a row for each of `PLACES`."""
    table, examples = Table(reasons.rows, list(reasons.rows.columns)), []
    for row, title in enumerate(PLACES):
        leading = reasons.leading(row, _REASONS).query("value != 0")
        if "error" in leading:
            leading = leading.assign(
                error=leading["error"] * (leading["error"] > _ROUGH * leading["value"].abs())
            )
        labels = [
            name if name in reasons.groups else f"{name}: {_in_words(table, row, name, summaries[name])}"
            for name in leading.index
        ]
        others, prediction = reasons.values.shape[1] - len(leading), float(reasons.predictions.iloc[row])
        steps = waterfall.steps(leading.assign(label=labels), others, reasons.base, prediction, prediction)
        steps[0]["name"] = "The average row"
        told = tuple(zip(labels, leading["value"].tolist(), strict=True))
        examples.append(Example(title, prediction, told, Figure("waterfall", f"{title}: its reasons", steps)))
    quantity = reasons.quantity
    if target and reasons.scale == "probability":
        quantity = f"probability that '{target}' is '{reasons.outcome}'"
    return Examples(
        quantity, reasons.base, reasons.background_rows, reasons.method == "sampled", tuple(examples)
    )


def _in_words(table: Table, row: int, name: str, summary: Summary) -> str:
    column = table.names.index(name)
    cell = table.column(column)[row]
    if pd.isna(cell) is True:
        return "missing"
    if summary.kind == "category" or not summary.quantiles:
        return str(cell) if str(cell) in summary.categories else "a rare value"
    number, (lowest, low, _, high, highest) = table.numbers(column)[row], summary.quantiles
    rank = sum([number >= lowest, number >= low, number > high, number > highest])
    return _RANKS[summary.kind][rank]
