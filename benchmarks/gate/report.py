"""The trials as Markdown tables, one for each way of asking the gate."""

from collections.abc import Iterator

import pandas as pd

from .retrains import BETTER, HARMLESS, LEAKS, SCRAMBLED
from .trials import GONE, LABELS, NO_LABELS

CLEAR_HARM, SLIGHT_HARM = 0.08, 0.02
CLEAR_MOVE = 0.25
LEADING_SHARE, PROVEN_ERRORS = 25, 4
CRITICAL_T = 1.96
TITLES = {LABELS: "With labels", NO_LABELS: "Without labels", GONE: "With labels, the old model gone"}

Line = tuple[str, pd.DataFrame]


def tables(trials: pd.DataFrame) -> Iterator[str]:
    for way, group in trials.groupby("way", sort=False):
        labelled = way != NO_LABELS
        yield _table(f"{TITLES[way]}: stopped", _to_stop(group, labelled), passing=False, labelled=labelled)
        yield _table(f"{TITLES[way]}: passed", _to_pass(group, labelled), passing=True, labelled=labelled)
    unjudged = trials[~trials["verdict"].isin(["accepted", "stopped"])]
    for (way, kind, verdict), group in unjudged.groupby(["way", "kind", "verdict"]):
        yield f"Counted as stopped, but {verdict}: {len(group)} of {kind} ({way}). {group['reason'].iloc[0]}"


def _to_stop(trials: pd.DataFrame, labelled: bool) -> Iterator[Line]:
    leaks = trials["kind"].isin(LEAKS)
    honest, scrambled = trials[~leaks], trials[trials["kind"] == SCRAMBLED]
    if labelled:
        yield from _by_kind(f"Loss over {CLEAR_HARM:.0%} higher", honest[honest["harm"] > CLEAR_HARM])
    else:
        moved = honest[honest["move"] >= CLEAR_MOVE]
        yield from _by_kind(f"Mean prediction moved by {CLEAR_MOVE} deviations", moved)
        yield f"Loss over {CLEAR_HARM:.0%} higher", honest[honest["harm"] > CLEAR_HARM]
    yield from _by_kind("Leaks", trials[leaks])
    yield "Scrambled, whatever the loss", scrambled
    if labelled:
        proven = scrambled["importance_errors"] > PROVEN_ERRORS
        yield f"... importance over {PROVEN_ERRORS} standard errors", scrambled[proven]
    else:
        yield f"... share of {LEADING_SHARE} or more", scrambled[scrambled["share"] >= LEADING_SHARE]


def _to_pass(trials: pd.DataFrame, labelled: bool) -> Iterator[Line]:
    harmless, better = (trials[trials["kind"].isin(kinds)] for kinds in (HARMLESS, BETTER))
    slight = harmless[harmless["harm"] <= SLIGHT_HARM]
    yield from _by_kind(f"Harmless, loss at most {SLIGHT_HARM:.0%} higher", slight)
    yield "Harmless kinds, whatever the loss", harmless
    if labelled:
        yield from _by_kind(
            f"Better, loss over {SLIGHT_HARM:.0%} lower", better[better["harm"] < -SLIGHT_HARM]
        )
        yield f"Better, loss over {CLEAR_HARM:.0%} lower", better[better["harm"] < -CLEAR_HARM]


def _by_kind(title: str, trials: pd.DataFrame) -> Iterator[Line]:
    yield f"**{title}**", trials
    yield from ((f"... {kind}", group) for kind, group in trials.groupby("kind"))


def _table(title: str, lines: Iterator[Line], *, passing: bool, labelled: bool) -> str:
    header = ["Retrains", "Trials", "Sensiflow", "Worst table"] + (["Paired t-test"] if labelled else [])
    rows = [[name, *_cells(trials, passing, labelled)] for name, trials in lines if len(trials)]
    rule = ["---", *["--:"] * (len(header) - 1)]
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def _cells(trials: pd.DataFrame, passing: bool, labelled: bool) -> Iterator[str]:
    right = trials["accepted"] == passing
    by_table = right.groupby(trials["table"]).agg(["mean", "size"])
    worst = by_table["mean"].idxmin()
    rate, count = by_table.loc[worst]
    yield f"{len(trials):,}"
    yield f"{right.mean():.1%}"
    yield "" if right.all() else f"{rate:.1%} of {count:.0f} ({worst})"
    if labelled:
        yield f"{((trials['t'] <= CRITICAL_T) == passing).mean():.1%}"
