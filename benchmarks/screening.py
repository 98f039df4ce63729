"""How often screening refines all the leaders of a full run, and what part of its rows it predicts.

python benchmarks/screening.py --data FOLDER --seeds 100
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestClassifier
from workloads import costa_rica

import sensiflow

TOP = 10


def madelon(data):
    X = pd.read_csv(data / "madelon/madelon_train.data", sep=r"\s+", header=None).to_numpy()
    return X, np.loadtxt(data / "madelon/madelon_train.names")[: len(X)]


def forest_on_half(X, y):
    half = np.random.default_rng(0).random(len(X)) < 0.5
    return RandomForestClassifier(random_state=0).fit(X[half], y[half]), X[~half], None


def rare_flag():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10_000, 600))
    X[:, 599] = np.arange(len(X)) % 250 == 0
    y = X[:, :12] @ np.linspace(3, 1, 12) + 30 * X[:, 599] + rng.normal(size=len(X))
    return LGBMRegressor(min_child_samples=10, n_jobs=1, verbose=-1).fit(X[:5000], y[:5000]), X[5000:], "x599"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--seeds", type=int, default=100)
    options = parser.parse_args()
    cases = {
        "Costa Rica, forest": lambda: forest_on_half(*costa_rica(options.data)),
        "Madelon, forest": lambda: forest_on_half(*madelon(options.data)),
        "5,000 x 600 with a 0.4% flag, LightGBM": rare_flag,
    }
    print(
        "| Table | Seeds with all ten leaders refined | Most rows predicted, of a full run's |\n|---|--:|--:|"
    )
    for name, case in cases.items():
        model, X, flag = case()
        kept, parts = 0, []
        for seed in range(options.seeds):
            full, screened = (
                sensiflow.measure(model, X, top=top, seed=seed, curves=False) for top in (None, TOP)
            )
            leaders = [*full.table.index[:TOP], *filter(None, [flag])]
            kept += (screened.table["stage"][leaders] == 2).all()
            parts.append(screened.plan.predicted_rows / full.plan.predicted_rows)
        print(f"| {name} | {kept} of {options.seeds} | {max(parts):.1%} |", flush=True)


if __name__ == "__main__":
    main()
