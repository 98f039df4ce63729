import numpy as np
import pandas as pd
import pytest
from monitoring.lenders import TRUE, Lender, Scorecard, loans
from monitoring.shop import told
from sqlalchemy import text

from sensiflow import History
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.status import status


@pytest.fixture
def lender(tmp_path):
    lender = Lender(tmp_path / "history.db")
    assert not told(*(lender.audit(day) for day in range(3)))
    return lender


def misjoined(day, *regions):
    table = loans(day)
    rows = table.index[table["region"].isin(regions)] if regions else table.index
    table.loc[rows, "defaulted"] = np.roll(table.loc[rows, "defaulted"], 1)
    return table


def state(lender):
    return status(History(lender.db), "loans").state


def test_a_collapse_opens_one_episode_that_lasts_until_labels_show_its_end(lender):
    first, second = (lender.audit(day, table=misjoined(day)) for day in (3, 4))
    assert [done.run.verdict for done in (first, second)] == ["degraded"] * 2 and not first.drift.drifted
    assert first.drift.features == ("debt", "income", "age") == tuple(first.alerts[0].features)
    assert "'debt' from" in first.alerts[0].body and "No segment stands out" in first.alerts[0].body
    unlabelled = lender.audit(5, labels=False)
    assert (unlabelled.run.verdict, state(lender)) == ("ok", "degraded")
    mended = lender.audit(6)
    assert told(first, second, unlabelled, mended) == ["performance.degraded", "performance.ended"]
    history = History(lender.db)
    assert history.episodes("loans")[["kind", "runs"]].to_numpy().tolist() == [["degradation", 2]]
    with history.database.reading() as connection:
        assert connection.execute(text("SELECT runs, ended IS NULL FROM sensiflow_episodes")).all() == [
            (2, 0)
        ]
    assert state(lender) == "ok"
    assert told(lender.audit(7, table=misjoined(7))) == ["performance.degraded"]


def test_the_alert_names_the_feature_that_lost_its_importance(lender):
    done = lender.audit(3, table=loans(3, truth=TRUE | {"debt": -0.5}))
    assert (done.run.verdict, done.drift.features) == ("degraded", ("debt",))


def test_the_alert_names_the_segment_and_comes_again_when_it_gets_much_worse(lender):
    table = loans(3)
    table.loc[table["region"] == "east", "defaulted"] ^= 1
    done = lender.audit(3, table=table)
    assert [str(each.segment) for each in done.drift.degradation.segments] == ["region = east"]
    assert "where region = east" in done.alerts[0].body
    everywhere = loans(4).assign(defaulted=1 - loans(4)["defaulted"])
    assert told(lender.audit(4, table=everywhere)) == ["performance.worsened"]


def test_late_labels_alert_for_an_old_window_and_repeat_no_drift(lender):
    tables = {3: loans(3), 4: misjoined(4).assign(age=0.0), 5: loans(5), 6: loans(6)}
    early = [lender.audit(day, table=table, labels=False) for day, table in tables.items()]
    late = [lender.audit(day, table=tables[day]) for day in (3, 4, 4, 5)]
    assert told(*early) == ["drift.started", "drift.ended"]
    assert [told(done) for done in late] == [[], ["performance.degraded"], [], ["performance.ended"]]


def test_a_broken_feature_that_raises_the_loss_pages_once(lender):
    runs = [lender.audit(day, table=loans(day).assign(debt=loans(day)["debt"] * -100)) for day in (3, 4)]
    assert told(*runs, lender.audit(5)) == ["drift.started", "drift.ended"]
    assert runs[0].drift.degraded and "The loss is" in runs[0].alerts[0].body
    assert History(lender.db).episodes("loans")["kind"].tolist() == ["drift"]


def test_a_loss_that_was_accepted_stays_normal_for_windows_whose_labels_come_later(lender):
    for day in (3, 4, 5):
        lender.audit(day, table=misjoined(day), labels=False)
    monitor = Monitor(History(lender.db), "loans")
    monitor.set_baseline(lender.audit(3, table=misjoined(3)).run_id)
    assert (monitor.alerts()[-1].event, state(lender)) == ("sensiflow.performance.ended", "ok")
    later = [lender.audit(day, table=misjoined(day)) for day in (4, 5, 6)]
    assert not any(done.drift.degraded for done in later)


def test_a_season_in_which_every_guess_is_worse_is_no_degradation(tmp_path):
    lender = Lender(tmp_path / "h.db")
    pool = pd.concat([loans(seed, 6000) for seed in range(4)], ignore_index=True)
    risk = Scorecard().predict_proba(pool)[:, 1]
    quiet = [lender.audit(day, table=pool[risk < 0.15][day::3]) for day in range(3)]
    busy = lender.audit(3, table=pool[risk < 0.6][::6])
    assert busy.result.scores.loss > 2 * quiet[-1].result.scores.loss and not busy.drift.degraded


def test_a_slow_decay_shows_in_the_history_and_pages_nobody(lender):
    runs = [
        lender.audit(day, table=loans(day, truth=TRUE | {"debt": 1.5 - 0.1 * (day - 2)}))
        for day in range(3, 14)
    ]
    assert not told(*runs) and runs[0].drift.decay is None
    assert runs[-1].drift.decay.recent_loss > 1.2 * runs[-1].drift.decay.first_loss
    assert "Little by little, the loss has risen" in History(lender.db).runs("loans")["message"].iloc[-1]


def test_a_worse_model_that_ships_unjudged_degrades_and_one_that_was_accepted_does_not(lender):
    worse = Scorecard(offset=2.5)
    assert lender.audit(3, worse).drift.degradation.worse == "scale"
    lender.gate(worse, accept=True)
    assert told(lender.audit(4, worse)) == ["performance.ended"]


def test_the_worst_of_many_small_segments_are_not_blamed_for_a_fault_in_another_column(tmp_path):
    lender = Lender(tmp_path / "h.db")

    def with_branches(table):
        return table.assign(branch=np.random.default_rng(len(table)).integers(0, 70, len(table)).astype(str))

    for day in range(4):
        lender.audit(day, table=with_branches(loans(day)))
    partly, wholly = (with_branches(each) for each in (misjoined(4, "east", "north"), misjoined(5)))
    [found] = lender.audit(4, table=partly).drift.degradation.segments
    assert (found.segment.column, set(found.segment.values)) == ("region", {"east", "north"})
    assert lender.audit(5, table=wholly).drift.degradation.segments == ()
