"""`sensiflow demo`: most of a year in the life of a monitor, all of it really measured."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from sensiflow import flows
from sensiflow.cli.launch import check_report, on_prefect
from sensiflow.cli.options import Json
from sensiflow.cli.output.terminal import say

if TYPE_CHECKING:
    from sensiflow.runs.outcomes import Audited

NAME = "demo-churn"
_ROWS = 1500


def demo(
    *,
    out: Annotated[
        Path | None, Parameter(help="The report's file. By default, in the demo's folder.")
    ] = None,
    json: Json = False,
) -> None:
    from sensiflow.store.location import home

    folder = home() / "demo"
    folder.mkdir(parents=True, exist_ok=True)
    db, out = folder / "history.db", out or folder / "report.html"
    with on_prefect(verbose=False, apart=folder):
        check_report(out)
        db.unlink(missing_ok=True)
        story = list(_story(folder, {"name": NAME, "db": str(db), "target": "churned", "time": "day"}))

    from sensiflow.cli.output import documents, histories, results
    from sensiflow.report.page import write_report
    from sensiflow.store.history import History

    history = History(db)
    report = write_report(out, history=history, monitor=NAME)
    if json:
        documents.print_json(documents.of_run(story[-1][1]) | {"report": report, "db": db})
        return
    for number, (event, done) in enumerate(story, 1):
        say(f"{number}. {event}", "bold")
        results.say_all(f"   {line}" for line in (done.run.message or "").splitlines())
        results.say_all((f"   Alert: {each.title}" for each in done.alerts), "yellow")
    say()
    histories.runs(history, NAME, last=20)
    say()
    say(f"Look around: sensiflow dashboard --db {shlex.quote(str(db))}", "dim")
    say(f"Report: {report}", "bold")


def _story(folder: Path, monitor: dict[str, Any]) -> Iterator[tuple[str, "Audited"]]:
    import joblib
    import pandas as pd

    from sensiflow.cli.example import FEATURES, LEAK, month_of_customers, trained

    months = pd.date_range("2025-01-01", periods=10, freq="MS")
    table = pd.concat([month_of_customers(month, _ROWS) for month in months], ignore_index=True)
    table.loc[table["day"].dt.month.isin([7, 8]), "support_calls"] = 0
    data = folder / "customers.parquet"
    table.to_parquet(data)
    models = {"1": trained(1), "2": trained(2), "3": trained(3, [*FEATURES, LEAK])}
    for version, model in models.items():
        joblib.dump(model, folder / f"churn-{version}.joblib")

    def run(flow: Any, version: str, month: int) -> "Audited":
        start = months[month - 1]
        window = {"start": start.isoformat(), "end": (start + pd.DateOffset(months=1)).isoformat()}
        return flow(folder / f"churn-{version}.joblib", data, version=version, **window, **monitor)

    flows.backfill(folder / "churn-1.joblib", data, version="1", end="2025-06-01", **monitor)
    yield "January to June: a churn model is audited each month.", run(flows.audit, "1", 6)
    yield "July: a broken export sets support_calls to 0.", run(flows.audit, "1", 7)
    yield "August: it is still broken, and nobody is paged twice.", run(flows.audit, "1", 8)
    yield "September: the export is mended.", run(flows.audit, "1", 9)
    yield "October: version 2, a routine retrain, goes to the gate.", run(flows.gate, "2", 10)
    yield f"Version 3 was trained with {LEAK}, which gives the answer away.", run(flows.gate, "3", 10)
