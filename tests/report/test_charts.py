from dataclasses import replace
from xml.etree import ElementTree

import altair as alt
import pytest
from made_results import full, made
from report.cases import ODD_NAMES, odd

from sensiflow.drawing import figures
from sensiflow.report import assets
from sensiflow.result_parts import Curve, Line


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


@pytest.mark.parametrize(("classes", "drawn"), [(2, ["1"]), (3, ["0", "1", "2"]), (9, list("876543"))])
def test_curves_draw_one_of_two_classes_and_of_many_those_that_move_most(classes, drawn):
    lines = tuple(Line(str(at), (0, at), (0, 0), (1, 9), "rises") for at in range(classes))
    [panel] = figures.curve_panels(
        replace(made(), curves={"age": Curve("age", "number", (1, 2), (0.5, 0.5), lines)})
    )
    assert [line.output for line in panel.lines.values()] == drawn


@pytest.mark.parametrize("start", ["", "x"])
def test_a_long_name_is_never_cut_through_an_emoji(tmp_path, start):
    name = start + "\N{ROCKET}" * 90 + start
    made({name: 2, "plain": 1}).plot().save(tmp_path / "shares.svg")
    texts = ElementTree.parse(tmp_path / "shares.svg").getroot().itertext()
    [cut] = [text for text in texts if "\N{ROCKET}" in text]
    assert set(cut) == {"\N{ROCKET}", "\N{HORIZONTAL ELLIPSIS}", *start}
