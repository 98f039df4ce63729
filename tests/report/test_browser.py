import httpx
import pytest
from made_results import made
from playwright.sync_api import expect
from report.browsing import CLASHES, drawn, follow
from report.cases import ODD_MONITOR, ODD_NAMES, ODD_SEGMENT, daily, gated, outage, seasons

from sensiflow import History
from sensiflow.monitoring.monitor import Monitor
from sensiflow.report.page import write_report

TOKEN = "a-token-of-enough-length"


def test_a_monitors_report_draws_every_chart_offline(visit, recorded, tmp_path):
    page = visit(write_report(tmp_path / "r.html", history=recorded, monitor="churn").as_uri())
    expect(page.locator("#verdict h2")).to_have_text("Drift in 'age'")
    assert page.locator("#shares .mark-rect path").count() == 5
    assert page.locator("#history [data-chart=trend]").count() == 5
    lanes = page.locator("[data-chart=lanes] text").all_text_contents()
    assert {"ok", "drifted", "empty", "failed", "v1", "v2"} <= set(lanes)
    assert page.evaluate(CLASHES) == []


@pytest.mark.parametrize("width", [360, 1200])
def test_a_shift_has_its_lane_and_its_marks(visit, fresh, tmp_path, width):
    report = write_report(tmp_path / "r.html", history=seasons(fresh, "m"), monitor="m")
    page = visit(report.as_uri(), viewport={"width": width, "height": 800})
    assert "shifted" in page.locator("[data-chart=lanes] text").all_text_contents()
    marks = page.locator("#verdict [data-chart=trend]").first.locator("path[fill='var(--purple)']")
    expect(marks).to_have_count(1)
    assert page.evaluate(CLASHES) == []


@pytest.mark.parametrize("width", [360, 1200])
def test_the_impact_of_a_fault_is_on_the_first_screen_with_its_segment_as_typed(
    visit, fresh, tmp_path, width
):
    outage(tmp_path / "history.db", "m")
    report = write_report(tmp_path / "r.html", history=fresh, monitor="m")
    page = visit(report.as_uri(), viewport={"width": width, "height": 700})
    expect(page.locator(".impact")).to_be_in_viewport(ratio=1)
    expect(page.locator(".impact td").last).to_have_text(f"shop = {ODD_SEGMENT}")
    assert page.evaluate(CLASHES) == []


@pytest.mark.parametrize("width", [360, 1200])
def test_how_much_worse_why_and_where_are_on_a_stopped_models_first_screen(visit, fresh, tmp_path, width):
    done = gated(tmp_path / "history.db", slip=1.5)
    report = write_report(tmp_path / "r.html", history=fresh, run_id=done.run_id)
    page = visit(report.as_uri(), viewport={"width": width, "height": 700})
    for answer in ("95% interval", "ranking", f"where shop = {ODD_SEGMENT}"):
        expect(page.locator("#verdict li", has_text=answer).first).to_be_in_viewport(ratio=1)
    assert page.locator("[data-chart=calibration] .mark-line path").count() == 3
    assert page.evaluate(CLASHES) == []


def test_a_click_on_a_chart_over_time_stays_in_the_report(visit, recorded, tmp_path):
    address = write_report(tmp_path / "r.html", history=recorded, monitor="churn").as_uri()
    page = visit(address)
    for kind in ("trend", "lanes"):
        page.locator(f"[data-chart={kind}]").first.locator(".mark-rect path").last.click()
        page.wait_for_timeout(300)
        assert page.url == address


def test_the_dashboard_leads_from_the_list_to_a_drifted_feature_and_its_run(visit, dashboard):
    page = visit(dashboard())
    follow(page, page.get_by_role("link", name="churn", exact=True))
    follow(page, page.locator("#state").get_by_role("link", name="age"))
    expect(page.locator("h1")).to_have_text("age")
    expect(page.locator("#verdict")).to_contain_text("Since 2026-01-06 00:00 UTC")
    expect(page.locator("#verdict")).to_contain_text("now holds one value")
    last_column = page.locator("[data-chart=trend]").first.locator(".mark-rect path").last
    last_column.hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text("2026-01-07")
    follow(page, last_column)
    expect(page.locator("h1")).to_have_text("Run 7")
    follow(page, page.get_by_role("button", name="Compare"))
    assert page.url.endswith("/compare?before=1&after=7")


