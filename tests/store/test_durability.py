import shutil
from itertools import count

import drills
from drills import Tally
from made_results import assert_same
from sqlalchemy import delete, update

from sensiflow import History
from sensiflow.store import schema


def test_twelve_processes_record_whole_runs_into_a_database_that_does_not_exist(url):
    assert drills.crowd(url, processes=12, runs=2) == Tally(runs=24, partial=0, doubled=0, lost=0)
    assert History(url).runs(drills.NAME)["verdict"].tolist().count("baseline") == 1


def test_kills_while_recording_leave_no_run_partial_doubled_or_lost(url):
    tally = drills.kill_recording(url, kills=3)
    assert tally.sound
    assert tally.runs >= 3


def test_a_database_whose_first_migration_was_killed_is_usable(url):
    numbers = count()
    tallies = list(drills.kill_migrating(lambda: f"{url}_{next(numbers)}", kills=2))
    assert [tally.sound for tally in tallies] == [True, True]


def test_recording_goes_on_after_postgresql_crashes_and_restarts(postgres):
    tally, refusal = drills.interrupt(postgres.new_url(), postgres.stop, postgres.start)
    assert tally.sound
    assert postgres.password not in str(refusal)


def test_a_run_that_does_not_fit_the_disk_is_refused_whole(tmp_path):
    tally, refusal = drills.outgrow(tmp_path / "history.db")
    assert tally.sound
    assert tally.runs > 1
    assert "history.db cannot be used" in str(refusal)


def test_the_tally_sees_a_partial_and_a_lost_run(tmp_path):
    drills.record(path := tmp_path / "history.db", "0")
    with History(path).database.writing() as connection:
        connection.execute(delete(schema.features).where(schema.features.c.rank == 7))
    tally = drills.tally(path, ["0", "1"])
    assert tally.partial > 0
    assert tally.lost == 1


def test_a_reader_gets_past_the_journal_of_a_killed_writer(tmp_path):
    drills.record(path := tmp_path / "live" / "history.db", "0")
    with History(path).database.writing() as connection:
        connection.exec_driver_sql("PRAGMA cache_size = 1")
        connection.execute(delete(schema.features))
        connection.execute(update(schema.details).values(document="x" * 500_000))
        shutil.copytree(path.parent, tmp_path / "killed")
    assert (tmp_path / "killed" / "history.db-journal").exists()
    assert_same(History(tmp_path / "killed" / "history.db", read_only=True).load(1), drills.RESULT)
