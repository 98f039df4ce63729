"""`sensiflow demo`: a year in the life of a monitor, all of it really measured."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from sensiflow.cli.launch import check_report
from sensiflow.cli.options import Json
from sensiflow.cli.output.terminal import say, working

if TYPE_CHECKING:
    from sensiflow.report.review.page import Review
    from sensiflow.runs.outcomes import Audited

NAME = "demo-churn"
_ROWS_A_MONTH = 1500
_TRAINING_ROWS = 4000
_TARGET = "churned"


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
    with working():
        from sensiflow.cli.output import documents, results
        from sensiflow.report.page import write_report
        from sensiflow.store.history import History

        check_report(out)
        db.unlink(missing_ok=True)
        _write_example(folder)
        story = list(_story(folder, db))
        review = _review(folder)
        page = review.write(folder / "review.html", "Churn model, version 3")
        report = write_report(out, history=History(db), monitor=NAME)

    if json:
        documents.print_json(
            documents.of_run(story[-1].runs[-1]) | {"report": report, "review": page, "db": db}
        )
        return
    say("A year in the life of a model that predicts which customers will leave.")
    say("The customers are made up. Each verdict is Sensiflow's own, and was measured just now.")
    say()
    for number, chapter in enumerate(story, 1):
        say(f"{number}. {chapter.event}", "bold")
        results.say_all(f"   {line}" for line in chapter.findings())
        alerts = [f"   {line}" for line in chapter.alerts()]
        results.say_all(alerts or ["   No alert."], "yellow" if alerts else "green")
        say()
    say(f"{len(story) + 1}. Version 3 is reviewed, for a reader outside the team.", "bold")
    results.say_all(f"   {each.question} {each.text}" for each in review.answers)
    say()
    say(f"Look around: sensiflow dashboard --db {shlex.quote(str(db))}", "dim")
    say(f"Review: {page}", "bold")
    say(f"Report: {report}", "bold")


@dataclass(frozen=True)
class _Chapter:
    event: str
    runs: list["Audited"]

    def findings(self) -> list[str]:
        """Of the last run."""
        run = self.runs[-1].run
        return f"Verdict: {run.verdict}. {run.message}".splitlines()

    def alerts(self) -> list[str]:
        return [f"Alert: {alert.title}" for done in self.runs for alert in done.alerts]


def _write_example(folder: Path) -> None:
    import joblib

    from sensiflow.cli.example import customers, trained, without_leavers, year_of_customers

    year_of_customers(_ROWS_A_MONTH).to_parquet(folder / "customers.parquet")
    old, new = customers(_TRAINING_ROWS, seed=101), customers(_TRAINING_ROWS, seed=102)
    for version, table in enumerate([old, without_leavers(new, "east"), new], 1):
        joblib.dump(trained(table), _model(folder, version))


def _story(folder: Path, db: Path) -> Iterator[_Chapter]:
    from sensiflow.runs.functions import audit, gate

    data = folder / "customers.parquet"
    monitor: dict[str, Any] = {"name": NAME, "db": str(db), "target": _TARGET, "time": "day"}

    def run(job: Any, version: int, *months: int) -> list["Audited"]:
        model = _model(folder, version)
        return [job(model, data, version=str(version), **_window(month), **monitor) for month in months]

    yield _Chapter(
        "January to August: the model is audited each month. In summer, usage_hours rises by 40%.",
        run(audit, 1, *range(1, 9)),
    )
    yield _Chapter("September: the south's billing starts to send monthly_fee in cents.", run(audit, 1, 9))
    yield _Chapter("October: it is still broken, and nobody is paged twice.", run(audit, 1, 10))
    yield _Chapter("November: the billing is mended.", run(audit, 1, 11))
    yield _Chapter(
        "December: a retrain, version 2, goes to the gate. Its training set had lost the east's labels.",
        run(gate, 2, 12),
    )
    yield _Chapter("Version 3 is trained on the mended labels, and goes to the gate.", run(gate, 3, 12))


def _review(folder: Path) -> "Review":
    from sensiflow.runs.reviewing import review

    rows: dict[str, Any] = {"target": _TARGET, "time": "day", **_window(12)}
    return review(_model(folder, 3), folder / "customers.parquet", challenger=_model(folder, 1), **rows)


def _model(folder: Path, version: int) -> Path:
    return folder / f"churn-{version}.joblib"


def _window(month: int) -> dict[str, str]:
    return {"start": f"2025-{month:02}-01", "end": f"{2025 + month // 12}-{month % 12 + 1:02}-01"}
