from datetime import UTC, date, datetime, timedelta

import pytest

from sensiflow import InputError
from sensiflow.options.request import Request, RunOptions, Span

pytestmark = pytest.mark.quick


def test_times_without_a_zone_are_read_in_the_monitors():
    window = Span(start=date(2025, 3, 30), end="2025-03-31", zone="Europe/Paris").window()
    assert window.utc == (datetime(2025, 3, 29, 23, tzinfo=UTC), datetime(2025, 3, 30, 22, tzinfo=UTC))


def test_a_time_with_an_offset_is_moved_into_the_zone_in_which_the_rows_are_read():
    window = Span(start="2025-01-01T00:00Z", end="2025-01-02T00:00Z", zone="Asia/Tokyo").window()
    assert window.start.isoformat() == "2025-01-01T09:00:00+09:00"


def test_the_last_period_is_whole_and_has_ended():
    window = Span(last="day").window()
    assert window.end - window.start == timedelta(days=1) > datetime.now(UTC) - window.end > timedelta(0)
    with pytest.raises(InputError, match="not by both"):
        Span(last="day", start="2025-01-01").window()


def test_a_unit_is_a_columns_name_or_the_ids():
    by_name, by_ids = Request.of({"unit": "home"}), Request.of({"unit": [1, 1, 2]})
    assert (by_name.reading.unit, by_name.unit, by_ids.reading.unit, by_ids.unit) == (
        "home",
        None,
        None,
        [1, 1, 2],
    )


@pytest.mark.parametrize(
    "address", ["http://localhost:8050", "https://ml.example.com/team/sensiflow/", "http://[::1]:8050/"]
)
def test_a_dashboard_may_have_a_port_and_a_path(address):
    assert RunOptions(name="churn", dashboard=address).dashboard == address


@pytest.mark.parametrize(
    "address",
    [
        "marked.example.com",
        "ftp://marked.example.com",
        "https:///marked",
        "https://ann:marked@example.com",
        "https://ann:12/marked@example.com",
        "https://marked@example.com",
        "https://example.com/?token=marked",
        "https://example.com/#marked",
        "https://example.com/;key=marked",
        "https://example.com/\nmarked",
        ["https://marked.example.com"],
    ],
)
def test_any_other_dashboard_is_refused_and_not_repeated(address):
    with pytest.raises(InputError, match="dashboard must be an http or https address") as caught:
        RunOptions(name="churn", dashboard=address)
    assert "marked" not in str(caught.value)


def test_a_word_does_not_pass_for_true():
    with pytest.raises(InputError, match="must be True or False"):
        RunOptions(name="churn", alert_on_shift="False")
