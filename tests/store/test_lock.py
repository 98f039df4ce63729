import os
import shutil
import subprocess
import sys

from made_results import made
from postgres_server import pooled
from sqlalchemy import text
from store.backends import history, postgres, url  # noqa: F401

from sensiflow import History
from sensiflow.monitoring.monitor import Monitor
from sensiflow.store.lock import turn

HOLDER = """
import sys
from sensiflow.store.lock import turn
from sensiflow.store.database import Database
from sensiflow.store.location import database_url
with turn(Database(database_url(input())), "churn"):
    print(flush=True)
    sys.stdin.read()
"""


def free(database, monitor):
    with turn(database, monitor, wait=False) as taken:
        return taken


def test_a_monitors_turn_is_one_processes_and_ends_when_it_is_killed(history, url, eventually):  # noqa: F811
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLDER], **pipes) as holder:
        print(url, file=holder.stdin, flush=True)
        assert holder.stdout.readline()
        assert not free(history.database, "churn")
        assert free(history.database, "price")
        holder.kill()
    eventually(lambda: free(history.database, "churn"))
    with turn(history.database, "churn"):
        assert not free(history.database, "churn")
    eventually(lambda: free(history.database, "churn"))


def test_behind_pgbouncer_in_transaction_mode_there_is_one_turn_and_none_leaks(postgres, need):  # noqa: F811
    pgbouncer = need(shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin"), "PgBouncer")
    with pooled(pgbouncer, postgres) as port:
        history = History(postgres.create("pooled").replace(f":{postgres.port}/", f":{port}/"))
        for number in range(8):  # More than it takes psycopg to prepare a statement.
            with turn(history.database, "churn"):
                assert not free(history.database, "churn")
                Monitor(history, "churn").record(made(data=str(number)))
            assert free(history.database, "churn")
        with history.database.reading() as connection:
            assert connection.scalar(text("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'")) == 0
