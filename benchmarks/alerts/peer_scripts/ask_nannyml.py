"""NannyML's default univariate drift check, for the Python of an environment that has NannyML.

    python ask_nannyml.py REFERENCE WINDOW ...

Beside each Parquet file of a window it writes a JSON file that says of each column whether it drifted.
The reference's column `chunk` numbers its windows.
"""

import json
import sys
from functools import cache
from pathlib import Path

import pandas as pd
from nannyml import UnivariateDriftCalculator


def dated(table: pd.DataFrame, chunk: pd.Series | int) -> pd.DataFrame:
    """A made-up day for each window makes it one chunk, which no calendar period does for a fortnight."""
    return table.assign(timestamp=pd.Timestamp("2000-01-01") + pd.to_timedelta(chunk, unit="D"))


@cache
def fitted(reference_file: str, columns: tuple[str, ...]) -> UnivariateDriftCalculator:
    reference = pd.read_parquet(reference_file)
    calculator = UnivariateDriftCalculator(list(columns), timestamp_column_name="timestamp", chunk_period="D")
    return calculator.fit(dated(reference[list(columns)], reference["chunk"]))


def check(reference_file: str, window: pd.DataFrame) -> dict[str, bool]:
    result = fitted(reference_file, tuple(window)).calculate(dated(window, 10_000))
    row = result.filter(period="analysis").to_df().iloc[0]
    return {name: bool(row[name, "jensen_shannon", "alert"]) for name in window}


def main() -> None:
    for file in map(Path, sys.argv[2:]):
        file.with_suffix(".json").write_text(json.dumps(check(sys.argv[1], pd.read_parquet(file))))


if __name__ == "__main__":
    main()
