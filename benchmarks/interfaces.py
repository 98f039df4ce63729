"""Time each job through the function, the flow and the command, on three sizes of table.

    python benchmarks/interfaces.py

The model is a forest of 50 on 20 generated columns, and every row is measured. A flow is timed in a process whose
Prefect server is up already. A command is a whole process, which starts a server of its own.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import chdir
from functools import partial

import joblib
import numpy as np
import pandas as pd
from features import SIZES, fitted, forest, numbers

import sensiflow
from sensiflow.report.page import write_report


def command(*words):
    subprocess.run([sys.executable, "-m", "sensiflow.cli", *words], check=True, capture_output=True)


def jobs(rows, name):
    from sensiflow.flows import audit, backfill, gate

    model, X, y = fitted(numbers, forest)
    days = pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(rows) * 360 // rows, "D")
    X[:rows].assign(y=y[:rows], day=days).to_csv("table.csv", index=False)
    joblib.dump(model, "model.joblib")
    inputs, options = ("model.joblib", "table.csv"), {"target": "y", "rows": None}
    words = (*inputs, "--target", "y", "--rows", "all")
    return {
        "`measure`, function": partial(sensiflow.measure, model, X[:rows], y[:rows], rows=None),
        "`measure`, command": partial(command, "measure", *words),
        "`audit`, function": partial(sensiflow.audit, *inputs, name=f"{name} c", **options),
        "`audit --no-prefect`": partial(command, "audit", *words, "--name", f"{name} c", "--no-prefect"),
        "`audit`, flow": partial(audit, *inputs, name=name, **options),
        "`audit`, command": partial(command, "audit", *words, "--name", name),
        "`gate`, function": partial(sensiflow.gate, *inputs, name=f"{name} c", **options),
        "`gate`, flow": partial(gate, *inputs, name=name, **options),
        "`gate`, command": partial(command, "gate", *words, "--name", name),
        "`backfill` of 12 months, function": partial(
            sensiflow.backfill, *inputs, name=f"{name} d", time="day", **options
        ),
        "The same, flow": partial(backfill, *inputs, name=f"{name} a", time="day", **options),
        "The same, command": partial(command, "backfill", *words, "--name", f"{name} b", "--time", "day"),
        "Report, function": lambda: write_report("a.html", history=sensiflow.History(), monitor=f"{name} a"),
        "Report, command": partial(command, "report", f"{name} a", "--out", "b.html"),
    }


def main():
    seconds = defaultdict(list)
    # The Prefect server outlives this function, and may still be writing.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, chdir(home):
        os.environ.update(SENSIFLOW_HOME=home, PREFECT_HOME=home, PREFECT_LOGGING_LEVEL="CRITICAL")
        for job in jobs(SIZES[1], "warming").values():
            if getattr(job, "func", None) is not command:
                job()
        for rows in SIZES:
            for name, job in jobs(rows, str(rows)).items():
                started = time.perf_counter()
                job()
                seconds[name].append(time.perf_counter() - started)
    print("| Job |", " | ".join(f"{rows:,} rows" for rows in SIZES), "|\n|---|--:|--:|--:|")
    for name, times in seconds.items():
        print(f"| {name} |", " | ".join(f"{each:.2f} s" for each in times), "|")


if __name__ == "__main__":
    main()
