from dataclasses import replace
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from made_results import assert_same, day, full, made
from sqlalchemy import inspect, text
from store.frozen import thaw

from sensiflow import History, InputError
from sensiflow.cli import main
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.replay import replay
from sensiflow.monitoring.status import status
from sensiflow.monitoring.upkeep import Upkeep
from sensiflow.options.policy import Policy
from sensiflow.store import schema, upgrade
from sensiflow.store.database import Database
from sensiflow.store.location import database_url
from sensiflow.store.runs import Origin

pytestmark = pytest.mark.quick


def test_the_migrations_build_the_tables_that_the_code_uses(history):
    with history.database.reading() as connection:
        options = {"version_table": upgrade.VERSION_TABLE, "compare_type": True}
        assert compare_metadata(MigrationContext.configure(connection, opts=options), schema.metadata) == []


@pytest.mark.parametrize("revision", upgrade.REVISIONS)
def test_a_frozen_database_of_each_revision_is_read_and_written(url, revision):
    thaw(revision, url)
    history = History(url)
    monitor = Monitor(history, "churn")
    assert history.runs("churn")["verdict"].tolist() == ["baseline", "drifted", None, None]
    stored = history.load(history.latest("everything").run_id)
    assert_same(stored, replace(full(), identity=None) if revision == "0001" else full())
    assert monitor.check(2).features == ("income",)
    assert monitor.record(made(), Origin(window=day(5))).run.verdict == "ok"
    events = [alert.event.removeprefix("sensiflow.") for alert in monitor.alerts()]
    # The first release had no alert for an empty window.
    events = [each for each in events if not each.startswith("feed.")]
    assert events == ["drift.started", "failure.started", "failure.ended", "drift.ended"]


def test_an_upgrade_keeps_every_row_of_the_views_and_a_command_that_only_reads_makes_it(url, capfd):
    def views():
        with Database(database_url(url)).reading() as connection:
            names = ("runs", "features", "episodes", "alerts")
            found = {
                name: connection.execute(text(f"SELECT * FROM sensiflow_{name}")).all() for name in names
            }
        return {name: sorted(map(str, rows)) for name, rows in found.items()}

    thaw("0001", url)
    before = views()
    with pytest.raises(InputError, match="older schema 0001"):
        History(url, read_only=True)
    assert main(["history", "churn", "--db", url]) == 0
    assert "income: drifting since" in capfd.readouterr().out
    assert views() == before and all(before.values())


def test_a_history_from_before_policies_can_be_replayed_and_kept_up(url):
    thaw("0001", url)
    history = History(url)
    again = replay(history, "churn")
    assert [(each.run_id, each.event) for each in again.would_come] == [(2, "sensiflow.drift.started")]
    Upkeep(history, "churn").set_policy(mute="income")
    assert status(history, "churn").drifted_features == ()
    Upkeep(history, "churn").withdraw(1)
    assert history.runs("churn")["verdict"].tolist() == ["baseline", None, None]


@pytest.mark.parametrize("revision", upgrade.REVISIONS[1:])
def test_what_people_did_is_read_from_each_frozen_database(url, revision):
    thaw(revision, url)
    history = History(url)
    now = status(history, "old name")
    assert (now.monitor, now.runs, now.drifted_features) == ("kept up", 2, ("income",))
    assert now.policy == Policy(mute=("age",), in_a_row=2) and now.acknowledged[0].note == "As agreed."
    assert [each.kind for each in history.actions("kept up")] == [
        "withdraw",
        "policy",
        "acknowledge",
        "rename",
    ]


@pytest.mark.parametrize("read_only", [False, True])
def test_a_newer_database_is_refused_untouched(history, url, read_only):
    history.record("churn", made())
    with history.database.writing() as connection:
        connection.execute(text("UPDATE sf_revision SET version_num = '9999'"))
    before = contents(history.database)
    with pytest.raises(InputError, match=r"schema 9999, from a newer Sensiflow.*Upgrade Sensiflow"):
        History(url, read_only=read_only)
    assert contents(history.database) == before


def test_a_migration_that_fails_leaves_no_table(url, monkeypatch):
    def migrate_and_fail(connection, migrate=upgrade._migrate):
        migrate(connection)
        raise KeyboardInterrupt

    monkeypatch.setattr(upgrade, "_migrate", migrate_and_fail)
    with pytest.raises(KeyboardInterrupt):
        History(url)
    with Database(database_url(url)).reading() as connection:
        assert inspect(connection).get_table_names() == []


def test_the_database_may_be_shared_with_another_program_that_uses_alembic(postgres):
    url = postgres.create("shared")
    with Database(database_url(url)).writing() as connection:
        connection.execute(text("CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num"))
        connection.execute(text("CREATE TABLE runs (id integer)"))
    assert History(url).record("churn", made()) == 1


def contents(database):
    if database.is_sqlite:
        return Path(database.name).read_bytes()
    with database.reading() as connection:
        names = inspect(connection).get_table_names()
        return {name: connection.execute(text(f"SELECT xmin, * FROM {name}")).all() for name in names}
