"""Time the commands as whole processes, each beside its peer.

    python benchmarks/commands.py --data FOLDER [--rounds 3] [--rows 2000] [--cpu]

The model is a forest of 100 trees on the Costa Rica data. A first round, which is not counted, fills the
caches: Python's bytecode, the compiled route and Prefect's database. The rest take turns, and the medians count.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import joblib
from workloads import Workload, costa_rica, forest

PLAIN_SCRIPT = """
import joblib, pandas
from sklearn.inspection import permutation_importance
table = pandas.read_csv("test.csv")
X, y = table.drop(columns="Target"), table["Target"]
found = permutation_importance(joblib.load("model.joblib"), X, y, n_repeats=5, random_state=0, n_jobs={jobs})
print(pandas.Series(found.importances_mean, X.columns).nlargest(10))
"""
EMPTY_FLOW = "from prefect import flow; flow(lambda: None, name='empty')()"


def commands() -> dict[str, list[str]]:
    python, sensiflow = [sys.executable, "-c"], str(Path(sys.executable).with_name("sensiflow"))
    inputs = ["model.joblib", "test.csv", "--target", "Target"]
    return {
        "--help": [sensiflow, "--help"],
        "importing pandas and scikit-learn": [*python, "import pandas, sklearn"],
        "measure": [sensiflow, "measure", *inputs],
        "scikit-learn script": [*python, PLAIN_SCRIPT.format(jobs=1)],
        "scikit-learn script, two jobs": [*python, PLAIN_SCRIPT.format(jobs=2)],
        "audit": [sensiflow, "audit", *inputs, "--name", "benchmark"],
        "audit --no-prefect": [sensiflow, "audit", *inputs, "--name", "plain", "--no-prefect"],
        "empty flow": [*python, EMPTY_FLOW],
    }


def timed(command: list[str], folder: Path, clock: Callable[[], float]) -> float:
    skipped = ("PREFECT_", "SENSIFLOW_", "PYTHONDONTWRITEBYTECODE")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(skipped)}
    variables.setdefault("PYTHONPYCACHEPREFIX", str(folder / "bytecode"))
    variables |= {
        "PREFECT_HOME": str(folder / "prefect"),
        "SENSIFLOW_HOME": str(folder / "sensiflow"),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "300",
        "DO_NOT_TRACK": "1",
    }
    # A file, since with a pipe the clock would run until the last idle worker has closed it.
    with (folder / "output.txt").open("w+") as output:
        started = clock()
        status = subprocess.run(command, cwd=folder, env=variables, stdout=output, stderr=output).returncode
        seconds = clock() - started
    if status:
        raise SystemExit((folder / "output.txt").read_text())
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--cpu", action="store_true", help="count processor time, as on a busy machine")
    arguments = parser.parse_args()
    clock = (lambda: sum(os.times()[2:4])) if arguments.cpu else time.perf_counter

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model, X, y = Workload("Costa Rica", costa_rica, forest, arguments.rows).fit(arguments.data)
        joblib.dump(model, folder / "model.joblib")
        X.copy().assign(Target=y).to_csv(folder / "test.csv", index=False)
        rounds = [
            {title: timed(command, folder, clock) for title, command in commands().items()}
            for _ in range(arguments.rounds + 1)
        ]

    seconds = {title: statistics.median(each[title] for each in rounds[1:]) for title in rounds[0]}
    print("| Process | Seconds | First time |\n|---|--:|--:|")
    for title, median in seconds.items():
        print(f"| {title} | {median:.2f} | {rounds[0][title]:.2f} |")
    figures = [
        ("audit --no-prefect / measure", seconds["audit --no-prefect"] / seconds["measure"], 1.3),
        ("--help / the imports", seconds["--help"] / seconds["importing pandas and scikit-learn"], 1 / 3),
        ("measure / the script", seconds["measure"] / seconds["scikit-learn script"], 1 / 4),
        (
            "audit - measure - empty flow, in seconds",
            seconds["audit"] - seconds["measure"] - seconds["empty flow"],
            2,
        ),
    ]
    print()
    for title, figure, most in figures:
        print(f"{title}: {figure:.2f} (at most {most:.2f}: {'met' if figure <= most else 'MISSED'})")
    print(
        f"measure / the script with two jobs: {seconds['measure'] / seconds['scikit-learn script, two jobs']:.2f}"
    )


if __name__ == "__main__":
    main()
