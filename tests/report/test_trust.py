"""A page is green only when all is well, and says what its figures are."""

import html
import re
from dataclasses import replace

import pytest
from made_results import day, made
from report.cases import QUICK, Spending, daily, outage, shoppers
from report.test_dashboard import client_of, crawl

from sensiflow import measure
from sensiflow.monitoring import status
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.upkeep import Upkeep
from sensiflow.report.views import MonitorView
from sensiflow.result_parts import Finding
from sensiflow.store.runs import Origin

GREEN = re.compile(r'class="[^"]*\bgood\b')


@pytest.fixture
def page(fresh):
    client = client_of(fresh)
    return lambda address: client.get(address).text.partition("<body>")[2]


def text(page, section):
    inside = page.partition(f'id="{section}">')[2].partition("</section>")[0]
    return " ".join(html.unescape(re.sub(r"<script.*?</script>|<[^>]+>", " ", inside)).split())


def test_a_model_that_is_no_better_than_a_guess_is_not_green(fresh, page):
    weak = (Finding("weak_model", (), "It only guesses."),)
    for number in range(2):
        result = replace(made(labels=True, data=f"day {number}"), findings=weak)
        assert Monitor(fresh, "m").record(result, Origin(window=day(number))).run.verdict in (
            "baseline",
            "ok",
        )
    for address in ("/", "/monitor?name=m", "/run?id=2", "/compare?before=1&after=2"):
        top = page(address).partition('id="history"')[0]
        assert "It only guesses." in top and not GREEN.search(top), address
    assert "1 of 1 needs a look" in page("/")


def test_a_monitor_whose_alerts_reach_nobody_is_not_green(fresh, page, monkeypatch):
    daily(fresh, "m", "..")
    assert GREEN.search(page("/"))
    monkeypatch.setattr(status, "_undelivered", lambda *_: 2)
    assert "1 of 1 needs a look" in page("/") and not GREEN.search(page("/"))
    assert "Alerts are not being delivered" in text(page("/monitor?name=m"), "state")


@pytest.mark.parametrize("pair", ["before=1&after=2", "before=2&after=1"])
def test_a_run_of_twelve_rows_gets_no_verdict_from_a_comparison(fresh, page, pair):
    Monitor(daily(fresh, "m", "."), "m").record(made(rows=12, data="few"))
    assert not GREEN.search(page(f"/compare?{pair}"))
    assert re.search(
        r"Too few rows for a verdict Run 2: .* has 12", text(page(f"/compare?{pair}"), "verdict")
    )


def test_a_score_has_its_name_its_direction_and_both_runs_figures(fresh, page):
    for loss in (0.1, 0.11):
        result = made(labels=True, data=str(loss))
        Monitor(fresh, "m").record(replace(result, scores=replace(result.scores, score=loss, loss=loss)))
    told = "lower is better. It sums over the classes, so for two it is twice scikit-learn's"
    assert f"brier {told} 0.11 0.11 0.25" in text(page("/run?id=2"), "scores")
    assert f"Run 1 This run Score (brier) {told} 0.1 0.11" in text(page("/run?id=2"), "baseline")
    assert f"Before After Score (brier) {told} 0.1 0.11" in text(page("/compare?before=1&after=2"), "shares")
    assert "Score brier, lower is better" in text(page("/monitor?name=m"), "history")


def test_a_runs_page_shows_each_metric(fresh, page):
    result = measure(Spending(), *shoppers(0), metric=["r2", "neg_mean_absolute_error"], **QUICK)
    shown = page(f"/run?id={fresh.record('m', result)}")
    for name, each in result.by_metric.items():
        assert f"{name} higher is better {each.scores.score:.3g}" in text(shown, "scores")
    fee = [table.loc["fee"] for table in result.metrics.values()]
    assert "fee {:.1f}% {:.1f}%".format(*(each["share"] for each in fee)) in text(shown, "metrics")
    assert "fee {:.3g} {:.3g}".format(*(each["importance"] for each in fee)) in text(shown, "metrics")


