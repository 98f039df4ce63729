import numpy as np
import pandas as pd
import pytest
from made_results import made
from report.cases import ODD_SEGMENT, daily, outage

from sensiflow import audit
from sensiflow.report import pictures
from sensiflow.report.feature_view import FeatureView


def bars(figure):
    found = {}
    for row in figure.rows:
        found.setdefault(row["name"], []).append(row["value"])
    return found


@pytest.fixture
def pictured(tmp_path):
    def draw(before, after):
        options = {"db": str(tmp_path / "h.db"), "curves": False, "repeats": 1}
        sides = {
            name: audit(
                lambda X: X["other"], pd.DataFrame({"x": x, "other": range(len(x))}), name=name, **options
            ).result
            for name, x in {"before": before, "after": after}.items()
        }
        return bars(pictures.of("x", sides, None)[0].values)

    return draw


def test_a_features_page_pictures_the_gap_and_its_segment_against_the_run_just_before(fresh, tmp_path):
    outage(tmp_path / "history.db", "m")
    view = FeatureView.read(fresh, "m", "fee")
    assert view.pictured == {"before": 3, "during": 4}
    [picture] = view.pictures
    assert bars(picture.values)["(missing)"] == pytest.approx([0, 25], abs=2)
    first, *others = bars(picture.by_segment).items()
    assert first == (f"shop = {ODD_SEGMENT}", [0, 100])
    assert [parts for _, parts in others] == [[0, 0]] * 3


def test_an_episode_that_has_ended_is_pictured_from_the_summaries_alone(fresh):
    [picture] = FeatureView.read(daily(fresh, "m", "..x."), "m", "age").pictures
    found = bars(picture.values)
    assert found.pop("exactly 3") == [0, 100]
    assert list(found.values()) == [pytest.approx([part, 0], abs=0.2) for part in (5, 20, 25, 25, 20, 5)]


def test_ranges_read_off_the_quantiles_hold_about_their_true_parts(pictured):
    rng = np.random.default_rng(0)
    before = rng.lognormal(size=2000)
    after = np.where(rng.random(2000) < 0.3, -1, 2.2 * rng.lognormal(size=2000))
    found = pictured(before, after)
    assert found.pop("exactly -1") == pytest.approx([0, 100 * np.mean(after == -1)], abs=0.1)
    edges = [0, *(float(name.split()[0]) for name in list(found)[1:]), np.inf]
    true = np.array([np.histogram(each, edges)[0] / 20 for each in (before, after)]).T
    assert np.array(list(found.values())) == pytest.approx(true, abs=2)


def test_values_in_another_unit_get_a_bar_of_their_own(pictured):
    before = np.linspace(0, 100, 2000)
    name, parts = pictured(before, np.where(np.arange(2000) % 3, before, 1000 + before)).popitem()
    assert (name, parts) == ("365 or more", pytest.approx([0, 33], abs=3))


def test_a_few_numbers_and_categories_have_their_exact_parts(pictured):
    assert pictured([1, 2, 2, 3] * 50, [1, 1, 1, 2] * 50) == {
        "exactly 1": [25, 75],
        "exactly 2": [50, 25],
        "exactly 3": [25, 0],
    }


def test_a_column_that_changes_its_type_shows_both(pictured):
    assert pictured([1, 2] * 100, ["one", "two", "two", None] * 50) == {
        "exactly 1": [50, 0],
        "exactly 2": [50, 0],
        "'two'": [0, 50],
        "'one'": [0, 25],
        "(missing)": [0, 25],
    }


def test_a_feature_that_one_run_lacks_has_no_picture():
    assert pictures.of("age", {"one": made(), "other": made({"income": 1})}, None) == []
