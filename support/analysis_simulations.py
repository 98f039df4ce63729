"""Trials that hold segments and interactions to a known truth, on made-up rows or on a real table's."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

import sensiflow

PARTS = {"large": 0.6, "middling": 0.3, "small": 0.1}
FIGURES = ("share", "importance", "score")
SLOPES = {"large": (2, 1, 1), "middling": (1, 2, 1), "small": (1, 1, 3)}
NOISE = {"large": 1, "middling": 1, "small": 2}
HOUSEHOLD = 4


@dataclass(frozen=True)
class Trials:
    name: str
    model: Callable[..., Any] | Any
    draw: Callable[[np.random.Generator], tuple[pd.DataFrame, Any, dict[str, Any]]]
    """Rows with a column `kind`, their labels, and further keywords for `measure`."""
    segments: pd.DataFrame
    """The true figures, by value and feature."""
    strengths: dict[frozenset[str], float]
    options: dict[str, Any] = field(default_factory=dict)

    def results(self, trials, change=lambda X, rng, more: X, **options):
        for trial in range(trials):
            rng = np.random.default_rng(trial)
            X, y, more = self.draw(rng)
            given = {"seed": trial, "curves": False, "workers": 1} | self.options | more | options
            yield sensiflow.measure(self.model, change(X, rng, more), y, **given)

    def coverage(self, trials):
        """For each figure, the part of its intervals that hold the truth."""
        hits = {name: [] for name in (*FIGURES, "strength")}
        leaders = len(set().union(*self.strengths))
        for result in self.results(trials, segments=["kind"], interactions=leaders):
            found = result.segments.set_index(["value", "feature"]).reindex(self.segments.index)
            for name in FIGURES:
                truth, low, high = self.segments[name], found[f"{name}_low"], found[f"{name}_high"]
                # A segment that is too small in these rows is pooled, and has no interval.
                hits[name] += ((low <= truth) & (truth <= high))[low.notna()].tolist()
            for first, second, _, low, high in result.interactions.itertuples(index=False):
                # A pair without any interaction is always covered, which would flatter the rest.
                if truth := self.strengths.get(frozenset((first, second))):
                    hits["strength"].append(low <= truth <= high)
        return {name: float(np.mean(each)) if each else np.nan for name, each in hits.items()}

    def false_findings(self, trials, parts):
        """The part of the trials with a finding, where units fall into segments of these parts at random."""

        def with_chance(X, rng, more):
            unit = pd.factorize(np.asarray(more.get("unit", range(len(X)))))[0]
            return X.assign(chance=rng.choice(len(parts), len(X), p=parts)[unit])

        results = self.results(trials, with_chance, segments={"chance": "values"})
        return float(np.mean([any(each.kind == "segment" for each in result.findings) for result in results]))


def _by_kind(X):
    slopes = np.array(list(SLOPES.values()))[pd.Index(SLOPES).get_indexer(X["kind"])]
    return (X[["x0", "x1", "x2"]].to_numpy() * slopes).sum(axis=1) + X["x0"].to_numpy() * X["x1"].to_numpy()


def made_up(name, rows, *, skewed=False, households=False, weighted=False):
    """Independent features of mean 0 and variance 1, slopes that differ by kind, and the product of x0 and x1."""
    size = HOUSEHOLD if households else 1

    def draw(rng):
        def units(values):
            return values.repeat(size, axis=0)

        shape = rows // size, 3
        X = pd.DataFrame(units(rng.exponential(size=shape) - 1 if skewed else rng.normal(size=shape)))
        X = X.add_prefix("x").assign(kind=units(rng.choice(list(PARTS), shape[0], p=list(PARTS.values()))))
        y = _by_kind(X) + X["kind"].map(NOISE) * units(rng.normal(size=shape[0]))
        more = {"unit": np.arange(rows) // size} if households else {}
        return X, y, more | ({"sample_weight": rng.choice([1, 5], rows)} if weighted else {})

    rises = {kind: 2 * (np.square(slopes) + np.array([1, 1, 0])) for kind, slopes in SLOPES.items()}
    truth = {
        (kind, f"x{at}"): (100 * rise[at] / rise.sum(), rise[at], -(NOISE[kind] ** 2))
        for kind, rise in rises.items()
        for at in range(3)
    }
    variance = 1 + sum(PARTS[kind] * np.square(slopes).sum() for kind, slopes in SLOPES.items())
    segments = pd.DataFrame(truth.values(), pd.MultiIndex.from_tuples(truth), FIGURES)
    options = {"features": ["x0", "x1", "x2"], "metric": "neg_mean_squared_error"}
    return Trials(
        name,
        _by_kind,
        draw,
        segments,
        {frozenset(("x0", "x1")): 100 / variance, frozenset(("x0", "x2")): 0},
        options,
    )


def resampled(name, model, X, y, kind, rows, **options):
    """The table is the population. Its own figures, over many repeats, are the truth for rows drawn from it."""
    X, y = X.copy().assign(kind=np.asarray(kind)), np.asarray(y)
    exact = {
        "rows": None,
        "top": None,
        "repeats": 40,
        "curves": False,
        "segments": ["kind"],
        "interactions": 5,
    }
    whole = sensiflow.measure(model, X, y, **exact, **options)
    segments = whole.segments.set_index(["value", "feature"])
    strengths = {
        frozenset(pair): each for *pair, each in whole.interactions.iloc[:, :3].itertuples(index=False)
    }

    def draw(rng):
        drawn = rng.integers(len(X), size=rows)
        return X.iloc[drawn].reset_index(drop=True), y[drawn], {}

    return Trials(name, model, draw, segments[segments["share"] >= 1], strengths, options)
