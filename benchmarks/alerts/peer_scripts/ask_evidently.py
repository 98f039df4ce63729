"""Evidently's default data drift check, for the Python of an environment that has Evidently.

    python ask_evidently.py REFERENCE WINDOW ...

Beside each Parquet file of a window it writes a JSON file that says of each column whether it drifted.
"""

import json
import sys
from pathlib import Path

import pandas as pd
from evidently import Report
from evidently.presets import DataDriftPreset


def check(reference: pd.DataFrame, window: pd.DataFrame) -> dict[str, bool]:
    # Evidently refuses a column with no values. A user would notice that, so it counts as a flag.
    flags = {name: True for name in window if window[name].isna().all()}
    columns = [name for name in window if name not in flags]
    if columns:
        report = Report([DataDriftPreset()], include_tests=True).run(window[columns], reference[columns])
        for test in report.dict()["tests"]:
            if column := test["metric_config"]["params"].get("column"):
                flags[column] = {"FAIL": True, "SUCCESS": False}[test["status"].value]
    return {name: flags[name] for name in window}


def main() -> None:
    reference = pd.read_parquet(sys.argv[1])
    for file in map(Path, sys.argv[2:]):
        file.with_suffix(".json").write_text(json.dumps(check(reference, pd.read_parquet(file))))


if __name__ == "__main__":
    main()
