"""Which model is in service, which run its audits are held to, and which retrains led to it.

The gate moves the baseline, but only an audit shows that a model has shipped.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, or_, select

from sensiflow.drift.check import Check
from sensiflow.monitoring import verdicts
from sensiflow.result import Result
from sensiflow.store.order import JUDGED, current, newest_first
from sensiflow.store.runs import Run, first_run, get_run, select_runs
from sensiflow.store.schema import runs

_SOURCES_TRIED = 3
_RETRAINS = 30


@dataclass(frozen=True)
class ModelId:
    """A model is known by its fingerprint. Two that have none differ only if their versions do."""

    fingerprint: str | None
    version: str | None = None

    @classmethod
    def of(cls, run: Run) -> "ModelId":
        return cls(run.model_fingerprint, run.version)

    def made(self, run: Run) -> bool:
        unnamed = self.fingerprint or self.version is None or run.version is None
        return run.model_fingerprint == self.fingerprint and bool(unnamed or run.version == self.version)

    def its_runs(self, monitor_id: int) -> ColumnElement[bool]:
        """As `made`, in SQL."""
        own = (runs.c.monitor_id == monitor_id) & (runs.c.status == "measured")
        own &= runs.c.model_fingerprint == self.fingerprint
        if self.fingerprint or self.version is None:
            return own
        return own & or_(runs.c.version.is_(None), runs.c.version == self.version)


def known_version(connection: Connection, monitor_id: int, fingerprint: str | None) -> str | None:
    """What this very model was last called, as at the gate. A schedule names only its file."""
    if fingerprint is None:
        return None
    named = select(runs.c.version).where(
        ModelId(fingerprint).its_runs(monitor_id), runs.c.version.is_not(None)
    )
    return connection.scalar(named.order_by(runs.c.id.desc()).limit(1))


def held_to(connection: Connection, monitor: Row[Any], model: ModelId) -> int | None:
    """The baseline, or an earlier one where the gate has since accepted a model that this one came before.

    A model that was accepted on rows with a stuck feature is passed over too: a retrain must not make that
    fault the new normal, and so silence its alert.
    """
    if monitor.baseline_run_id is None:
        return None
    run = get_run(connection, monitor.baseline_run_id)
    if run.kind != "gate":
        return run.run_id
    known_since = connection.scalar(select(func.min(runs.c.id)).where(model.its_runs(monitor.id)))
    while run.kind == "gate":
        stuck, former_id = verdicts.baseline_move(connection, run)
        came_later = known_since is not None and known_since < run.run_id and not model.made(run)
        if former_id is None or not (stuck or came_later):
            break
        run = get_run(connection, former_id)
        while run.replaced_by:
            run = get_run(connection, run.replaced_by)
    return run.run_id


def in_service(connection: Connection, monitor: Row[Any]) -> Run | None:
    """The stored run that stands for the model of the latest audit, or else the baseline."""
    if monitor.baseline_run_id is None:
        return None
    checked = or_(runs.c.verdict.in_(JUDGED), runs.c.id == monitor.baseline_run_id)
    audit = first_run(
        connection, newest_first(select_runs(current(monitor.id), checked, runs.c.kind != "gate"))
    )
    if audit is None:
        return get_run(connection, monitor.baseline_run_id)
    return run_of(connection, monitor, ModelId.of(audit)) or audit


def run_of(connection: Connection, monitor: Row[Any], model: ModelId) -> Run | None:
    """The stored run that stands for a model that has served or been accepted: its baseline, if it has its own."""
    baseline_id = held_to(connection, monitor, model)
    if baseline_id is not None and model.made(baseline := get_run(connection, baseline_id)):
        return baseline
    own = select_runs(
        current(monitor.id), model.its_runs(monitor.id), runs.c.verdict.in_([*JUDGED, "accepted"])
    )
    return first_run(connection, newest_first(own.order_by(runs.c.verdict == "drifted")))


def sources(connection: Connection, monitor_id: int, model: ModelId) -> list[str]:
    """Where the model has been loaded from, the latest place first."""
    query = select(runs.c.model_source).where(model.its_runs(monitor_id), runs.c.model_source.is_not(None))
    query = query.group_by(runs.c.model_source).order_by(func.max(runs.c.id).desc())
    return list(connection.scalars(query.limit(_SOURCES_TRIED)))


def on_these_rows(connection: Connection, monitor_id: int, model: ModelId, rows: Result) -> Run | None:
    """A stored run of the model on the same rows, as when a fixed holdout meets each retrain."""
    same = select_runs(model.its_runs(monitor_id), runs.c.data_fingerprint == rows.data_fingerprint)
    same = same.where(
        runs.c.metric == rows.settings.metric, runs.c.perturbation == rows.settings.perturbation
    )
    found = first_run(connection, same.order_by(runs.c.score.is_(None), runs.c.id.desc()))
    return found if model.fingerprint else None


def retrains(connection: Connection, monitor_id: int, run: Run) -> list[tuple[Run, Check]]:
    """The gate's run that accepted this run's model, that of the model which it replaced, and so on."""
    return list(islice(_retrains(connection, monitor_id, run), _RETRAINS))


def _retrains(connection: Connection, monitor_id: int, run: Run) -> Iterator[tuple[Run, Check]]:
    accepted = select_runs(runs.c.verdict == "accepted").order_by(runs.c.id.desc())
    while step := first_run(connection, accepted.where(ModelId.of(run).its_runs(monitor_id))):
        check = verdicts.read(connection, step)
        assert check
        yield step, check
        if step.baseline_run_id is None:
            return
        run, accepted = get_run(connection, step.baseline_run_id), accepted.where(runs.c.id < step.run_id)