def test_a_features_page_gives_the_impact_and_the_segment(page, tmp_path):
    impact = outage(tmp_path / "history.db", "m").drift.impact.loc["fee"]
    told = f"fee {impact['rows']:.1%} {impact['prediction_shift']:.3g} {impact['segment']}"
    assert told in text(page("/feature?monitor=m&name=fee"), "verdict")


def test_a_fall_to_nothing_is_said_to_be_of_the_share(fresh, page):
    daily(fresh, "m", ".x")
    assert "Its share fell from 25 to 0" in text(page("/run?id=2"), "verdict")


def test_a_runs_page_has_its_segments_and_interactions(fresh, page):
    X, y = shoppers(0)
    result = measure(lambda X: X["fee"] * X["tenure"], X, y, segments=["shop"], interactions=2, repeats=2)
    shown = page(f"/run?id={fresh.record('m', result)}")
    for row in result.segment_scores.itertuples():
        assert f"{row.value} {row.rows} {row.score:.3g}" in text(shown, "segments")
    assert f"tenure and fee {result.interactions['strength'][0]:.3g}%" in text(shown, "interactions")
    assert shown.count('data-chart="own"') == 2


@pytest.mark.parametrize("labels", [True, False])
def test_segments_over_time_lead_with_the_one_that_moved_most(fresh, labels):
    def model(X):
        return (X["fee"] - 3) * (1 + number * (X["shop"] == "east")) + 3 * X["tenure"]

    for number in range(3):
        X, y = shoppers(number)
        result = measure(model, X, y + 2 * X["tenure"] if labels else None, segments=["shop"], **QUICK)
        Monitor(fresh, "m").record(result, Origin(window=day(number)))
    trends = MonitorView.read(fresh, "m").segments
    name, figure = next(iter(trends.figures.items()))
    east = result.segments.query("value == 'east' and feature == 'tenure'").iloc[0]
    assert (name, trends.feature, len(figure.rows)) == ("shop = east", None if labels else "tenure", 3)
    assert figure.rows[-1]["value"] == pytest.approx(east["score" if labels else "share"], rel=1e-5)


def test_an_acknowledged_drift_is_amber_with_its_note_until_a_run_fails(fresh, page):
    Upkeep(daily(fresh, "m", "..x"), "m", note="<b>On it</b>").acknowledge()
    for address in ("/", "/monitor?name=m", "/feature?monitor=m&name=age"):
        assert re.search(r'class="verdict (monitor )?warn"( id="(state|verdict)")?>', page(address))
        assert "&lt;b&gt;On it" in page(address)
    assert "none needs a look" in page("/")
    [action] = fresh.actions("m")
    assert f"{action.who} {action.text}" in text(page("/monitor?name=m"), "actions")
    Monitor(fresh, "m").record_failure("The warehouse is down.")
    assert "1 of 1 needs a look" in page("/")


def test_a_muted_feature_is_never_said_to_be_mended(fresh, page):
    Upkeep(daily(fresh, "m", "..x"), "m").set_policy(mute=["age"])
    Monitor(fresh, "m").record(made(stuck=["age"], data="later"), Origin(window=day(3)))
    assert "then muted" in text(page("/feature?monitor=m&name=age"), "verdict")
    assert "Muted: 'age'." in text(page("/monitor?name=m"), "state")
    assert "age muted" in text(page("/monitor?name=m"), "features")
    assert "No drift, but for the muted 'age'" in text(page("/run?id=4"), "verdict")


def test_a_withdrawn_run_and_a_renamed_and_retired_monitor_keep_their_links(fresh, page):
    upkeep = Upkeep(daily(fresh, "m", "...x"), "m", note="A test file")
    upkeep.withdraw(1)
    upkeep.rename("new")
    upkeep.retire()
    assert re.search("was withdrawn.* Withdrawn by .*A test file", text(page("/run?id=1"), "verdict"))
    state = text(page("/monitor?name=m&until=4"), "state")
    assert "This monitor is retired" in state and "drifted" not in state
    assert "when its monitor was retired" in page("/feature?monitor=m&name=age&until=4")
    assert "none needs a look" in page("/")
    assert {"./run?id=1", "./monitor?name=new"} <= crawl(client_of(fresh))
