import subprocess
import sys

from store.backends import history, postgres, url  # noqa: F401

from sensiflow.flows.scheduled_lock import turn

HOLDER = """
import sys
from sensiflow.flows.scheduled_lock import turn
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
