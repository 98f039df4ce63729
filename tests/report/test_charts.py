from dataclasses import replace
from xml.etree import ElementTree

import altair as alt
import pandas as pd
import pytest
from made_results import full, made
from report.cases import ODD_NAMES, odd

from sensiflow.drawing import curve_figures, figures, waterfall
from sensiflow.report import assets
from sensiflow.report.timeline import Timeline
from sensiflow.result_parts import Curve, Line, Summary


def test_every_chart_is_valid_vega_lite():
    for specification in assets.specifications().values():
        alt.LayerChart.validate(specification)


def test_the_plot_saves_as_png_and_as_svg_with_names_as_typed(tmp_path):
    chart = odd().plot()
    chart.save(tmp_path / "shares.png")
    chart.save(tmp_path / "shares.svg")
    assert (tmp_path / "shares.png").read_bytes().startswith(b"\x89PNG")
    assert set(ODD_NAMES) <= set(ElementTree.parse(tmp_path / "shares.svg").getroot().itertext())


def test_the_bars_hold_the_ten_leaders_and_the_rest_summed():
    result = made({f"f{number}": 30 - number for number in range(25)})
    result.table.loc["f9":, "stage"] = 1
    rows = figures.share_bars(result).rows
    assert [row["name"] for row in rows[9:]] == ["f9", "(15 other features)"]
    assert sum(row["value"] for row in rows) == pytest.approx(100, abs=1e-3)
    assert [row["label"].endswith("†") for row in rows] == [False] * 9 + [True] * 2


def test_a_feature_that_one_fold_lacks_is_missing_there_and_not_zero():
    column, figure = figures.train_bars(full())
    assert column == "importance"
    assert [row["label"] for row in figure.rows if row["name"] == "tenure"] == [
        "\N{EN DASH} train",
        "0.01 test",
    ]


def along(name, rises, **more):
    lines = tuple(Line(str(at), (0, rise), (-90, -90), (90, 90), "rises") for at, rise in enumerate(rises))
    return Curve(name, "number", (1, 2), (0.5, 0.5), lines, **more)


@pytest.mark.parametrize(("classes", "drawn"), [(2, ["1"]), (3, ["0", "1", "2"]), (9, list("345678"))])
def test_curves_draw_one_of_two_classes_and_of_many_those_that_move_most(classes, drawn):
    [panel] = curve_figures.panels([along("age", range(classes))], "classification")
    assert [line.output for line in panel.lines.values()] == drawn


def test_of_many_classes_each_has_one_look_in_every_panel():
    panels = curve_figures.panels([along("a", range(9)), along("b", range(9, 0, -1))], "classification")
    looks = {(line.output, curve_figures.LOOKS[at]) for each in panels for at, line in each.lines.items()}
    assert len(looks) == len({look for _, look in looks}) == 9


@pytest.mark.parametrize(
    ("task", "known", "words"),
    [
        ("regression", {"target": "price"}, "Mean predicted 'price'"),
        (
            "classification",
            {"target": "churn", "response": "probability"},
            "Mean probability of '1' in 'churn'",
        ),
        ("classification", {"response": "label"}, "Part predicted as '1'"),
        ("classification", {}, "Mean prediction for '1'"),
    ],
)
def test_a_curve_says_what_it_is_a_mean_of(task, known, words):
    assert curve_figures.panels([along("age", [1, 2], **known)], task)[0].measure == words


def test_a_columns_values_keep_their_digits_and_a_year_has_no_comma():
    summary = Summary("number", 0, 90, 0.1, 1, 1, (47.601, 0, 1960, 0, 3_500_000))
    told = figures.column_summary("x", [replace(made(), summaries={"x": summary})])
    assert (told["Median"], told["Middle 90%"]) == (["1960"], ["47.601 to 3,500,000"])


def test_long_names_that_differ_in_the_middle_get_labels_that_differ(tmp_path):
    names = [f"{'sum_of_' * 9}{days}{'_days' * 9}{kind}{'_total' * 9}" for days in (30, 90) for kind in "ab"]
    made(dict.fromkeys(names, 1)).plot().save(tmp_path / "shares.svg")
    texts = ElementTree.parse(tmp_path / "shares.svg").getroot().itertext()
    assert len({text for text in texts if text.startswith("sum_")}) == 4


@pytest.mark.parametrize("start", ["", "x"])
def test_a_long_name_is_never_cut_through_an_emoji(tmp_path, start):
    name = start + "\N{ROCKET}" * 90 + start
    made({name: 2, "plain": 1}).plot().save(tmp_path / "shares.svg")
    texts = ElementTree.parse(tmp_path / "shares.svg").getroot().itertext()
    [cut] = [text for text in texts if "\N{ROCKET}" in text]
    assert set(cut) == {"\N{ROCKET}", "\N{HORIZONTAL ELLIPSIS}", *start}


def test_without_scripts_a_trend_gives_its_latest_figures_and_a_waterfall_its_steps(recorded):
    [trend] = Timeline.read(recorded, "churn").trends(["age"]).values()
    assert trend.in_words == [("The latest runs, oldest first:", "25.0%; 25.0%; 25.0%; 0%; 0%", None)]
    steps = waterfall.steps(pd.DataFrame({"label": ["age"], "value": [2.0]}), 0, 1.0, 3.0, 3.0)
    assert figures.Figure("waterfall", "", steps).in_words[1] == ("age", "+2", None)
