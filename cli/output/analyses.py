"""A result's segments and interactions, drawn in the terminal."""

import pandas as pd

from sensiflow.cli.output.tables import table
from sensiflow.cli.output.terminal import literal, say, show
from sensiflow.drawing import words
from sensiflow.result import Result, leaders_in

_PAIRS = 10


def show_segments(result: Result) -> None:
    if result.segments is None:
        return
    for column, segments in result.segments.groupby("column", sort=False):
        scored = [">", ">95% interval"] if "score" in segments else []
        drawn = table("", ">Rows", *scored, "Leans most on")
        drawn.columns[0].header = literal(f"By {column}")
        if scored:
            drawn.columns[2].header = literal(result.settings.metric)
        for value, rows in segments.groupby("value", sort=False):
            first = rows.iloc[0]
            score = [words.figure(first["score"]), _interval(first, "score")] if scored else []
            drawn.add_row(literal(value), f"{first['rows']:,}", *score, literal(leaders_in(rows)))
        show(drawn)
        say()


def show_interactions(result: Result) -> None:
    if result.interactions is None:
        return
    strong = result.interactions[result.interactions["strength"] > 0]
    pairs = words.counted(len(result.interactions), "pair")
    if strong.empty:
        say(f"No interaction in {pairs}: their effects on the {result.interaction_scale} add up.")
    else:
        drawn = table("Interaction", "", ">Strength", ">95% interval")
        for _, pair in strong.head(_PAIRS).iterrows():
            interval = _interval(pair, "strength")
            drawn.add_row(
                literal(pair["first"]),
                literal(pair["second"]),
                f"{words.figure(pair['strength'])}%",
                interval,
            )
        show(drawn)
        say(f"The strongest of {pairs}, in percent of the variance of the {result.interaction_scale}.", "dim")
    say()


def _interval(row: pd.Series, name: str) -> str:
    return words.between(row[f"{name}_low"], row[f"{name}_high"])
