"""Shapley values by their definition, with nothing of ours in between."""

from itertools import combinations
from math import factorial

import numpy as np
import pandas as pd


def shapley(predict, rows, background, features=None, weight=None):
    """`features` lists each feature's columns. Shaped (rows, features)."""
    features = features or [[name] for name in rows]
    count = len(features)
    subsets = [each for size in range(count + 1) for each in combinations(range(count), size)]
    own, donors = (
        table.iloc[at.ravel()].reset_index(drop=True)
        for table, at in zip((rows, background), np.indices((len(rows), len(background))), strict=True)
    )
    mixed = pd.concat([donors] * len(subsets), ignore_index=True)
    whole = pd.concat([own] * len(subsets), ignore_index=True)
    for feature, columns in enumerate(features):
        taken = np.repeat([feature in each for each in subsets], len(own))
        for column in columns:
            mixed[column] = whole[column].where(taken, mixed[column])
    predicted = np.asarray(predict(mixed), float).reshape(len(subsets), len(rows), len(background))
    worth = dict(zip(subsets, np.average(predicted, axis=2, weights=weight), strict=True))
    values = np.zeros((len(rows), count))
    for subset in subsets[:-1]:
        chance = factorial(len(subset)) * factorial(count - len(subset) - 1) / factorial(count)
        for feature in set(range(count)).difference(subset):
            values[:, feature] += chance * (worth[tuple(sorted((*subset, feature)))] - worth[subset])
    return values


def assert_adds_up(reasons):
    np.testing.assert_allclose(reasons.values.sum(axis=1) + reasons.base, reasons.predictions, atol=1e-9)
