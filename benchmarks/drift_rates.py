"""How often planted faults are caught and harmless changes let through, beside the rule that NDCG < 0.90.

python benchmarks/drift_rates.py --data FOLDER --cache FOLDER [--sets telco bank --rounds 50]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd
from drift_trials import DATA, LEADING_SHARE, Trial, trials

from sensiflow import Result, compare
from sensiflow.drift.check import Check
from sensiflow.drift.compare import Drift
from sensiflow.drift.gate import judge
from sensiflow.result import COLUMNS

NDCG_RULE = 0.90
PROVEN_ERRORS = 4
HARMLESS = ("no fault", "harmless retrain")
RETRAINS = ("harmless retrain", "leak", "scrambled")


def without_labels(result: Result) -> Result:
    """A window is measured whole, so labels change nothing but the importances and the findings."""
    return replace(result, table=result.table[list(COLUMNS)], findings=())


def outcomes(planted: list[Trial]) -> Iterator[tuple[str, bool, bool]]:
    """A line of the table, whether we alarmed (and named the feature), and whether the NDCG rule did."""
    clean = [trial.after for trial in planted if trial.kind == "no fault"]
    for trial in planted:
        elsewhere = next(run for run in clean if run.data_fingerprint != trial.before.data_fingerprint)
        for way, found in (gated(trial, elsewhere) if trial.kind in RETRAINS else compared(trial)).items():
            alarm = found.verdict in ("drifted", "stopped")
            ours = alarm if trial.kind in HARMLESS else trial.feature in found.features
            yield f"{trial.kind}{strength(trial, way)}: {way}", ours, found.ndcg < NDCG_RULE
            if way == "no labels" and trial.kind == "no fault":
                yield "no fault: shifted", found.verdict == "shifted", found.ndcg < NDCG_RULE
            if way == "no labels" and trial.kind not in HARMLESS + RETRAINS:
                first = found.features[:1] == (trial.feature,)
                yield "any fault in the data: named first", first, found.ndcg < NDCG_RULE


def compared(trial: Trial) -> dict[str, Drift | Check]:
    before, after = without_labels(trial.before), without_labels(trial.after)
    return {
        "labels": compare(trial.before, trial.after),
        "no labels": compare(before, after),
        "no labels, dated": compare(before, after, dated=True),
    }


def gated(trial: Trial, elsewhere: Result) -> dict[str, Drift | Check]:
    """`elsewhere` is the baseline model's run on other rows: all that is left once its file is overwritten."""
    before, after = without_labels(trial.before), without_labels(trial.after)
    return {
        "labels": judge(trial.before, trial.after, trial.before),
        "no labels": judge(before, after, before),
        "labels, stored run": judge(elsewhere, trial.after),
    }


def strength(trial: Trial, way: str) -> str:
    if trial.kind != "scrambled":
        return ""
    row = trial.before.table.loc[trial.feature]
    if way == "no labels":
        return f", share {'>=' if row['share'] >= LEADING_SHARE else '<'} {LEADING_SHARE}"
    proven = row["importance"] > PROVEN_ERRORS * row["importance_se"]
    return f", importance {'>' if proven else '<='} {PROVEN_ERRORS} se"


def cell(rows: pd.DataFrame) -> str:
    return f"{rows['ours'].mean():.1%} ({rows['ndcg'].mean():.0%}) of {len(rows):,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True, help="where the measured trials are kept")
    parser.add_argument("--sets", nargs="+", choices=list(DATA), default=list(DATA)[:3])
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
