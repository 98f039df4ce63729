"""Put the windows to a peer in its own environment, and keep its answers."""

import hashlib
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from .histories import History
from .trials import Trial

NO_TELEMETRY = {"DO_NOT_TRACK": "1", "EVIDENTLY_DISABLE_TELEMETRY": "1", "NML_DISABLE_USAGE_LOGGING": "1"}


@dataclass(frozen=True)
class Answers:
    """The columns that a peer flags."""

    untouched: list[set[str]]
    faulty: list[set[str]]


@dataclass(frozen=True)
class Peer:
    package: str
    python: Path
    cache: Path

    def version(self) -> str:
        return self._run("-c", f"from importlib.metadata import version; print(version({self.package!r}))")

    def answers(self, history: History, trials: list[Trial]) -> Answers:
        chunks = [window.X.assign(chunk=number) for number, window in enumerate(history.reference)]
        reference = pd.concat(chunks)
        untouched = self._flagged(reference, [window.X for window in history.windows])
        # Both peers judge each column by itself, so only those that a fault changed need asking again.
        changed = self._flagged(reference, [trial.window.X[trial.changed] for trial in trials])
        faulty = [
            untouched[trial.at].difference(trial.changed) | flagged
            for trial, flagged in zip(trials, changed, strict=True)
        ]
        return Answers(untouched, faulty)

    def _flagged(self, reference: pd.DataFrame, tables: list[pd.DataFrame]) -> list[set[str]]:
        folder = self.cache / f"{self.package}-{self.version()}" / _digest(reference)
        files = [folder / f"{_digest(table)}.json" for table in tables]
        if new := {file: table for file, table in zip(files, tables, strict=True) if not file.exists()}:
            folder.mkdir(parents=True, exist_ok=True)
            self._ask(reference, new)
        answers = [json.loads(file.read_text()) for file in files]
        return [{name for name, drifted in answer.items() if drifted} for answer in answers]

    def _ask(self, reference: pd.DataFrame, tables: dict[Path, pd.DataFrame]) -> None:
        """`tables` is keyed by the file that is to hold each answer."""
        script = Path(__file__).with_name("peer_scripts") / f"ask_{self.package}.py"
        with tempfile.TemporaryDirectory(dir=self.cache) as scratch:
            questions = {file: Path(scratch, f"{file.stem}.parquet") for file in tables}
            reference.to_parquet(Path(scratch, "reference.parquet"), index=False)
            for file, question in questions.items():
                tables[file].to_parquet(question, index=False)
            self._run(script, Path(scratch, "reference.parquet"), *questions.values())
            for file, question in questions.items():
                question.with_suffix(".json").replace(file)

    def _run(self, *arguments: str | Path) -> str:
        # Isolated, so that our PYTHONPATH does not reach into the peer's environment.
        command = [self.python, "-I", "-W", "ignore", *arguments]
        return subprocess.check_output(command, env=os.environ | NO_TELEMETRY, text=True).strip()


def _digest(table: pd.DataFrame) -> str:
    rows = pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes()
    return hashlib.sha256(json.dumps(list(table)).encode() + rows).hexdigest()[:24]
