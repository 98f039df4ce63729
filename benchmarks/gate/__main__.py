"""Retrain models on public tables, well and badly, put them through the gate, and print Markdown tables.

    python -m benchmarks.gate --data FOLDER --cache FOLDER [--sets telco bank] [--rounds 10] [--trials FILE]

A round splits a table by unit into training rows, the gate's rows and other rows. The other rows tell each
retrain's true harm, which is the relative rise of the Brier score or the squared error, and how far its mean
prediction moved. The reference is a paired t-test on the gate's rows, which stops a model if t is over 1.96.
"""

import argparse
import sys
import time
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from . import report, rounds, trials
from .tables import MAIN, TABLES


def play(table: str, number: int, options: argparse.Namespace) -> pd.DataFrame:
    began = time.perf_counter()
    with threadpool_limits(1):
        played = trials.run(rounds.load(table, number, options.data, options.cache), options.ways)
    print(f"{table}, round {number}: {time.perf_counter() - began:.0f} s", file=sys.stderr)
    return played


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True, help="keeps the rows and the fitted models")
    parser.add_argument("--sets", nargs="+", choices=list(TABLES), default=list(MAIN))
    parser.add_argument("--rounds", type=int, default=10, help="splits of each table")
    parser.add_argument("--first-round", type=int, default=0)
    parser.add_argument(
        "--ways", nargs="*", choices=trials.WAYS, default=trials.WAYS, help="none only fills the cache"
    )
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    parser.add_argument("--trials", type=Path, metavar="FILE", help="a CSV file to write every trial to")
    return parser.parse_args()


def main() -> None:
    options, played = parse(), []
    numbers = range(options.first_round, options.first_round + options.rounds)
    work = (delayed(play)(table, number, options) for number in numbers for table in options.sets)
    for each in Parallel(options.jobs, return_as="generator")(work):
        played.append(each)
        # After every round, so that a run that is cut short leaves its trials.
        if options.trials:
            pd.concat(played).to_csv(options.trials, index=False)
    if options.ways:
        print(*report.tables(pd.concat(played, ignore_index=True)), sep="\n\n")


if __name__ == "__main__":
    main()
