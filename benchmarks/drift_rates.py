"""How often planted faults are caught and sound windows let through, beside the rule that NDCG < 0.90.

python benchmarks/drift_rates.py --data FOLDER --cache FOLDER [--sets telco bank --rounds 50]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd
from drift_trials import Trial, trials
from gate.tables import MAIN

from sensiflow import Result, compare
from sensiflow.drift.compare import Drift
from sensiflow.result import COLUMNS

NDCG_RULE = 0.90


def without_labels(result: Result) -> Result:
    """A window is measured whole, so labels change nothing but the importances and the findings."""
    return replace(result, table=result.table[list(COLUMNS)], findings=())


def outcomes(planted: list[Trial]) -> Iterator[tuple[str, bool, bool]]:
    """A line of the table, whether we alarmed (and named the feature), and whether the NDCG rule did."""
    for trial in planted:
        for way, found in compared(trial).items():
            by_ndcg = found.ndcg < NDCG_RULE
            if trial.feature is None:
                yield f"no fault: {way}", found.verdict in ("drifted", "degraded"), by_ndcg
            else:
                yield f"{trial.kind}: {way}", trial.feature in found.features, by_ndcg
            if way == "no labels" and trial.feature is None:
                yield "no fault: shifted", found.verdict == "shifted", by_ndcg
            elif way == "no labels":
                yield "any fault in the data: named first", found.features[:1] == (trial.feature,), by_ndcg


def compared(trial: Trial) -> dict[str, Drift]:
    before, after = without_labels(trial.before), without_labels(trial.after)
    return {
        "labels": compare(trial.before, trial.after),
        "no labels": compare(before, after),
        "no labels, dated": compare(before, after, dated=True),
    }


def cell(rows: pd.DataFrame) -> str:
    return f"{rows['ours'].mean():.1%} ({rows['ndcg'].mean():.0%}) of {len(rows):,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True, help="where the measured trials are kept")
    parser.add_argument("--sets", nargs="+", choices=list(MAIN), default=list(MAIN)[:3])
    parser.add_argument("--rounds", type=int, default=45, help="baseline models for each data set")
    options = parser.parse_args()
    rows = pd.DataFrame(
        [
            (name, *outcome)
            for name in options.sets
            for number in range(options.rounds)
            for outcome in outcomes(trials(name, number, options.data, options.cache))
        ],
        columns=["data", "trial", "ours", "ndcg"],
    )
    table = rows.groupby(["trial", "data"]).apply(cell).unstack(fill_value="")[options.sets]
    print("Alarms, which must name the feature where there is a fault. The NDCG rule's are in brackets.")
    print(table.assign(pooled=rows.groupby("trial").apply(cell)).to_string())


if __name__ == "__main__":
    main()
