"""What a monitor makes of broken pipelines and of a restless world, through `sensiflow.audit`."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from monitoring.shop import Shop, Spend, orders, told

from sensiflow import History
from sensiflow.monitoring.monitor import Monitor

CALM_DAYS = 10


@pytest.fixture(scope="module")
def calm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calm")
    shop = Shop(folder / "live.db")
    assert told(*map(shop.audit, range(CALM_DAYS))) == []
    with closing(sqlite3.connect(shop.db)) as live, closing(sqlite3.connect(folder / "calm.db")) as copy:
        live.backup(copy)
    return folder / "calm.db"


@pytest.fixture
def shop(calm, tmp_path):
    return Shop(shutil.copy(calm, tmp_path / "shop.db"))


def some(X, part):
    return np.random.default_rng(1).random(len(X)) < part


def spoil(column, change):
    return lambda X: X.assign(**{column: change(X, X[column])})


FAULTS = {
    "gap": ("income", lambda X, v: v.mask(some(X, 0.2)), "is missing in"),
    "default": ("income", lambda X, v: v.mask(some(X, 0.2), 0), "holds 0 in"),
    "usual default": ("income", lambda X, v: v.mask(some(X, 0.2), 45.5), "holds one value in"),
    "default category": ("plan", lambda X, v: v.mask(some(X, 0.5), "basic"), "holds one value in"),
    "stuck": ("income", lambda X, v: 45.0, "now holds one value"),
    "cents": ("income", lambda X, v: v * 100, "as if in another unit"),
    "pounds": ("basket", lambda X, v: v * 2.2, "2.2 times as large"),
    "offset": ("heat", lambda X, v: v + 3.33, "by a constant"),
    "sign": ("income", lambda X, v: -v, "has changed its sign"),
    "outliers": ("income", lambda X, v: v.mask(some(X, 0.1), v * 1000), "far above its usual range"),
    "recoded": ("plan", lambda X, v: v.map({"basic": "gold", "gold": "plus", "plus": "basic"}), "recoded"),
    "respelled": ("plan", lambda X, v: v.str.upper(), "other categories"),
    "join": ("income", lambda X, v: v.sample(frac=1, random_state=0).to_numpy(), "wrong rows"),
    "clock": ("hour", lambda X, v: (v + 8) % 24, "another clock"),
}
TIED = {"join": {"income", "basket"}, "clock": {"hour", "heat"}}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_alerts_with_its_cause_and_its_impact(shop, fault):
    column, change, words = FAULTS[fault]
    clean = orders(CALM_DAYS)
    broken = spoil(column, change)(clean)
    done = shop.audit(CALM_DAYS, broken)
    [alert] = done.alerts
    assert set(done.drift.features) == TIED.get(fault, {column})
    assert any(reason.startswith(f"'{column}'") and words in reason for reason in done.drift.reasons)
    assert alert.title.startswith(f"shop: {done.drift.faults[0].sentence[:-1]}")
    assert f"sensiflow acknowledge shop {done.drift.faults[0].feature} --accept" in alert.body
    before, after = Spend().predict(clean), Spend().predict(broken)
    impact = done.drift.impact.loc[column]
    # What the weather did on the day cannot be told from an offset.
    slack = before.std() * (0.5 if fault == "offset" else 0.1)
    assert impact["prediction_shift"] == pytest.approx((after - before).mean(), rel=0.15, abs=slack)
    assert impact["segment"] is None
    if fault in ("gap", "default", "usual default", "outliers"):
        assert impact["rows"] == pytest.approx((after != before).mean(), abs=0.04)


@pytest.mark.parametrize(("column", "values"), [("store", ["east"]), ("till", [2, 5]), ("plan", ["plus"])])
@pytest.mark.parametrize("value", [np.nan, 0, "x 100"])
def test_a_fault_in_some_segments_names_them(shop, column, values, value):
    clean = orders(CALM_DAYS)
    inside = clean[column].isin(values)
    broken = clean.assign(
        income=clean["income"].mask(inside, clean["income"] * 100 if value == "x 100" else value)
    )
    done = shop.audit(CALM_DAYS, broken)
    impact, segment = done.drift.impact.loc["income"], f"{column} = {', '.join(map(str, values))}"
    assert impact["segment"] == segment and segment in done.alerts[0].title
    assert impact["rows"] == pytest.approx(inside.mean(), abs=0.01)
    true = (Spend().predict(broken) - Spend().predict(clean)).mean()
    assert impact["prediction_shift"] == pytest.approx(true, rel=0.1)


def test_a_dropped_column_is_never_named_or_stored(shop):
    X = orders(CALM_DAYS).rename(columns={"store": "diagnosis"})
    shop.options = {"drop": ["diagnosis"]}
    done = shop.audit(CALM_DAYS, X.assign(income=X["income"].mask(X["diagnosis"] == "east")))
    assert done.drift.impact["segment"].tolist() == [None]
    assert "diagnosis" not in repr(History(shop.db).load(done.run_id).profile)


def test_swapped_columns_are_both_named_with_what_swapping_them_back_does(shop):
    X = orders(CALM_DAYS)
    swapped = X.assign(income=X["heat"], heat=X["income"])
    drift = shop.audit(CALM_DAYS, swapped).drift
    assert set(drift.features) == {"income", "heat"}
    assert all("swapped" in reason for reason in drift.reasons)
    true = (Spend().predict(swapped) - Spend().predict(X)).mean()
    assert drift.impact["prediction_shift"].tolist() == pytest.approx([true, true])


@pytest.mark.parametrize(
    "change",
    [
        spoil("member", lambda X, v: v.astype(int)),
        spoil("hour", lambda X, v: v.astype(float)),
        spoil("plan", lambda X, v: v.astype("category")),
        spoil("basket", lambda X, v: v.astype(np.float32)),
        spoil("hour", lambda X, v: v + np.random.default_rng(0).normal(0, 1e-6, len(v))),
        spoil("income", lambda X, v: v.round()),
        spoil("heat", lambda X, v: v.round()),
        spoil("heat", lambda X, v: (v * 4).round() / 4),
        lambda X: X.sort_values("income")[X.columns[::-1]],
    ],
)
def test_a_change_of_form_is_no_drift(shop, change):
    assert not any(shop.audit(day, change(orders(day))).drift.drifted for day in (CALM_DAYS, CALM_DAYS + 1))


@pytest.mark.parametrize("fault", ["gap", "default", "pounds", "join"])
def test_a_lasting_fault_alerts_at_its_start_and_its_end_and_is_caught_again(shop, fault):
    broken = spoil(*FAULTS[fault][:2])
    runs = [shop.audit(day, broken(orders(day))) for day in range(CALM_DAYS, CALM_DAYS + 12)]
    assert all(FAULTS[fault][0] in done.drift.features for done in runs)
    assert (told(runs[0]), told(*runs[1:])) == (["drift.started"], [])
    assert told(shop.audit(CALM_DAYS + 12), shop.audit(CALM_DAYS + 13)) == ["drift.ended"]
    assert told(shop.audit(CALM_DAYS + 40, broken(orders(CALM_DAYS + 40)))) == ["drift.started"]


@pytest.mark.parametrize(
    ("first", "then", "words"),
    [
        ("gap", lambda X, v: 45.0, "now holds one value"),
        ("gap", lambda X, v: v.mask(some(X, 0.7)), "is missing in"),
        ("gap", lambda X, v: v.mask(some(X, 0.2)) * 100, "another unit"),
        ("default", lambda X, v: v.mask(some(X, 0.2), 0) * 100, "another unit|as wide|far above"),
        ("sign", lambda X, v: v * 100, "another unit"),
    ],
)
def test_an_open_episode_hides_no_new_or_worse_symptom(shop, first, then, words):
    changes = [FAULTS[first][1]] * 2 + [then] * 2
    runs = [
        shop.audit(day, spoil("income", each)(orders(day))) for day, each in enumerate(changes, CALM_DAYS)
    ]
    assert [told(done) for done in runs] == [["drift.started"], [], ["drift.worsened"], []]
    assert any(each in runs[2].alerts[0].title for each in words.split("|"))


def test_a_change_that_is_accepted_is_the_new_normal_and_its_undoing_a_fault(shop):
    cents = spoil(*FAULTS["cents"][:2])
    Monitor(History(shop.db), "shop").set_baseline(shop.audit(10, cents(orders(10))).run_id)
    assert [shop.audit(day, cents(orders(day))).run.verdict for day in (11, 12)] == ["ok", "ok"]
    assert shop.audit(13).drift.features == ("income",)


def test_a_sudden_fall_in_the_rows_alerts_until_they_are_back(shop):
    runs = [shop.audit(day, orders(day, rows)) for day, rows in enumerate([550, 150, 140, 600], 11)]
    assert [told(done) for done in runs] == [[], ["drift.started"], [], ["drift.ended"]]
    assert runs[1].alerts[0].title.startswith("shop: Only 150 rows came")
    assert runs[1].drift.impact.empty


def test_a_fault_in_very_few_rows_is_noted_and_pages_nobody(tmp_path):
    def fleet(day):
        return orders(day, 2000).assign(store=np.arange(2000) % 50)

    shop = Shop(tmp_path / "shop.db")
    shop.audit(4, fleet(4)), shop.audit(5, fleet(5))
    X = fleet(6)
    done = shop.audit(6, X.assign(income=X["income"].mask(X["store"] == 17)))
    assert not done.alerts and "store = 17" in done.drift.notes[0]


def test_weekends_are_learned_from_the_first_and_hide_no_fault(tmp_path):
    def week(day):
        X = orders(day)
        if (day + 3) % 7 < 5:  # The first day is a Thursday.
            return X
        return X.head(150).assign(income=X["income"] * 1.6, member=some(X.head(150), 0.8))

    shop = Shop(tmp_path / "shop.db")
    assert told(*(shop.audit(day, week(day)) for day in range(19))) == []
    assert shop.audit(19, week(19).head(30)).drift.faults[0].kind == "rows"


def test_a_stub_of_a_first_window_spoils_nothing(tmp_path):
    def week(number, days=range(7)):
        return pd.concat([orders(7 * number + day, 100).assign(hour=3 * day) for day in days])

    shop = Shop(tmp_path / "shop.db")
    runs = [
        shop.audit(0, week(0, [6]), days=7),
        *(shop.audit(7 * at, week(at), days=7) for at in range(1, 6)),
    ]
    assert told(*runs) == []
    assert shop.audit(42, week(6).assign(hour=18), days=7).drift.features == ("hour",)


class Heating(Spend):
    def predict(self, X):
        return super().predict(X) + 10 * np.maximum(12 - X["heat"].to_numpy(), 0)


@pytest.mark.parametrize("asked", [False, True])
def test_a_season_is_a_shift_that_alerts_only_if_asked_and_is_set_beside_last_years(tmp_path, asked):
    shop = Shop(tmp_path / "shop.db", Heating(), alert_on_shift=asked, dashboard="https://example.com/")
    runs = [shop.audit(day, days=30) for day in (round(90 + month * 365.25 / 12) for month in range(19))]
    summer, winter = runs[12].drift, runs[18].drift
    assert not any(done.drift.drifted for done in runs)
    assert (summer.verdict, winter.verdict, winter.shifted) == ("ok", "shifted", ("heat",))
    assert winter.season_run_id == runs[6].run_id and "A year ago it was" in winter.reasons[0]
    heat = winter.table.loc["heat"]
    assert heat["same_season"] == runs[6].result.table.at["heat", "share"]
    assert abs(heat["season_change"]) < heat["change"] / 3
    assert told(*runs) == ["shift.started", "shift.ended", "shift.started"] * asked
    for done in runs:
        assert all(each.body.endswith(f"\nhttps://example.com/run?id={done.run_id}") for each in done.alerts)
