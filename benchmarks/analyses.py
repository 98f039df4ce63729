"""What segments and interactions cost, and with --trials, how far they can be trusted.

    python benchmarks/analyses.py --data FOLDER [--trials 300]

Times are the least CPU seconds of several calls on one core. The brute-force H statistic of a pair takes the partial
dependence of both features at each of 300 rows, and that of each alone: 55 passes of 90,000 predictions for ten
leaders. One pass is timed, and multiplied.
"""

import argparse
import sys
import time
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import workloads
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from threadpoolctl import threadpool_limits
from workloads import WORKLOADS, Workload

import sensiflow

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

import analysis_simulations as simulations

CALLS, H_ROWS, PASSES = 7, 300, 55
FOREST = Workload(
    "Costa Rica, forest of 30, depth 12",
    workloads.costa_rica,
    partial(RandomForestClassifier, 30, max_depth=12, random_state=0),
)
HOUSES = Workload(
    "California, boosting of 50",
    workloads.california,
    partial(HistGradientBoostingRegressor, max_iter=50, random_state=0),
    rows=5000,
)
TIMED = [
    (WORKLOADS["costa-lightgbm"], "age"),
    (FOREST, "age"),
    (WORKLOADS["adult-logistic"], "c0"),
    # No code was tuned to the rest.
    (WORKLOADS["bike-boosting"], "temp"),
    (WORKLOADS["telco-lightgbm"], "MonthlyCharges"),
]
MADE_UP = [
    simulations.made_up("Normal features, 300 rows", 300),
    simulations.made_up("Normal features, 3,000 rows", 3000),
    simulations.made_up("Exponential features, 1,000 rows", 1000, skewed=True),
    simulations.made_up("Households of four, 1,200 rows", 1200, households=True),
    simulations.made_up("Sample weights, 1,000 rows", 1000, weighted=True),
]
CHANCES = {
    "Two halves": [0.5] * 2,
    "Ten alike": [0.1] * 10,
    "Six, from 70% to 1%": [0.7, 0.15, 0.08, 0.04, 0.02, 0.01],
}


def least_seconds(calls, times=CALLS):
    """They take turns, so that a busy moment falls on all of them."""
    seconds = np.empty((times, len(calls)))
    for turn, at in np.ndindex(seconds.shape):
        started = time.process_time()
        calls[at]()
        seconds[turn, at] = time.process_time() - started
    return seconds.min(axis=0)


def one_pass(model, X, pair):
    """The mean prediction at each row's values of the pair."""
    rows = X.iloc[:H_ROWS]
    grid, own = rows.iloc[np.tile(np.arange(H_ROWS), H_ROWS)].copy(), np.arange(H_ROWS).repeat(H_ROWS)
    for name in pair:
        grid[name] = rows[name].array[own]
    return getattr(model, "predict_proba", model.predict)(grid).reshape(H_ROWS, H_ROWS, -1).mean(axis=1)


def print_speeds(data):
    print("| Workload | `measure` | With ten segments | Ratio | 45 pairs add | H (one pass x 55) | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for workload, column in TIMED:
        model, X, y = workload.fit(data)
        measure = partial(sensiflow.measure, model, X, y, workers=1, fast="always")
        deciles = {column: X[column].quantile(np.arange(1, 10) / 10).tolist()}
        result = measure(segments=deciles, interactions=10)
        assert (len(result.segment_scores), len(result.interactions)) == (10, 45)
        plain, segmented, paired = least_seconds(
            [measure, partial(measure, segments=deciles), partial(measure, interactions=10)]
        )
        brute = PASSES * least_seconds([partial(one_pass, model, X, result.table.index[:2])], 2).item()
        print(
            f"| {workload.title} | {plain:.3f} s | {segmented:.3f} s | {segmented / plain:.2f} "
            f"| {paired - plain:.3f} s | {brute:.1f} s | {brute / (paired - plain):.0f}x |",
            flush=True,
        )


def real_cases(data, only):
    for workload, column, options in (
        (FOREST, "area1", {}),
        (WORKLOADS["bike-boosting"], "season", {}),
        (WORKLOADS["telco-lightgbm"], "PaymentMethod", {}),
        (WORKLOADS["telco-lightgbm"], "InternetService", {"metric": "roc_auc"}),
        (WORKLOADS["adult-logistic"], "c8", {"metric": "recall"}),
        # No code was tuned to this one.
        (HOUSES, "housing_median_age", {}),
    ):
        name = f"{workload.title}, by {column}{''.join(f', {each}' for each in options.values())}, 1,000 rows"
        if only not in name.lower():
            continue
        model, X, y = workload.fit(data)
        kind = X[column] if X[column].nunique() < 10 else X[column] // 15
        yield simulations.resampled(name, model, X, y, kind, 1000, fast="always", **options)


def print_trials(data, trials, only):
    print("Coverage of the 95% intervals, and the trials with a finding on random segments.\n")
    print(f"| Case | Share | Importance | Score | Strength | {' | '.join(CHANCES)} |")
    print("|---" + "|--:" * (4 + len(CHANCES)) + "|")
    for case in chain(MADE_UP, real_cases(data, only)):
        if only in case.name.lower():
            parts = [
                *case.coverage(trials).values(),
                *(case.false_findings(trials, each) for each in CHANCES.values()),
            ]
            cells = ("none to cover" if np.isnan(part) else f"{part:.1%}" for part in parts)
            print(f"| {case.name} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument(
        "--trials", type=int, help="print the coverage and the false findings in so many trials"
    )
    parser.add_argument("--only", default="", help="with --trials: a part of a case's name")
    options = parser.parse_args()
    with threadpool_limits(1):
        if options.trials:
            print_trials(options.data, options.trials, options.only.lower())
        else:
            print_speeds(options.data)


if __name__ == "__main__":
    main()
