"""Put a round's retrains through the gate, each on a fresh copy of the old model's history."""

import sqlite3
import tempfile
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

import sensiflow

from .retrains import Model, Retrain
from .rounds import Round
from .rows import Rows, Split

LABELS, NO_LABELS, GONE = WAYS = ("labels", "no-labels", "old-model-gone")


@dataclass(frozen=True)
class Answer:
    accepted: bool
    verdict: str
    reason: str


def run(round_: Round, ways: list[str]) -> pd.DataFrame:
    """A row for each retrain and way."""
    with tempfile.TemporaryDirectory() as folder:
        gate = Gate(round_.split, Path(folder))
        return pd.DataFrame(
            {"table": round_.table, "round": round_.number, "family": round_.family, "way": way}
            | {name: getattr(retrain, name) for name in ("kind", "variant", "share", "importance_errors")}
            | asdict(truth)
            | asdict(gate.ask(retrain, way))
            for retrain, truth in round_.truths.items()
            for way in ways
        )


class Gate:
    def __init__(self, split: Split, folder: Path) -> None:
        self.split, self.folder = split, folder
        self.histories: dict[tuple[Model, str, tuple[str, ...]], Path] = {}

    def ask(self, retrain: Retrain, way: str) -> Answer:
        rows, db = self.split.gate.with_columns(retrain.gate_columns), self._new_file()
        # A copy of the file would lack what is still in SQLite's write-ahead log.
        with (
            closing(sqlite3.connect(self._history(retrain, way))) as old,
            closing(sqlite3.connect(db)) as new,
        ):
            old.backup(new)
        try:
            done = sensiflow.gate(
                retrain.new.estimator,
                rows.X,
                None if way == NO_LABELS else rows.y,
                unit=rows.unit,
                baseline_model=None if way == GONE else retrain.old.estimator,
                name="benchmark",
                db=str(db),
                workers=1,
                curves=False,
            )
        except sensiflow.InputError as error:
            return Answer(False, "refused", str(error))
        return Answer(done.accepted, done.run.verdict, next(iter(done.drift.reasons), ""))

    def _history(self, retrain: Retrain, way: str) -> Path:
        """One audit of the old model: on the other rows or, if it will be gone, on those that the gate gets."""
        changed = retrain.gate_columns if way == GONE else {}
        key = retrain.old, way, tuple(changed)
        if key not in self.histories:
            rows = self.split.gate.with_columns(changed) if way == GONE else self.split.other
            self.histories[key] = self._audit(retrain.old, rows, labelled=way != NO_LABELS)
        return self.histories[key]

    def _audit(self, model: Model, rows: Rows, *, labelled: bool) -> Path:
        X, y, db = rows.X[model.columns], rows.y if labelled else None, self._new_file()
        sensiflow.audit(
            model.estimator, X, y, unit=rows.unit, name="benchmark", db=str(db), workers=1, curves=False
        )
        return db

    def _new_file(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder), "history.db")
