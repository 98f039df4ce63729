"""Time and memory for files larger than the budget, beside pandas reading them whole.

    python benchmarks/large_files.py --folder /tmp/large

Each step runs in a process of its own. The two files take about 5 GB, and are kept for the next run.
"""

import argparse
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

BATCH = 500_000
WORDS = ["region", "plan", "device"]
PANDAS = """
import sys, time, pandas, pyarrow.dataset
start = time.perf_counter()
getattr(pandas, "read_" + sys.argv[1].rpartition(".")[2])(sys.argv[1])
print(time.perf_counter() - start)
"""
OURS = """
import sys, time, pyarrow.dataset
from sensiflow import Settings
from sensiflow.models.loading import load_model
from sensiflow.data.read import read_dataset
from sensiflow.options.reading import ReadOptions
model = load_model(sys.argv[2]).model
start = time.perf_counter()
read_dataset(sys.argv[1], model, ReadOptions(target="label"), Settings())
print(time.perf_counter() - start)
"""


def batch(rows: int, seed: int) -> pd.DataFrame:
    """Thirty columns: 20 of decimals, 6 of whole numbers, 3 of words and a rare label."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 20)).round(6)).add_prefix("x")
    for at in range(6):
        table[f"n{at}"] = random.integers(0, 10, rows)
    for name in WORDS:
        table[name] = pd.Index([f"{name} {at}" for at in range(8)])[random.integers(0, 8, rows)]
    return table.assign(label=(table.x0 + table.x1 / 2 + random.normal(size=rows) > 4).astype(int))


def prepare(folder: Path, rows: int) -> None:
    small = batch(20_000, 0)
    encode = make_column_transformer((OneHotEncoder(), WORDS), remainder="passthrough")
    model = make_pipeline(encode, LogisticRegression(max_iter=500))
    joblib.dump(model.fit(small.drop(columns="label"), small.label), folder / "model.joblib")
    small.to_parquet(folder / "small.parquet")
    if (done := folder / f"{rows}.done").exists():
        return
    schema = pa.Schema.from_pandas(small, preserve_index=False)
    with (
        pyarrow.csv.CSVWriter(folder / f"{rows}.csv", schema) as text,
        pyarrow.parquet.ParquetWriter(folder / f"{rows}.parquet", schema) as parquet,
    ):
        for start in range(0, rows, 2 * BATCH):
            table = pa.Table.from_pandas(batch(min(2 * BATCH, rows - start), start + 1), schema)
            text.write_table(table)
            parquet.write_table(table)
    done.touch()


def run(folder: Path, *arguments: object) -> tuple[float, float, str]:
    """Seconds, the peak megabytes of the process with all its children, and what it printed."""
    homes = {"SENSIFLOW_HOME": str(folder / "home"), "PREFECT_HOME": str(folder / "prefect")}
    start, peak = time.perf_counter(), 0
    with (folder / "output.txt").open("w+") as output:
        process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=output, env=os.environ | homes)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.05)
        if process.returncode:
            sys.exit(f"A step failed with status {process.returncode}.")
        output.seek(0)
        return time.perf_counter() - start, peak / 1e6, output.read()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--command", choices=["audit", "measure"], default="audit")
    options = parser.parse_args()
    folder = options.folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    prepare(folder, options.rows)

    def command(file: Path) -> tuple[float, float, str]:
        named = ["--name", file.name] if options.command == "audit" else []
        given = [options.command, folder / "model.joblib", file, "--target", "label", "--json", *named]
        return run(folder, "-m", "sensiflow.cli", *given)

    command(folder / "small.parquet")  # The first run of all also sets up the databases.
    measuring, _, _ = command(folder / "small.parquet")
    print(
        f"{options.command} on 20,000 rows: {measuring:.1f} s. Ratios are to pandas reading the file whole."
    )
    for suffix in ("parquet", "csv"):
        file = folder / f"{options.rows}.{suffix}"
        _, pandas_peak, printed = run(folder, "-c", PANDAS, file)
        whole = float(printed)
        reading = float(run(folder, "-c", OURS, file, folder / "model.joblib")[2])
        seconds, peak, _ = command(file)
        print(
            f"{suffix:8} pandas {whole:5.1f} s, {pandas_peak:5,.0f} MB | "
            f"reading {reading:5.1f} s, {reading / whole:.2f}x | "
            f"{options.command} {seconds:5.1f} s, {(seconds - measuring) / whole:.2f}x beyond the measuring, "
            f"{peak:,.0f} MB"
        )


if __name__ == "__main__":
    main()
