"""A report as a reader meets it: on a phone, on paper, and without scripts."""

import io
from dataclasses import replace

import pytest
from made_results import full, made
from playwright.sync_api import expect
from pypdf import PdfReader
from report.browsing import CLASHES

from sensiflow.report.page import write_report
from sensiflow.result_parts import Curve, Finding, Line

PHONE = {"viewport": {"width": 360, "height": 700}}


@pytest.fixture
def read(visit, tmp_path):
    return lambda result, **options: visit(write_report(tmp_path / "r.html", result).as_uri(), **options)


def printed(page):
    return [each.extract_text() for each in PdfReader(io.BytesIO(page.pdf())).pages]


def test_axes_give_years_millions_close_values_and_dates_in_full_and_missing_values_apart(read):
    def curve(name, grid, mean, kind="number", if_missing=None):
        line = Line("prediction", mean, (-9e9, -9e9), (9e9, 9e9), "rises", if_missing)
        return Curve(name, kind, grid, (0.4, 0.4), (line,), missing=0.2 if if_missing else 0)

    curves = [
        curve("income", (1920, 2000), (3e6, 4e6), if_missing=5e6),
        curve("age", (1, 3), (47.600001, 47.600004)),
        curve("tenure", ("2024-01-05T00:00:00", "2024-11-20T00:00:00"), (0, 1), "time"),
    ]
    page = read(replace(made(), task="regression", curves={each.feature: each for each in curves}), **PHONE)
    years, close, dates = (
        set(chart.locator("text:not([opacity='0'])").all_text_contents())
        for chart in page.locator("#curves .chart").all()
    )
    # The rows' spread would have stretched this axis to billions.
    assert {"1960", "3,000,000", "5,000,000", "missing"} <= years
    assert {"1", "2", "3"} == {each for each in close if not each.startswith("47.6")}
    assert len(close) >= 5
    assert {"2024-01-05", "2024-11-20"} <= dates
    assert page.evaluate(CLASHES) == []


def test_right_to_left_names_keep_their_places_in_a_sentence(read):
    first, second = "\N{HEBREW LETTER ALEF}" * 3, "\N{ARABIC LETTER BEH}" * 3
    page = read(made({first: 4, second: 3, "plain": 3}))
    left_of = """(heading, name) => {
      const [text, range] = [heading.firstChild, new Range()];
      range.setStart(text, text.data.indexOf(name));
      range.setEnd(text, text.data.indexOf(name) + 1);
      return range.getBoundingClientRect().left;
    }"""
    headline = page.locator("#verdict h2")
    assert headline.evaluate(left_of, first) < headline.evaluate(left_of, second)


def test_on_a_phone_each_figure_stands_under_its_heading(read):
    page = read(full(), **PHONE)
    cells = page.locator("#features tbody tr").first.locator("td")
    seen = cells.evaluate_all(
        "all => all.map(td => [getComputedStyle(td, '::before').content, td.innerText])"
    )
    assert seen[:2] == [['"Share"', "40.0%"], ['"95% interval"', "38.4 to 41.6"]]
    assert seen[-1][0] == '"Train importance"'
    page.set_viewport_size({"width": 1200, "height": 700})
    expect(page.locator("#features table")).to_have_css("display", "table")


def test_paper_has_all_that_is_folded_headings_on_every_page_and_a_sign_of_the_filter(read):
    result = made({f"f{number}x": 200 - number for number in range(150)})
    finding = Finding("constant", tuple(f"held{number}" for number in range(9)), "These hold one value.")
    page = read(replace(result, findings=(finding,), notes=tuple(f"Note {at}." for at in range(9))))
    pages = printed(page)
    assert all(text in "".join(pages) for text in ("f149x", "held8", "Note 8."))
    last = next(each for each in pages if "f149x" in each)
    assert "f0x" not in last and "Share 95% interval Sensitivity" in " ".join(last.split())
    expect(page.locator("#features tbody tr")).to_have_count(15)
    page.get_by_role("searchbox").fill("f14")
    assert "Filtered: 11 of 150 names hold “f14”." in "".join(printed(page))


def test_sorting_goes_by_unrounded_figures_and_the_filter_by_the_plain_name(read):
    names = [
        "Cafe\N{COMBINING ACUTE ACCENT}",
        "caf\N{LATIN SMALL LETTER E WITH ACUTE} 2",
        "Straße",
        "a",
        "b",
        "c",
    ]
    result = made({name: 9 - at for at, name in enumerate(names)}, labels=True)
    result.table["ratio"] = [1.0002, 1.0004, 1.0001, 1.0006, 1.0003, 1.0005]
    result.table["stage"] = 1
    page = read(result)
    shown = page.locator("#features tbody bdi")
    page.get_by_role("button", name="Ratio").click()
    assert shown.all_text_contents() == [names[at] for at in (3, 5, 1, 4, 0, 2)]
    for typed, found in {" CAFÉ ": 2, "cafe": 2, "strasse": 1, "\N{DAGGER}": 0}.items():
        page.get_by_role("searchbox").fill(typed)
        assert shown.count() == found


def test_without_scripts_a_chart_gives_its_figures(read):
    page = read(full(), java_script_enabled=False)
    expect(page.locator("#shares .chart p").first).to_have_text("income 40.0%")
    widths = [bar.bounding_box()["width"] for bar in page.locator("#shares .chart i").all()]
    assert widths[0] / widths[2] == pytest.approx(2, abs=0.02)
    expect(page.locator("#curves .chart p").nth(1)).to_have_text("2.5 0.2")
