"""Show a run in Prefect's pages."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from prefect.artifacts import create_image_artifact, create_markdown_artifact, create_table_artifact
from prefect.logging import get_run_logger

import sensiflow.drawing.charts  # noqa: F401  Slow, so it is done while a temporary server starts.
from sensiflow.monitoring.monitor import Outcome
from sensiflow.privacy import describe_error
from sensiflow.report import headlines
from sensiflow.report.markdown import chart_uri, escape, summary
from sensiflow.result import Result
from sensiflow.tasks.events import slug
from sensiflow.tasks.step import step

_COLUMNS = ["share", "share_low", "share_high", "sensitivity", "stage", "importance", "ratio"]
_MOST_ROWS = 200


@step
def publish(outcome: Outcome, result: Result | None) -> None:
    _publish(outcome, result, in_full=True)


def publish_sparingly(outcome: Outcome, result: Result | None) -> None:
    """A run that needs no look gets its summary alone, as the chart costs more than all the rest of it."""
    _publish(outcome, result, in_full=outcome.run.verdict not in ("baseline", "ok"))


def _publish(outcome: Outcome, result: Result | None, *, in_full: bool) -> None:
    run = outcome.run
    key = f"{slug(run.monitor)}-{run.kind}"
    with _optional():
        text = summary(result, run, outcome.check) if result else escape(run.message or "")
        create_markdown_artifact(text, key=f"{key}-summary")
        if result and in_full:
            table = result.table.filter(_COLUMNS).head(_MOST_ROWS).reset_index()
            create_table_artifact(json.loads(table.to_json(orient="records")), key=f"{key}-features")
            create_image_artifact(chart_uri(result), key=f"{key}-chart")


@step
def publish_windows(outcomes: Sequence[Outcome]) -> None:
    rows = [
        {
            "run": each.run.run_id,
            "from": each.run.time.isoformat(),
            "rows": each.run.rows,
            "verdict": each.run.verdict or each.run.status,
            "features": ", ".join(headlines.named(each.check) if each.check else ()),
        }
        for each in outcomes[-_MOST_ROWS:]
    ]
    with _optional():
        create_table_artifact(rows, key=f"{slug(outcomes[0].run.monitor)}-backfill-windows")


@contextmanager
def _optional() -> Iterator[None]:
    """The run is recorded by now, and must not be called failed for want of a picture."""
    try:
        yield
    except Exception as error:
        get_run_logger().warning("The run's artifacts are missing: %s", describe_error(error))
