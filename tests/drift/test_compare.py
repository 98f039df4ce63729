from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from drift.customers import customers, labelled, run, spend, trained
from hypothesis import given
from hypothesis import strategies as st
from made_results import USUAL, made

from sensiflow import compare, measure

pytestmark = pytest.mark.quick

weights = st.fixed_dictionaries({name: st.floats(0.01, 100) for name in USUAL})


def later(changed=(), **options):
    return made(USUAL | dict(changed), **{"data": "data-2"} | options)


@pytest.mark.parametrize("rows", [30, 100, 1000])
def test_fresh_rows_of_any_number_do_not_drift(rows):
    baseline = run(customers(0))
    assert not [seed for seed in range(1, 13) if compare(baseline, run(customers(seed, rows))).drifted]


def test_a_window_that_lacks_a_rare_feature_by_chance_does_not_drift():
    small = customers(1, 30).assign(bonus=0.0)
    assert not compare(run(customers(0)), run(small)).drifted


def test_the_stuck_feature_is_named_alone_though_it_pushes_the_others():
    drift = compare(made(), later(stuck=["income"]))
    assert drift.features == drift.fell_to_zero == ("income",)
    assert drift.reasons[0] == "'income' now holds one value. Its share fell from 40 to 0."
    assert drift.table.index[0] == "income"
    assert drift.table.loc["age", ["drifted", "cause"]].tolist() == [True, False]
    assert drift.table.loc["income", ["before", "after", "change"]].tolist() == pytest.approx([40, 0, -40])


@pytest.mark.parametrize("weight", [1, 400])
@pytest.mark.parametrize("name", ["income", "age", "tenure"])
def test_shares_that_move_under_sound_columns_are_a_shift_and_name_its_cause(name, weight):
    drift = compare(made(), later({name: weight}))
    assert (drift.verdict, drift.shifted, drift.features) == ("shifted", (name,), ())


def test_of_two_features_that_trade_shares_the_one_whose_sensitivity_moved_is_named():
    assert compare(made({"a": 20, "b": 80}), made({"a": 20, "b": 10}, data="2")).shifted == ("b",)
    assert compare(made({"a": 20, "b": 80}), made({"a": 160, "b": 80}, data="2")).shifted == ("a",)


def test_two_faults_are_both_named():
    assert set(compare(made(), later(stuck=["income", "tenure"])).features) == {"income", "tenure"}


def test_a_sure_but_small_change_does_not_matter():
    before, after = (
        replace(each, table=each.table.assign(share_se=0.0)) for each in (made(), later({"age": 27}))
    )
    assert compare(before, after).verdict == "ok"


def test_a_change_within_the_noise_does_not_count():
    moved = later({"region": 22})
    assert compare(made(), moved).shifted
    assert not compare(made(), replace(moved, table=moved.table.assign(share_se=4.0))).shifted


def test_more_features_raise_the_bar():
    idle = dict.fromkeys(map(str, range(3000)), 0.0)
    shifted = [
        [bool(compare(made(USUAL | more), later({"region": weight} | more)).shifted) for weight in (14, 30)]
        for more in ({}, idle)
    ]
    assert shifted == [[True, True], [False, True]]


@pytest.mark.parametrize("model", ["model-2", None])
def test_a_model_that_may_have_changed_is_allowed_more(model):
    drift = compare(made(model=model and "model-1"), later({"region": 20}, model=model))
    assert drift.model_changed and drift.verdict == "ok"
    assert compare(made(), later({"region": 20})).shifted
    assert compare(made(), later({"income": 1}, model=model)).features == ("income",)


def test_features_that_appear_or_vanish_are_named():
    after = made(
        {name: weight for name, weight in USUAL.items() if name != "plan"} | {"new": 5, "tiny": 0.01}
    )
    drift = compare(made(), after)
    assert (drift.appeared, drift.vanished) == (("new", "tiny"), ("plan",))
    assert set(drift.reasons) == {"'plan' is gone; its share was 5.", "'new' is new, with a share of 5."}
    assert "New: 'tiny'." in drift.notes


@pytest.mark.parametrize(("factor", "word"), [(0.3, "fell"), (3, "rose")])
def test_the_total_sensitivity_shifts_while_every_share_stays(factor, word):
    drift = compare(made(), later({name: factor * weight for name, weight in USUAL.items()}))
    assert drift.verdict == "shifted" and not drift.shifted
    assert drift.reasons[0].startswith(f"The total sensitivity {word}")
    assert drift.total_after == pytest.approx(factor * drift.total_before)


def test_a_model_that_stops_responding_drifts():
    flat = run(customers(1), model=lambda X: 0 * spend(X), metric="neg_mean_squared_error")
    drift = compare(run(customers(0), metric="neg_mean_squared_error"), flat)
    assert drift.drifted and drift.total_after == 0


def test_importance_shows_a_feature_that_no_longer_predicts_the_label():
    model, (X, y) = trained(*labelled(0)), labelled(2)
    before = run(*labelled(1), model)
    drift = compare(before, run(X, y - 0.8 * (X["age"] - 40), model))
    assert (drift.verdict, drift.features) == ("degraded", ("age",))
    assert drift.reasons[1].startswith("Importance fell: 'age' from")
    assert drift.table.at["age", "importance_change"] < 0
    assert compare(before, run(X, y, model)).verdict == "ok"
    assert "importance_change" not in compare(before, run(X, None, model)).table


def test_a_missing_figure_raises_nothing():
    after = later(labels=True)
    after.table.loc["age", ["importance", "importance_se", "share_se"]] = np.nan
    assert not compare(made(labels=True), after).drifted


def test_ndcg_of_a_reversed_order():
    drift = compare(made({"a": 0.7, "b": 0.5, "c": 0.05}), made({"a": 0.05, "b": 0.5, "c": 0.7}))
    assert drift.ndcg == pytest.approx(0.69, abs=0.005)


@given(weights)
def test_a_run_never_drifts_from_itself(some):
    drift = compare(made(some), made(some))
    assert not drift.drifted and drift.ndcg == pytest.approx(1)


@given(weights, weights, st.sampled_from(["model-1", "model-2"]))
def test_the_parts_of_a_verdict_agree(one, other, model):
    drift = compare(made(one), made(other, data="data-2", model=model))
    named = drift.features or drift.shifted
    assert (drift.verdict != "ok") == bool(drift.reasons)
    assert drift.drifted == bool(drift.faults) and list(drift.impact.index) == list(drift.features)
    assert tuple(drift.table.index[: len(named)]) == named
    assert drift.table["cause"].sum() == len(named)
    assert all(f"'{name}'" in reason for name, reason in zip(named, drift.reasons, strict=False))
    assert drift.table["change"].sum() == pytest.approx(0, abs=1e-9)
    assert 0 < drift.ndcg <= 1 + 1e-9


def test_a_fault_that_saturates_the_model_blames_no_bystander():
    def model(X):
        return np.where(X["distance"] > 50, 0.02 * X["hub"], X["distance"] + X["parcels"] + 0.02 * X["hub"])

    X = pd.DataFrame(
        np.random.default_rng(0).uniform(1, 5, (2000, 3)), columns=["distance", "parcels", "hub"]
    )
    before, after = (measure(model, each, metric="neg_mean_squared_error") for each in (X, X * [1000, 1, 1]))
    assert compare(before, after).features == ("distance",)  # the hub now has all the share
