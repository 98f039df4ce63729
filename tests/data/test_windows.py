from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
from data.samples import anything, read, said, write
from hypothesis import given
from hypothesis import strategies as st

from sensiflow import InputError, Settings
from sensiflow.data import windowing
from sensiflow.data.read import read_windows
from sensiflow.data.sources import source as tables
from sensiflow.options.reading import ReadOptions
from sensiflow.periods import EmptyWindow, Window

pytestmark = pytest.mark.quick

PARIS = ZoneInfo("Europe/Paris")
ZONES = ["UTC", "Europe/Paris", "America/Havana", "America/Santiago", "Asia/Kathmandu", "Australia/Lord_Howe"]
CHANGES = [
    datetime(2025, *day, tzinfo=UTC) for day in [(3, 9), (3, 30), (4, 5), (9, 7), (10, 4), (10, 26), (11, 2)]
]


def cut(location, every="day", zone="UTC", **options):
    found = read_windows(location, anything, ReadOptions(time="at", **options), Settings(), every, zone)
    return {each.window: each.dataset.X.n.tolist() if each.dataset else [] for each in found}


def dated(folder, *times):
    return write(folder, pd.DataFrame({"n": range(len(times)), "at": times}).to_csv(index=False))


@given(st.sampled_from(ZONES), st.sampled_from(CHANGES), st.sampled_from(["hour", "day", "week", "month"]))
def test_windows_meet_without_gap_or_overlap_across_a_change_of_clocks(zone, change, every):
    window = Window.containing(change, every, zone)
    assert change in window
    for _ in range(40):
        following = window.following(every)
        assert following.utc[0] == window.utc[1]
        assert window.end not in window
        assert Window.before(following.start, every, zone) == window
        window = following


def test_a_day_is_as_long_as_the_clocks_make_it():
    hours = [Window.containing(datetime(2025, *day, 12), "day", PARIS).utc for day in [(3, 30), (10, 26)]]
    assert [(end - start) / timedelta(hours=1) for start, end in hours] == [23, 25]


def test_a_window_needs_a_zone_and_a_length():
    with pytest.raises(InputError, match="time zone"):
        Window(datetime(2025, 1, 1), datetime(2025, 1, 2))
    with pytest.raises(InputError, match="end after"):
        Window(CHANGES[0], CHANGES[0])
    with pytest.raises(InputError, match="no time zone 'Paris'"):
        Window.containing(CHANGES[0], "day", "Paris")


@pytest.mark.parametrize("form", ["frame", "parquet", "offsets", "wall clock", "seconds"])
@pytest.mark.parametrize(("first", "hours"), [("2025-03-29", [24, 23, 24]), ("2025-10-25", [24, 25, 24])])
def test_each_row_lies_in_exactly_one_window(tmp_path, monkeypatch, form, first, hours):
    monkeypatch.setattr(windowing, "_HELD_BYTES", 100)
    times = pd.date_range(first, periods=sum(hours), freq="h", tz=PARIS)
    source = pd.DataFrame({"n": range(len(times)), "at": times})
    if form == "parquet":
        source.set_index("at").to_parquet(source := tmp_path / "t.parquet")
    elif form != "frame":
        written = {
            "offsets": times,
            "wall clock": times.tz_localize(None),
            "seconds": times.as_unit("s").asi8,
        }
        source = dated(tmp_path, *written[form])
    found = cut(source, zone="Europe/Paris")
    assert [len(rows) for rows in found.values()] == hours
    assert [n for rows in found.values() for n in rows] == list(range(sum(hours)))
    assert all(read(source, window=window, time="at").X.n.tolist() == rows for window, rows in found.items())


def test_an_empty_window_is_told_from_bad_input_and_a_backfill_goes_on(tmp_path):
    file = dated(tmp_path, "2025-03-03", "2025-01-31", None, "2025-01-01")
    found = cut(file, "month")
    assert list(found.values()) == [[1, 3], [], [0]]
    january, february, _ = found
    assert said(read(file, window=january, time="at"), "1 of the table's rows have no time")
    with pytest.raises(EmptyWindow, match=r"2025-02-01 00:00\+00:00 to 2025-03-01") as caught:
        read(file, window=february, time="at")
    assert caught.value.window == february


@pytest.mark.parametrize(
    "times",
    [
        ("02/03/2025", "13/03/2025"),
        ("3/2/2025 9:05", "3/13/2025 14:00"),
        ("3/2/25 9:05 AM", "3/13/25 2:00 PM"),
        ("02.03.2025", "12.03.2025"),
        ("2025/03/02", "2025/03/13"),
        ("2 Mar 2025", "13 March 2025"),
        ("02-Mar-25", "13-Mar-25"),
        (20250302, 20250313),
        ("2025-03-01T23:30:00-01:00", "2025-03-13 00:00"),
    ],
)
def test_dates_are_read_as_they_are_written(tmp_path, times):
    assert next(iter(cut(dated(tmp_path, *times)))).start == datetime(2025, 3, 2, tzinfo=UTC)


def test_dates_that_fit_both_orders_need_an_option(tmp_path):
    file = dated(tmp_path, "01/02/2025", "01/03/2025")
    with pytest.raises(InputError, match=r"'at'.*both orders.*--date-order"):
        cut(file)
    assert len(cut(file, "month", date_order="day-first")) == 2
    assert len(cut(file, "month", date_order="month-first")) == 1


def test_a_late_row_settles_the_order_of_the_early_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_CELLS_OF_A_CHUNK", 100)
    assert [
        len(rows) for rows in cut(dated(tmp_path, *["01/02/2025"] * 300, "13/02/2025"), "month").values()
    ] == [301]


@pytest.mark.parametrize("times", [("13/01/2025", "01/13/2025"), ("2025-01-01", "soon"), (20250101, 45000)])
def test_a_time_that_cannot_be_read_is_refused_by_its_row(tmp_path, times):
    with pytest.raises(InputError, match="data row 2 "):
        cut(dated(tmp_path, *times))
