import html
import re
from dataclasses import replace

import numpy as np
import pytest
from made_results import full, made
from report.cases import daily

from sensiflow import InputError
from sensiflow.monitoring.monitor import Monitor
from sensiflow.report import timeline
from sensiflow.report.markdown import summary
from sensiflow.report.page import write_report
from sensiflow.result_parts import Finding

pytestmark = pytest.mark.quick


@pytest.fixture
def body(tmp_path):
    """The report without its scripts."""

    def write(*given, **options):
        page = write_report(tmp_path / "report.html", *given, **options).read_text(encoding="utf-8")
        return html.unescape(page[page.index("<body>") : page.index("</main>")])

    return write


def sections(page):
    return re.findall(r'<section[^>]* id="(\w+)"', page)


def test_the_verdict_and_findings_come_first_and_the_method_last(body):
    page = body(full())
    assert sections(page) == [
        "verdict",
        "findings",
        "scores",
        "shares",
        "train",
        "features",
        "curves",
        "groups",
        "method",
    ]
    assert "Read the findings before you trust it: possible leak." in page
    assert "A ratio over a zero loss is missing." in page
    assert "plan</bdi>\xa0†" in page


def test_a_history_adds_its_episodes_alerts_and_the_baseline(body, recorded):
    page = body(history=recorded, monitor="churn")
    assert sections(page)[-5:] == ["history", "episodes", "alerts", "baseline", "method"]
    assert "churn: 'age' now holds one value" in page
    assert "href=" not in page


def test_a_healthy_last_result_does_not_hide_the_failures_since(body, fresh):
    daily(fresh, "m", "..")
    Monitor(fresh, "m").record_failure("The warehouse is down.")
    page = body(history=fresh, monitor="m")
    assert sections(page)[:2] == ["verdict", "state"]
    assert "The monitor's last run failed" in page


def test_a_monitor_that_only_failed_has_a_report(body, fresh):
    Monitor(fresh, "m").record_failure("The warehouse is down.")
    assert "The warehouse is down." in body(history=fresh, monitor="m")


def test_an_episode_older_than_the_runs_drawn_is_still_listed(body, fresh, monkeypatch):
    monkeypatch.setattr(timeline, "PAGE_RUNS", 2)
    assert (
        "2026-01-02 00:00 UTC, run\xa02"
        in body(history=daily(fresh, "m", ".x..."), monitor="m")
        .partition('id="episodes"')[2]
        .partition("</section>")[0]
    )


@pytest.mark.parametrize(
    ("value", "headline"), [(np.nan, "No share could be measured"), (0.0, "No feature moves")]
)
def test_missing_and_zero_shares_are_said_in_words(body, value, headline):
    result = made(labels=True)
    figures = result.table.columns.difference(["rank", "stage"])
    page = body(replace(result, table=result.table.assign(**dict.fromkeys(figures, value))))
    assert headline in page
    assert not re.search(r"\bnan\b", page, re.IGNORECASE)


@pytest.mark.parametrize(
    ("name", "words"), [("data.csv", r"ends in \.html"), ("no/report.html", "does not exist")]
)
def test_a_bad_destination_is_refused_and_nothing_is_touched(tmp_path, name, words):
    (tmp_path / "data.csv").write_text("a,b")
    with pytest.raises(InputError, match=words):
        write_report(tmp_path / name, made())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a,b"]


def test_a_report_needs_something_to_show(body, recorded):
    for options in ({}, {"history": recorded}, {"history": recorded, "monitor": "calm", "run_id": 1}):
        with pytest.raises(InputError):
            body(**options)


def test_a_leader_without_a_curve_is_named(body):
    assert "no curve for <bdi>income</bdi>, <bdi>tenure</bdi>, <bdi>plan</bdi>." in body(full())


def test_the_feature_that_broke_is_not_called_unused(body, fresh):
    monitor, unused = Monitor(fresh, "m"), Finding("unused", ("age",), "It could be dropped.")
    monitor.record(replace(made(), findings=(unused,)))
    monitor.record(replace(made(stuck=["age"], data="later"), findings=(unused,)))
    assert unused.message in body(history=fresh, run_id=1)
    assert unused.message not in body(history=fresh, run_id=2)
    assert unused.message not in summary(fresh.load(2), check=monitor.check(2))
