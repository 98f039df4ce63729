"""Which faults go into which windows. No check has a say in this, so all get the same trials."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

import sensiflow

from .faults import SHIFTED_CLOCK, Site, shift_clock, spoil
from .histories import History, Window
from .models import predict

CLEAN_START = 10
LEAST_HARM = 0.1
"""A fault counts if the mean squared change of the predictions is over this part of their variance."""


@dataclass(frozen=True, eq=False)
class Trial:
    at: int
    """The window's place in its history."""
    kind: str
    site: Site
    window: Window
    changed: list[str]
    """The columns that differ from the untouched window's."""
    shift: float
    """The true change of the mean prediction."""
    deviation: float
    """Of the untouched window's predictions."""


def draw(history: History, count: int) -> list[Trial]:
    """The faults that count, in `count` windows."""
    return [trial for at in places(history, count) for trial in _in_window(history, at)]


def places(history: History, count: int) -> list[int]:
    later = np.arange(CLEAN_START, len(history.windows))
    return sorted(np.random.default_rng(0).permutation(later)[:count].tolist())


def leading_sites(history: History, at: int) -> list[Site]:
    """The three features that the model leans on most in a window."""
    X = history.windows[at].X
    leaders = list(sensiflow.measure(history.model, X, workers=1).table.index[:4])
    return [Site.of(X, column, leaders, history.recipe.segment) for column in leaders[:3]]


def counts(model: Any, X: pd.DataFrame, spoiled: pd.DataFrame) -> bool:
    clean = predict(model, X)
    return bool(np.square(predict(model, spoiled) - clean).mean() > LEAST_HARM * clean.var())


def _in_window(history: History, at: int) -> list[Trial]:
    window, model = history.windows[at], history.model
    X, clean, trials = window.X, predict(model, window.X), []
    for kind, site, spoiled in _candidates(history, at):
        if counts(model, X, spoiled):
            changed = [name for name in X if not X[name].equals(spoiled[name])]
            shift = predict(model, spoiled).mean() - clean.mean()
            trials.append(Trial(at, kind, site, replace(window, X=spoiled), changed, shift, clean.std()))
    return trials


def _candidates(history: History, at: int) -> list[tuple[str, Site, pd.DataFrame]]:
    X, sites = history.windows[at].X, leading_sites(history, at)
    found = [(kind, site, spoiled) for site in sites for kind, spoiled in spoil(X, site, seed=at).items()]
    if clock := history.recipe.clock:
        times_of_day = np.unique(np.concatenate([window.X[clock] for window in history.windows]))
        site = Site.of(X, clock, [], history.recipe.segment)
        found.append((SHIFTED_CLOCK, site, shift_clock(X, clock, times_of_day)))
    return found
