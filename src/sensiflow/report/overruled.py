"""The models that a person accepted against the gate's verdict. A `Run` alone does not tell them from the rest."""

from collections.abc import Iterable

from sensiflow.monitoring import verdicts
from sensiflow.report import headlines
from sensiflow.store.history import History
from sensiflow.store.runs import Run


def among(history: History, listed: Iterable[Run | None]) -> set[int]:
    """Their runs' ids."""
    with history.database.reading() as connection:
        accepted = (run for run in listed if run and run.verdict == "accepted")
        checks = ((run.run_id, verdicts.read(connection, run)) for run in accepted)
        return {run_id for run_id, check in checks if check and headlines.word(check) == headlines.BY_HAND}
