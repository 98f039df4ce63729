"""Marked cells, planted where they are hardest to hide, and looked for in all that a run leaves behind."""

import os
import re
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from flows.harness import eventually, last_flow_run
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from monitoring.webhook import listening
from prefect.client.schemas.filters import LogFilter
from prefect.logging.handlers import APILogHandler

from sensiflow import History, InputError, measure
from sensiflow.errors import RunError
from sensiflow.flows import audit

ROWS, WORD = 300, "Markedcell"
_names = count()

marks = st.lists(
    st.integers(7_100_000, 9_899_999).filter(lambda mark: mark % 100), min_size=1, max_size=9, unique=True
)
backgrounds = st.sampled_from(["empty", "zeros", "constant", "two values", "continuous"])


def planted(background, marked, repeats=1):
    """Each marked cell belongs to one unit, which may have several rows."""
    rng = np.random.default_rng(0)
    values = {
        "empty": np.full(ROWS, np.nan),
        "zeros": np.zeros(ROWS),
        "constant": np.full(ROWS, 40.0),
        "two values": rng.integers(0, 2, ROWS) * 1.0,
        "continuous": rng.normal(50, 10, ROWS),
    }[background]
    values[: repeats * len(marked)] = np.repeat(marked, repeats)
    words = np.where(np.isin(values, marked), [f"{WORD}{row // repeats}" for row in range(ROWS)], "plain")
    return pd.DataFrame({"salary": values, "name": words, "age": rng.normal(size=ROWS)})


def model(X):
    return X["age"] + np.tanh(X["salary"].fillna(0) / 50) + (X["name"] == "plain")


def column_figures(result):
    summary, curve = result.summaries["salary"], result.curves.get("salary")
    return [
        each
        for each in (summary.mean, summary.std, *summary.quantiles, *(curve.grid if curve else ()))
        if each
    ]


@given(backgrounds, marks, st.sampled_from([1, 12]), st.booleans())
def test_no_figure_depends_on_what_a_few_units_hold(background, marked, repeats, weighted):
    """A figure that stays the same when the cells change gives none of them away, by any arithmetic."""
    options = {"unit": np.arange(ROWS) // repeats if repeats > 1 else None, "repeats": 2}
    options["sample_weight"] = np.linspace(9, 1, ROWS) if weighted else None
    one, other = (
        measure(model, planted(background, cells, repeats), **options)
        for cells in (marked, [3 * m + 1 for m in marked])
    )
    assert column_figures(one) == pytest.approx(column_figures(other))
    assert WORD not in repr((one.summaries, one.curves, one.findings, one.notes))


FAULTS = {
    "a key": lambda X: {}[int(X["salary"].max())],
    "an index": lambda X: np.zeros(3)[int(X["salary"].max())],
    "lower case": lambda X: _raise(ValueError(f"no account for {X['name'].min().lower()}")),
    "an attribute": lambda X: getattr(X, X["name"].min()),
    "a connection": lambda X: _raise(ConnectionError(f"cannot post {X['salary'].max():.0f}")),
    "an exit": lambda X: _raise(SystemExit(X["name"].min())),
}


def _raise(error):
    raise error


def failing(fault):
    return lambda X: FAULTS[fault](X) if (X["salary"] > 1e6).any() else model(X)


def dumped(database):
    with closing(sqlite3.connect(database)) as connection:
        return "\n".join(connection.iterdump())


@settings(max_examples=4, suppress_health_check=list(HealthCheck))
@given(background=backgrounds, marked=marks, faults=st.lists(st.sampled_from(list(FAULTS)), max_size=1))
@example(background="empty", marked=[7_654_321], faults=list(FAULTS))
def test_no_marked_cell_is_stored_shown_sent_or_logged(run, prefect, caplog, background, marked, faults):
    name, table = f"marked-{next(_names)}", planted(background, marked)
    with listening() as hook:
        options = {"name": name, "alert": hook.url, "repeats": 2, "unattended": True}
        audit(model, table.assign(salary=np.linspace(0, 99, ROWS), name="plain"), **options)
        audit(model, table, **options)
        for fault in faults:
            with pytest.raises((InputError, RunError)):
                audit(failing(fault), table, **options)
    APILogHandler().flush()
    eventually(lambda: prefect.read_logs(LogFilter(flow_run_id={"any_": [last_flow_run(prefect).id]})))
    lines = [
        f"history {name} --out out.csv",
        f"history {name} --out out.json",
        f"report {name} --out out.html",
    ]
    endings = [run(line) for line in (*lines, f"history {name}")]
    assert [each.status for each in endings] == [0] * 4
    assert History().runs(name)["status"].tolist() == ["measured"] * 2 + ["failed"] * len(faults)

    left = {
        "history": dumped("home/history.db"),
        "Prefect": dumped(Path(os.environ["PREFECT_HOME"], "prefect.db")),
        "alerts, logs and screens": f"{hook.received} {caplog.text} {endings}",
        **{file.name: file.read_text() for file in Path().glob("out.*")},
    }
    # As a number of its own: the digits also turn up by chance inside long fractions and digests.
    cells = re.compile(rf"(?i){WORD}|(?<![\w.+/-])(?:{'|'.join(map(str, marked))})(?![\w+/])")
    assert {place: found[0] for place, text in left.items() if (found := cells.search(text))} == {}
