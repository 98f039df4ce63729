from base64 import b64decode
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from made_results import made
from markdown_it import MarkdownIt
from report.cases import ODD_MONITOR, ODD_NAMES, ODD_SEGMENT, odd, outage, seasons

from sensiflow.monitoring.monitor import Monitor
from sensiflow.report.markdown import chart_uri, escape, summary

pytestmark = pytest.mark.quick


def rendered(markdown):
    return ElementTree.fromstring(f"<div>{MarkdownIt('gfm-like', {'linkify': False}).render(markdown)}</div>")


@given(st.text("ab1 .)\\`*_{}[]()<>#|~&$!-+=:;'\"/", min_size=1).map(str.strip).filter(bool))
@example("1. a")
@example("a\\|b")
@example("---")
def test_escaped_text_shows_as_typed_in_a_paragraph_and_in_a_cell(text):
    page = rendered(f"{escape(text)}\n\n| a |\n|---|\n| {escape(text)} |")
    assert page.find("p").text == page.find(".//td").text == text


def test_the_summary_gives_the_verdict_first_and_names_as_typed(recorded):
    page = rendered(summary(recorded.load(9), recorded.run(9), Monitor(recorded, ODD_MONITOR).check(9)))
    assert page[0].text == f"Drift in '{ODD_NAMES[0]}'"
    assert {row[0].text for row in page.findall(".//tbody")[-1]} == set(ODD_NAMES)
    assert ODD_MONITOR in page[-1].text


def first_table(page):
    head, *rows = ([cell.text for cell in row] for row in page.find("table").iter("tr"))
    return {row[0]: dict(zip(head, row, strict=True)) for row in rows}


def test_the_summary_of_a_fault_has_its_impact_with_the_segment_as_typed(tmp_path):
    done = outage(tmp_path / "history.db", "m")
    page = rendered(summary(done.result, done.run, done.drift))
    assert first_table(page)["fee"]["Where"] == f"shop = {ODD_SEGMENT}"


def test_the_summary_of_a_shift_has_the_shares_of_the_baseline_and_the_season(fresh):
    page = rendered(summary(seasons(fresh, "m").load(3), fresh.run(3), Monitor(fresh, "m").check(3)))
    assert page[0].text.startswith("The model leans differently on '")
    shares = {"Baseline (run 1)": "40.0%", "A year before": "39.0%", "This run": "20.0%"}
    assert first_table(page)["income"] == {"Feature": "income", **shares}


def test_the_chart_is_well_formed_even_with_control_characters_in_a_name():
    kind, _, image = chart_uri(made({"\x1b[31mred\n\x00": 1, "b": 1})).partition(",")
    assert kind == "data:image/svg+xml;base64"
    assert "␛[31mred␊␀" in ElementTree.fromstring(b64decode(image)).itertext()


def test_a_notebook_shows_a_table_with_names_as_typed():
    page = ElementTree.fromstring(odd()._repr_html_())
    assert [name.text for name in page.iter("bdi")] == ODD_NAMES


def test_a_notebook_sums_what_it_leaves_out_and_marks_screened_features():
    result = made({f"f{number}": 1 for number in range(2000)})
    result.table.loc["f19":, "stage"] = 1
    rows = ["".join(row.itertext()) for row in ElementTree.fromstring(result._repr_html_()).find(".//tbody")]
    assert ["†" in row for row in rows[18:20]] == [False, True]
    assert "1,980 other features" in rows[20]
    assert "99.0%" in rows[20]
