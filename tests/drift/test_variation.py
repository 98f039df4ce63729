"""A monitor's runs in order: each is judged, and joins the ordinary ones unless it drifted."""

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


def alarms(runs, **options):
    return "".join("X" if drift.drifted else "." for drift in replay(runs, **options))


def test_a_season_that_would_alarm_a_calm_monitor_is_learned():
    season = 20 * np.exp(0.38 * (1 - np.cos(np.arange(25) * np.pi / 6)))
    assert "X" not in alarms(series(season))
    assert alarms(series([20] * 24 + [season.max()])).endswith(".X")


def test_a_slow_season_is_learned_once_it_has_come_back():
    def year(height):
        return list(20 * np.exp(height * np.sin(np.arange(20) * np.pi / 20)))

    assert "X" not in alarms(series(year(0.65) + year(0.85)))
    assert "X" in alarms(series(year(0) + year(0.85)))


def test_a_monitor_learns_how_much_its_retrains_vary():
    assert "X" not in alarms(series([20, 35, 12, 35, 12, 55], retrained=True), dated=False)
    assert alarms(series([20, 20, 20, 20, 20, 55], retrained=True), dated=False) == "....X"


def test_what_retrains_vary_does_not_excuse_the_same_model():
    runs = series([20, 35, 12, 35, 12, 20], retrained=True)
    same_model = made(USUAL | {"tenure": 40}, data="new", model=runs[-1].model_fingerprint)
    assert compare(runs[-1], same_model, ordinary=runs).features == ("tenure",)


@pytest.mark.parametrize("rolling", [0, 5])
@pytest.mark.parametrize("retrained", [False, True])
def test_a_slow_steady_slide_alarms_and_stays(rolling, retrained):
    jitter = np.random.default_rng(0).normal(0, 0.02, 45)
    drifts = replay(series(20 * np.exp(0.06 * np.arange(45) + jitter), retrained), rolling)
    assert not drifts[3].drifted
    assert [drift.features for drift in drifts[-5:]] == [("tenure",)] * 5


def test_a_rolling_baseline_follows_a_moderate_trend_and_says_when_it_has_gone_far():
    runs = series(20 * np.exp(0.06 * np.arange(20)))
    assert "X" in alarms(runs)
    assert "X" not in alarms(runs, rolling=5)
    first = next(drift for drift in replay(series(20 * np.exp(0.06 * np.arange(40))), 5) if drift.drifted)
    assert first.reasons[0].startswith("Little by little, 'tenure' rose from 20 to")


def test_a_rolling_baseline_is_the_mean_of_its_runs():
    first, *recent, after = series([20, 20, 80, 20])
    assert compare(first, after, recent=recent).table.at["tenure", "before"] == pytest.approx(35)


def test_the_same_fault_is_caught_again():
    assert alarms(series([20, 20, 2, 2, 2, 20, 20, 2, 20])) == ".XXX..X."


def test_a_new_level_that_someone_accepted_does_not_blind_the_monitor():
    *ordinary, after = series([200, 200, 200, 20, 20, 20, 45])
    assert compare(ordinary[3], after, ordinary=ordinary).features == ("tenure",)
