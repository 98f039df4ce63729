from types import SimpleNamespace

import numpy as np
import pandas as pd

from sensiflow.drift.worse_segments import between_models
from sensiflow.engine.columns.segments import splits

ROWS = 600
UNITS = np.arange(ROWS)
PREDICTIONS = SimpleNamespace(labelled=SimpleNamespace(weight=np.ones(ROWS)), block=UNITS % 256)
STORES = splits([("store", pd.Categorical((UNITS % 50).astype(str)))], UNITS)


def test_segments_of_a_dozen_rows_are_seldom_named_by_chance():
    draw = np.random.default_rng(0)
    trials = (draw.normal(1, 0.2, (2, ROWS)) for _ in range(300))
    named = [bool(between_models(STORES, before, after, PREDICTIONS)) for before, after in trials]
    assert np.mean(named) <= 0.04


def test_a_dozen_rows_whose_error_has_doubled_are_named():
    before, after = np.random.default_rng(0).normal(1, 0.2, (2, ROWS))
    [found] = between_models(STORES, before, after * np.where(UNITS % 50 == 7, 2, 1), PREDICTIONS)
    assert str(found.segment) == "store = 7"