def test_odd_names_show_as_typed_and_work_in_links_behind_the_token(visit, dashboard):
    page = visit(dashboard(token=TOKEN), http_credentials={"username": "", "password": TOKEN})
    follow(page, page.get_by_role("link", name=ODD_MONITOR, exact=True))
    expect(page.locator("h1")).to_have_text(ODD_MONITOR)
    follow(page, page.locator("#runs tbody a").first)
    assert set(ODD_NAMES) <= set(page.locator("#shares text").all_text_contents())
    assert set(ODD_NAMES) == set(page.locator("#features tbody bdi").all_text_contents())
    assert page.locator("#curves .legend").first.locator("bdi").all_text_contents() == ODD_NAMES[:3]
    page.locator("#shares text", has_text="onerror").hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(ODD_NAMES[0])
    assert page.locator("img").count() == 0
    follow(page, page.locator("#features").get_by_role("link", name="..", exact=True))
    expect(page.locator("h1")).to_have_text("..")


def test_a_wide_table_folds_sorts_and_filters_and_long_names_fit_a_dark_phone(visit, tmp_path):
    long = "the_mean_of_" * 15
    result = made({f"{long}{number}": 2000 - number for number in range(2000)}, labels=True)
    result.table.loc[f"{long}7", "share"] = float("nan")
    report = write_report(tmp_path / "r.html", result)
    assert report.stat().st_size < 3_000_000
    page = visit(report.as_uri(), viewport={"width": 360, "height": 700}, color_scheme="dark")
    assert page.evaluate(CLASHES) == []
    assert sum(text.endswith("of_3") for text in page.locator("#shares text").all_text_contents()) == 1
    bar = page.locator("#shares .mark-rect path").first
    expect(bar).to_have_css("fill", "rgb(74, 165, 222)")
    page.emulate_media(media="print")
    expect(bar).to_have_css("fill", "rgb(0, 114, 178)")
    page.emulate_media(media="screen")

    names = page.locator("#features tbody bdi")
    assert names.count() == 15
    for _ in range(2):
        page.get_by_role("button", name="Share").click()
    expect(names.first).to_have_text(f"{long}1999")
    page.get_by_role("searchbox").fill("OF_7")
    page.get_by_role("button", name="Show all").click()
    assert names.count() == 111
    expect(names.last).to_have_text(f"{long}7")


def test_the_list_reloads_in_place_and_goes_on_after_the_database_is_back(
    browser, dashboard, fresh, tmp_path
):
    database, away = tmp_path / "history.db", tmp_path / "away.db"
    daily(fresh, "m", ".")
    page = browser.new_page()
    page.clock.install()
    page.goto(dashboard(History(database, read_only=True)))
    drawn(page).get_by_role("link", name="m", exact=True).focus()
    database.rename(away)
    page.clock.fast_forward(60_000)
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    away.rename(database)
    Monitor(fresh, "another").record_failure("The warehouse is down.")
    page.clock.fast_forward(60_000)
    expect(page).to_have_title("(1) Monitors · Sensiflow")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_role("link", name="m", exact=True)).to_be_focused()
    page.close()


def test_a_monitors_page_finds_a_feature_by_its_name(visit, dashboard):
    page = visit(dashboard())
    follow(page, page.get_by_role("link", name="churn", exact=True))
    page.get_by_role("searchbox").fill("pla")
    follow(page, page.locator("#features tbody a"))
    expect(page.locator("h1")).to_have_text("plan")


def test_head_is_answered_without_a_body(dashboard):
    answer = httpx.head(dashboard(), trust_env=False)
    assert (answer.status_code, answer.content) == (200, b"")
