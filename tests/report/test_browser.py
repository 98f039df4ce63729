import shutil
from queue import Queue
from threading import Thread

import pytest
import uvicorn
from made_results import made
from playwright.sync_api import expect, sync_playwright
from report.cases import ODD_MONITOR, ODD_NAMES, ODD_SEGMENT, gated, outage, seasons

from sensiflow.report.dashboard import serve_dashboard
from sensiflow.report.page import write_report

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
TOKEN = "a-token-of-enough-length"

# What sticks out of the page or of its chart, and each pair of labels that cover each other.
CLASHES = """() => {
  const found = document.documentElement.scrollWidth > innerWidth ? ["the page"] : [];
  for (const box of document.querySelectorAll(".scroll")) if (box.scrollWidth > box.clientWidth) found.push("a table");
  for (const chart of document.querySelectorAll("[data-chart]")) {
    const frame = chart.getBoundingClientRect();
    const labels = [...chart.querySelectorAll("text")]
      .filter((text) => text.textContent && text.getAttribute("opacity") !== "0")
      .map((text) => [text.textContent, text.getBoundingClientRect()]);
    labels.forEach(([text, a], at) => {
      if (a.left < frame.left - 2 || a.right > frame.right + 2) found.push(text);
      for (const [other, b] of labels.slice(0, at))
        if (a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom)
          found.push([text, other]);
    });
  }
  return found;
}"""


@pytest.fixture(scope="module")
def browser(need):
    chromium = need(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test on any console error, dialog, or request to another place."""
    problems, contexts = [], []

    def open_page(address, **options):
        contexts.append(browser.new_context(offline=address.startswith("file:"), **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog.message))
        page.on("request", lambda request: request.url.startswith(address) or problems.append(request.url))
        page.goto(address)
        return drawn(page)

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def dashboard(recorded, monkeypatch):
    """Starts the real server on loopback."""
    servers, threads, listening = [], [], Queue()
    server = uvicorn.Server
    monkeypatch.setattr(uvicorn, "Server", lambda config: servers.append(server(config)) or servers[-1])

    def start(**options):
        threads.append(
            Thread(target=lambda: serve_dashboard(recorded, port=0, ready=listening.put, **options))
        )
        threads[-1].start()
        return listening.get(timeout=60)

    yield start
    for each, thread in zip(servers, threads, strict=True):
        each.should_exit = True
        thread.join()


def drawn(page):
    page.wait_for_selector("html[data-drawn]")
    assert page.locator("[data-chart]:not(:has(svg .role-mark path))").count() == 0
    return page


def follow(page, link):
    with page.expect_navigation():
        link.click()
    return drawn(page)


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
