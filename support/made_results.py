"""Results made by hand, with known shares."""

from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd

from sensiflow import Settings
from sensiflow.periods import Window
from sensiflow.result import COLUMNS, LABEL_COLUMNS, Result
from sensiflow.result_parts import Curve, Finding, Line, Plan, Scores, Summary

USUAL = {"income": 40.0, "age": 25.0, "tenure": 20.0, "region": 10.0, "plan": 5.0}
START = datetime(2026, 1, 1, tzinfo=UTC)


def day(number):
    return Window(START + timedelta(days=number), START + timedelta(days=number + 1))


def made(weights=USUAL, *, stuck=(), labels=False, rows=2000, model="model-1", data="data-1", **settings):
    """Each weight is a feature's sensitivity in thousandths; a stuck feature has none, and one value."""
    sensitivity = pd.Series(
        {name: 0.0 if name in stuck else weight / 1000 for name, weight in weights.items()}
    )
    total = float(sensitivity.sum())
    summaries = {
        name: Summary("number", 0.0, 1, 1.0, 3.0, 0.0, (3.0,) * 5)
        if name in stuck
        else Summary("number", 0.0, 500, 0.01, 3.0, 1.0, (1.4, 2.3, 3.0, 3.7, 4.6))
        for name in weights
    }
    labelled = {"score": -0.1, "loss": 0.1, "loss_se": 0.005, "constant_loss": 0.25} if labels else {}
    return Result(
        table=_table(sensitivity.sort_values(ascending=False, kind="stable"), labels),
        train=None,
        scores=Scores(rows, rows, rows if labels else 0, total, total / 50, **labelled),
        train_scores=None,
        findings=(),
        notes=(),
        curves={},
        groups={},
        summaries=summaries,
        task="classification",
        settings=Settings(**{"metric": "brier"} | settings),
        plan=Plan("black box", "The model has no fast route.", 1, 10_000, 50_000),
        timings={"refine": 0.5},
        model_fingerprint=model,
        data_fingerprint=data,
        identity=model and repr((model, data, labels, settings)),
    )


def _table(sensitivity, labels):
    figures = {"share": 100 * sensitivity / sensitivity.sum(), "sensitivity": sensitivity}
    if labels:
        figures["importance"] = sensitivity / 2
    for name, values in list(figures.items()):
        figures |= {f"{name}_se": values / 50, f"{name}_low": values * 0.96, f"{name}_high": values * 1.04}
    figures |= {"rank": np.arange(1, len(sensitivity) + 1), "stage": 2}
    figures |= {
        "importance_std": sensitivity / 99,
        "ratio": 1 + 5 * sensitivity,
        "ratio_std": sensitivity / 9,
    }
    return pd.DataFrame(figures)[[*COLUMNS, *(LABEL_COLUMNS if labels else ())]].rename_axis("feature")


def full():
    """With every part that a result can have."""
    plain = made(
        labels=True, perturbation="missing", fill={"age": 0, "3": "none"}, groups={"plan": ["tier", 7]}
    )
    plain.table.loc["plan", ["ratio", "stage"]] = [np.nan, 1]
    line = Line("yes", (0.1, 0.2), (0.0, 0.1), (0.3, 0.4), "rises")
    return replace(
        plain,
        train=made({"age": 3.0, "income": 1.0}, labels=True).table,
        train_scores=Scores(10, 20, 10, None, None),
        findings=(Finding("leakage", ("income", "age"), "These carry nearly all of the score."),),
        notes=("A ratio over a zero loss is missing.",),
        curves={
            "age": Curve("age", "number", (1.0, 2.5), (0.5, 0.5), (line,)),
            "region": Curve("region", "category", ("1", "north"), (0.25, 0.75), (line,)),
        },
        groups={"plan": ("tier", "7")},
        summaries=plain.summaries | {"region": Summary("category", 0.1, 3, 0.6, categories={"north": 0.6})},
    )


def assert_same(one, other):
    for field in fields(one):
        mine, theirs = getattr(one, field.name), getattr(other, field.name)
        if isinstance(mine, pd.DataFrame):
            pd.testing.assert_frame_equal(mine, theirs, check_exact=True)
        elif field.name == "further_metrics":
            assert list(mine) == list(theirs)
            for name in mine:
                assert_same(mine[name], theirs[name])
        else:
            assert mine == theirs, field.name
