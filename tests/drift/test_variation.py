"""A monitor's runs in order: how far their shares may move before that is a shift."""

import numpy as np
import pytest
from made_results import USUAL, made

from sensiflow import compare


def series(weights, retrained=False):
    return [
        made(USUAL | {"tenure": weight}, data=f"data-{at}", model=f"model-{at * retrained}")
        for at, weight in enumerate(weights)
    ]


def replay(runs, rolling=0, dated=True):
    ordinary, drifts = [runs[0]], []
    for run in runs[1:]:
        recent = ordinary[-rolling:] if rolling else ()
        drifts.append(compare(runs[0], run, ordinary=ordinary[-60:], recent=recent, dated=dated))
        ordinary += [run] * (not drifts[-1].drifted)
    return drifts


def shifts(runs, **options):
    return "".join("." if drift.verdict == "ok" else "X" for drift in replay(runs, **options))


def test_a_season_is_a_shift_at_its_height_and_never_drift():
    drifts = replay(series(20 * np.exp(1.2 * np.sin(np.arange(25) * np.pi / 12) ** 2)))
    assert [drifts[at - 1].verdict for at in (6, 12, 18, 24)] == ["shifted", "ok"] * 2
    assert not any(drift.drifted for drift in drifts)


def test_a_monitor_learns_how_much_its_retrains_vary():
    assert "X" not in shifts(series([20, 35, 12, 35, 12, 55], retrained=True), dated=False)
    assert shifts(series([20, 20, 20, 20, 20, 55], retrained=True), dated=False) == "....X"


def test_what_retrains_vary_does_not_excuse_the_same_model():
    runs = series([20, 35, 12, 35, 12, 20], retrained=True)
    same_model = made(USUAL | {"tenure": 40}, data="new", model=runs[-1].model_fingerprint)
    assert compare(runs[-1], same_model, ordinary=runs).shifted == ("tenure",)


@pytest.mark.parametrize("rolling", [0, 5])
@pytest.mark.parametrize("retrained", [False, True])
def test_a_slow_steady_slide_is_a_shift_and_stays_one(rolling, retrained):
    jitter = np.random.default_rng(0).normal(0, 0.02, 45)
    drifts = replay(series(20 * np.exp(0.06 * np.arange(45) + jitter), retrained), rolling)
    assert drifts[3].verdict == "ok"
    assert [drift.shifted for drift in drifts[-5:]] == [("tenure",)] * 5


def test_a_rolling_baseline_follows_a_moderate_trend_and_says_when_it_has_gone_far():
    runs = series(20 * np.exp(0.06 * np.arange(14)))
    assert "X" in shifts(runs)
    assert "X" not in shifts(runs, rolling=5)
    first = next(drift for drift in replay(series(20 * np.exp(0.06 * np.arange(40))), 5) if drift.shifted)
    assert first.reasons[0].startswith("Little by little, 'tenure' rose from a share of 20 to")


def test_a_rolling_baseline_is_the_mean_of_its_runs():
    first, *recent, after = series([20, 20, 80, 20])
    assert compare(first, after, recent=recent).table.at["tenure", "before"] == pytest.approx(35)


def test_a_new_model_that_leans_as_none_before_drifts_each_time():
    drifts = replay(series([20, 20, 1, 1, 20, 20, 1], retrained=True), dated=False)
    assert [drift.features for drift in drifts] == [(), ("tenure",), ("tenure",), (), (), ("tenure",)]


def test_a_new_level_that_someone_accepted_does_not_blind_the_monitor():
    *ordinary, after = series([200, 200, 200, 20, 20, 20, 45])
    assert compare(ordinary[3], after, ordinary=ordinary).shifted == ("tenure",)
