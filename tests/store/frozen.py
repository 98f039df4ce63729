"""Databases as each schema revision wrote them, kept as SQL. Freeze a new revision once, and never again:

PYTHONPATH=support python tests/store/frozen.py
"""

import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from made_results import day, full, made
from postgres_server import find_binaries, running

from sensiflow import History
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.upkeep import Upkeep
from sensiflow.store.database import Database
from sensiflow.store.location import database_url
from sensiflow.store.runs import Origin
from sensiflow.store.upgrade import REVISIONS

FOLDER = Path(__file__).with_name("revisions")
_STUCK = [(), ("tenure",), ("income", "age")]


def thaw(revision, url):
    database = Database(database_url(url))
    script = (FOLDER / f"{revision}.{database.url.get_backend_name()}.sql").read_text(encoding="utf-8")
    if database.is_sqlite:
        with closing(sqlite3.connect(database.name)) as connection:
            connection.executescript(script)
    else:
        database.create()
        with database.writing() as connection:
            connection.connection.cursor().execute(script)


def freeze():
    with tempfile.TemporaryDirectory() as folder:
        _fill(path := f"{folder}/history.db")
        with closing(sqlite3.connect(path)) as connection:
            _keep("sqlite", "\n".join(connection.iterdump()))
    with running(binaries := find_binaries()) as server:
        _fill(url := server.new_url())
        dump = subprocess.check_output([binaries / "pg_dump", "--inserts", "--no-owner", url], text=True)
        # Comments, psql's own commands and the session's settings go.
        _keep("postgresql", re.sub(r"(?m)^(--.*|\\.*|SET .*|)\n", "", dump).strip())


def _fill(url):
    history = History(url)
    monitor = Monitor(history, "churn")
    monitor.declare_schedule("0 6 * * *", "Europe/Paris")
    monitor.record(
        made(), Origin(key="first", window=day(0), version="1", model_source="/models/churn.joblib")
    )
    monitor.record(made(stuck=["income"]), Origin(window=day(1)))
    monitor.record_empty(Origin(window=day(2)))
    monitor.record_failure("The warehouse is down.", Origin(window=day(3)))
    history.record("everything", full())
    kept = Monitor(history, "old name")
    ids = [
        kept.record(made(stuck=stuck), Origin(window=day(at))).run.run_id for at, stuck in enumerate(_STUCK)
    ]
    upkeep = Upkeep(history, "old name", note="As agreed.")
    upkeep.withdraw(ids[1])
    upkeep.set_policy(mute=["age"], in_a_row=2)
    upkeep.acknowledge("income")
    upkeep.rename("kept up")


def _keep(backend, script):
    FOLDER.mkdir(exist_ok=True)
    with (FOLDER / f"{REVISIONS[-1]}.{backend}.sql").open("x", encoding="utf-8") as out:
        out.write(f"{script}\n")


if __name__ == "__main__":
    freeze()
