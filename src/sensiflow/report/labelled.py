"""A monitor's latest audit with labels. Where labels come late, it is not the latest audit."""

from dataclasses import dataclass

from sensiflow.drift.check import Check
from sensiflow.monitoring import verdicts
from sensiflow.monitoring.serving import ModelId
from sensiflow.monitoring.status import Status
from sensiflow.report import headlines
from sensiflow.store.history import History
from sensiflow.store.monitors import get_monitor
from sensiflow.store.order import judged, newest_first
from sensiflow.store.results import read_results
from sensiflow.store.runs import Run, first_run, select_runs
from sensiflow.store.schema import runs


@dataclass(frozen=True, eq=False)
class Labelled:
    run: Run
    check: Check
    decay: str | None
    """In a sentence, unless another model has since taken over."""
    weak: str | None
    """Likewise, that the model is no better than a guess. None where a fault in the data may explain that."""


def latest(history: History, status: Status) -> Labelled | None:
    with history.database.reading() as connection:
        scored = select_runs(judged(get_monitor(connection, status.monitor).id), runs.c.score.is_not(None))
        run = first_run(connection, newest_first(scored))
        check = verdicts.read(connection, run) if run else None
        if run is None or check is None:
            return None
        weak = headlines.weakness(read_results(connection, [run.run_id], only=["share"])[run.run_id])
    serves = status.in_service is not None and ModelId.of(run).made(status.in_service)
    return Labelled(
        run,
        check,
        str(check.decay) if check.decay and serves else None,
        weak if serves and not check.drifted else None,
    )
