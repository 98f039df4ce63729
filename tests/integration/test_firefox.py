import pytest
from integration.proxy import TOKEN
from report.browsing import CLASHES
from report.cases import ODD_MONITOR, ODD_NAMES

from sensiflow import History
from sensiflow.report.page import write_report


@pytest.fixture
def browser(firefox):
    firefox.set_window_rect(width=1280, height=900)
    yield firefox
    assert firefox.complaints() == []


@pytest.fixture
def signed_in(browser, proxied):
    browser.navigate(proxied.address.replace("://", f"://anyone:{TOKEN}@"))
    browser.visit(proxied.address)
    return browser


def clashes(browser):
    """Firefox gives an SVG text's box a pixel more on each side."""
    tight = "((box) => new DOMRect(box.x + 1, box.y + 1, box.width - 2, box.height - 2))"
    measured = "text.getBoundingClientRect()"
    return browser.execute_script(f"return ({CLASHES.replace(measured, f'{tight}({measured})')})()")


def test_a_scripts_error_would_be_noticed(browser, tmp_path):
    (tmp_path / "broken.html").write_text("<!doctype html><script>missing()</script>")
    browser.navigate((tmp_path / "broken.html").as_uri())
    assert browser.complaints() == ["ReferenceError: missing is not defined"]


@pytest.mark.parametrize(
    ("monitor", "width"), [("shop", 500), (ODD_MONITOR, 1280)], ids=["narrow", "odd names"]
)
def test_a_report_file_is_drawn_and_fits(browser, proxied, tmp_path, monitor, width):
    report = write_report(tmp_path / "report.html", history=History(proxied.database), monitor=monitor)
    browser.set_window_rect(width=width, height=900)
    browser.visit(report.as_uri())
    assert browser.count("[data-chart] svg") > 2 and clashes(browser) == []
    assert browser.count("img[src=x]") == 0


def test_a_reader_clicks_through_the_dashboard_under_its_prefix(signed_in, proxied):
    for link, page in [
        (("link text", ODD_MONITOR), "monitor?"),
        (("link text", ODD_NAMES[0]), "feature?"),
        (("css selector", "a[href^='./run?']"), "run?"),
        (("link text", "All monitors"), ""),
        (("link text", "churn"), "monitor?"),
        (("css selector", "form[action='./compare'] button"), "compare?"),
    ]:
        signed_in.follow(signed_in.find_element(*link))
        assert signed_in.get_url().startswith(proxied.address + page)
        assert clashes(signed_in) == []


def test_a_point_of_a_chart_leads_to_its_run_under_the_prefix(signed_in, proxied):
    signed_in.visit(f"{proxied.address}monitor?name=churn")
    signed_in.follow(signed_in.find_elements("css selector", "[data-chart] svg .mark-rect path")[-1])
    assert signed_in.get_url().startswith(f"{proxied.address}run?")
