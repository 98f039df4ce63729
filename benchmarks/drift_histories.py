"""The episodes that `sensiflow backfill` raises on two real histories.

python benchmarks/drift_histories.py --data FOLDER [--every week]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import joblib
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor

from sensiflow import History

ALIVE_FROM = 17_424


def bike(folder: Path) -> tuple[object, pd.DataFrame]:
    """The model learns from every other day, so it has seen both years."""
    table = pd.read_csv(folder / "bike/hour.csv")
    X = table.drop(columns=["instant", "dteday", "casual", "registered", "cnt"])
    times = pd.to_datetime(table["dteday"], dayfirst=True)
    trains = times.dt.day_of_year % 2 == 0
    model = LGBMRegressor(n_jobs=1, verbose=-1).fit(X[trains], table["cnt"][trains])
    return model, X.assign(time=times, target=table["cnt"])


def electricity(folder: Path) -> tuple[object, pd.DataFrame]:
    """The file has no dates, but a row every half hour from 7 May 1996."""
    table = pd.read_csv(folder / "elec/elec.csv").rename(columns={"class": "target"})
    later = table[ALIVE_FROM:]
    model = LGBMClassifier(n_jobs=1, verbose=-1).fit(later.drop(columns="target"), later["target"])
    return model, table.assign(time=pd.date_range("1996-05-07", periods=len(table), freq="30min"))


def tell(history: History, name: str) -> None:
    runs = history.runs(name)
    print(f"{name}: {len(runs)} runs, {len(history.episodes(name))} episode(s)")
    named: set[str] | None = None
    for run in runs.itertuples():
        if run.verdict != "drifted":
            named = None
        elif named is None or not named.issuperset(run.drifted_features):
            print(f"  {run.window_start:%Y-%m-%d} {'starts' if named is None else 'spreads'}:")
            print(*(f"    {line}" for line in run.message.splitlines()), sep="\n")
            named = (named or set()).union(run.drifted_features)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--every", default="month")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        model_file, data_file, database = (f"{scratch}/{name}" for name in ("m.joblib", "d.parquet", "h.db"))
        for make in (bike, electricity):
            model, table = make(options.data)
            joblib.dump(model, model_file)
            table.to_parquet(data_file)
            command = [str(Path(sys.executable).with_name("sensiflow")), "backfill", model_file, data_file]
            command += ["--name", make.__name__, "--time", "time", "--every", options.every]
            command += ["--target", "target", "--db", database, "--workers", "1", "--no-curves"]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            tell(History(database), make.__name__)


if __name__ == "__main__":
    main()
