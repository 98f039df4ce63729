"""How often the 95% intervals hold the truth, in seeded simulations.

    python benchmarks/coverage_of_intervals.py --trials 1000

The truth comes from two million fresh rows, scored by scikit-learn with none of Sensiflow's code.
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

import objective_simulations
import simulations

CASES = [*simulations.CASES, *objective_simulations.CASES]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--only", default="", help="a part of a case's name")
    options = parser.parse_args()
    print("| Case | Rows | Sensitivity | Importance | Share | Lowest and highest for one feature |")
    print("|---|--:|--:|--:|--:|--:|")
    for case in CASES:
        if options.only.lower() in case.name.lower():
            covered = case.coverage(options.trials)
            figures = " | ".join(f"{part:.1%}" for part in covered.mean(axis=1))
            print(
                f"| {case.name} | {case.rows:,} | {figures} | {covered.min():.1%}, {covered.max():.1%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
