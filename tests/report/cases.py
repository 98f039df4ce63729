"""Names and histories that the pages must cope with."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from made_results import USUAL, day, made

from sensiflow import History, audit, gate, measure
from sensiflow.monitoring.monitor import Monitor
from sensiflow.result_parts import Curve, Finding, Line
from sensiflow.store.runs import Origin

ODD_MONITOR = '=../<b>"a&b"</b>?x=1#\\n'
ODD_NAMES = [
    "</script><img src=x onerror=alert(1)>",
    "a.b[0]/c\\d",
    "=SUM(A1) \"q\" 'r'",
    "*bold* | `code` [a](b) &amp;",
    "[red]x[/red] {{7*7}}",
    "constructor",
    "__proto__",
    "..",
]
ODD_SEGMENT = "<b>*n*</b> | [red]"
ODD_VERSION = "<i>2</i> | *b*"
LEANING = USUAL | {"income": 20.0, "tenure": 40.0}
CALM_WEEK = "." * 7
"""Runs enough that one shift does not pass for the monitor's ordinary variation."""


def odd(stuck=(), **options):
    result = made(
        {name: 40 - 3 * at for at, name in enumerate(ODD_NAMES)}, stuck=stuck, labels=True, **options
    )
    lines = tuple(
        Line(name, (0.1, at / 4), (0.0, 0.0), (0.3, 0.9), "rises") for at, name in enumerate(ODD_NAMES[:3])
    )
    curves = [
        Curve(ODD_NAMES[1], "category", (ODD_NAMES[0], ODD_NAMES[5]), (0.5, 0.5), lines),
        Curve(ODD_NAMES[2], "number", (1.0, 2e7), (0.5, 0.5), lines),
        Curve(ODD_NAMES[3], "time", ("2024-01-01T00:00:00", "2025-06-01T00:00:00"), (0.9, 0.1), lines),
    ]
    return replace(
        result,
        train=result.table,
        curves={curve.feature: curve for curve in curves},
        findings=(Finding("correlated", tuple(ODD_NAMES[:2]), f"'{ODD_NAMES[0]}' has a twin."),),
    )


def story(path):
    """Runs 1 to 7 of `churn`: calm, calm, empty, failed, a new version, and two with `age` stuck.

    Then runs 8 and 9 of the odd monitor, the second one drifted, and run 10 of `calm`.
    """
    history = History(path)
    churn = Monitor(history, "churn")
    for number in range(7):
        origin = Origin(window=day(number), version="1" if number < 4 else "2")
        if number == 2:
            churn.record_empty(origin)
        elif number == 3:
            churn.record_failure("The warehouse refused the query.", origin)
        else:
            churn.record(made(USUAL, stuck=["age"] * (number > 4), data=f"day {number}"), origin)
    for stuck in ((), ODD_NAMES[:1]):
        Monitor(history, ODD_MONITOR).record(odd(stuck), Origin(version="<i>v</i>"))
    Monitor(history, "calm").record(made(perturbation="uniform"))
    return history


def daily(history, name, verdicts):
    """A run a day: `.` is calm, `x` has `age` stuck, `s` has shifted, and `r` has few rows."""
    for number, sign in enumerate(verdicts):
        result = made(
            LEANING if sign == "s" else USUAL,
            stuck=["age"] if sign == "x" else [],
            rows=200 if sign == "r" else 2000,
            data=f"day {number}",
        )
        Monitor(history, name).record(result, Origin(window=day(number)))
    return history


def seasons(history, name):
    """Run 1 is the baseline and run 2 is calm. Run 3 has shifted, a year after run 2."""
    for number, weights in ((0, USUAL), (100, USUAL | {"income": 39.0, "tenure": 21.0}), (465, LEANING)):
        Monitor(history, name).record(made(weights, data=f"day {number}"), Origin(window=day(number)))
    return history


def leaves(X):
    return 1 / (1 + np.exp(-(X["fee"].fillna(0) - 3) - X["tenure"]))


def outage(db, name):
    """Really measured, so with profiles and an impact. In the last of four runs, one shop's `fee` is missing."""
    for seed in range(4):
        draw = np.random.default_rng(seed)
        X = pd.DataFrame({"fee": draw.normal(3, 1, 2000), "tenure": draw.normal(size=2000)})
        X["shop"] = draw.choice([ODD_SEGMENT, "east", "south", "west"], 2000)
        if seed == 3:
            X.loc[X["shop"] == ODD_SEGMENT, "fee"] = np.nan
        done = audit(leaves, X, name=name, db=str(db), curves=False, repeats=2)
    return done


QUICK = {"curves": False, "repeats": 2}


def shoppers(seed, fee_effect=1.0):
    draw = np.random.default_rng(seed)
    X = pd.DataFrame({"fee": draw.normal(3, 1, 2000), "tenure": draw.normal(size=2000)})
    X["shop"] = draw.choice([ODD_SEGMENT, "east", "south", "west"], 2000)
    return X, fee_effect * (X["fee"] - 3) + X["tenure"] + draw.normal(0, 0.7, 2000)


@dataclass
class Spending:
    """Right but for `slip` in one shop."""

    slip: float = 0.0

    def predict(self, X):
        return (X["fee"] - 3 + X["tenure"] + self.slip * (X["shop"] == ODD_SEGMENT)).to_numpy(float)


def gated(db, slip, labels=True, **options):
    """Run 1 audits version 1 of `m`, and run 2 is a candidate at the gate."""
    where = {"name": "m", "db": str(db), **QUICK}
    X, y = shoppers(0)
    audit(Spending(), X, y if labels else None, version="1", **where)
    X, y = shoppers(1)
    given = {"version": ODD_VERSION, "baseline_model": Spending(), **where, **options}
    return gate(Spending(slip), X, y if labels else None, **given)


def worsening(db, fee_effects):
    """An audit of `m` a day, in which `fee` has that effect on the labels. None is a day without labels."""
    history = History(db)
    for number, effect in enumerate(fee_effects):
        X, y = shoppers(number, effect or 0)
        result = measure(Spending(), X, None if effect is None else y, **QUICK)
        Monitor(history, "m").record(result, Origin(window=day(number)))
    return history
