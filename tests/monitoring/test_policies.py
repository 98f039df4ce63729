import pytest
from made_results import day
from monitoring.kept import SHIFTED, Kept, result

from sensiflow import InputError
from sensiflow.drift.unusual import STEP_RUNS
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.replay import replay
from sensiflow.options.policy import Policy, PolicyOptions
from sensiflow.store import episodes
from sensiflow.store.runs import Origin


def test_a_muted_feature_is_measured_and_never_learned_but_alerts_nobody(kept):
    kept.upkeep.set_policy(mute="income")
    run = kept.audit(stuck=["income"], count=STEP_RUNS + 2)
    assert (run.verdict, run.muted_features, kept.news()) == ("ok", ["income"], [])
    assert kept.history.feature("churn", "income")["share"].iloc[-1] == 0
    assert kept.monitor.check(run.run_id).notes[0].startswith("Muted: 'income' now holds one value")
    kept.upkeep.set_policy(unmute="income")
    assert kept.status.message.startswith("At fault and no longer muted")
    kept.upkeep.set_policy(mute="income")
    assert kept.audit(stuck=["income", "age"]).drifted_features == ["age"]
    kept.upkeep.set_policy(unmute="income")
    assert set(kept.audit(stuck=["income", "age"]).drifted_features) == {"age", "income"}
    assert kept.news() == ["drift.started", "drift.spread"]


def test_muting_ends_an_open_episode_at_once_and_does_not_call_it_mended(kept):
    kept.audit(stuck=["income", "age"])
    kept.upkeep.set_policy(mute="income")
    assert (kept.status.state, kept.status.drifted_features) == ("drifted", ("age",))
    assert "income" not in kept.status.message
    kept.upkeep.set_policy(mute="age")
    assert (kept.status.state, kept.status.message) == ("ok", "At fault, but muted: 'age' and 'income'.")
    assert kept.history.episodes("churn")["ended"].notna().tolist() == [True]
    assert kept.monitor.alerts()[-1].title == "churn: the drift in 'age' was muted"
    kept.upkeep.set_policy(unmute="age")
    assert kept.status.drifted_features == ("age",)
    assert kept.news() == ["drift.started", "feature.ended", "drift.ended", "drift.started"]
    kept.audit(stuck=["income"])
    with kept.history.database.reading() as connection:
        found = episodes.read(connection, 1)
    assert [found.of(name)[0].muted for name in ("income", "age")] == [True, False]
    kept.assert_replays_as_it_was()


def test_a_muted_feature_does_not_shift(kept):
    assert kept.audit(SHIFTED).verdict == "shifted"
    kept.upkeep.set_policy(mute="age")
    assert kept.audit(SHIFTED).verdict == "ok"


def test_strictness_moves_the_bar_for_faults_and_for_the_loss(tmp_path):
    def verdicts(strictness):
        kept, found = Kept(tmp_path / f"{strictness}.db"), []
        kept.audit(loss=0.1, count=3)
        kept.upkeep.set_policy(strictness=strictness)
        for options in ({"gaps": {"plan": 0.14}}, {"gaps": {"plan": 0.2}}, {"loss": 0.13}, {"loss": 0.145}):
            run = kept.audit(**options)
            found.append(run.verdict in ("drifted", "degraded"))
            kept.upkeep.withdraw(run.run_id)
        return found

    assert verdicts("strict") == [True, True, True, True]
    assert verdicts("normal") == [False, True, False, True]
    assert verdicts("lenient") == [False, False, False, False]


def test_each_trouble_must_last_its_own_windows_in_a_row(tmp_path):
    kept = Kept(tmp_path / "kept.db", shifts=True)
    kept.audit(loss=0.1, count=3)
    kept.upkeep.set_policy(in_a_row=2)
    days = [
        ({"stuck": ["age"]}, []),
        ({"stuck": ["income"]}, []),
        ({"stuck": ["income", "tenure"]}, ["drift.started"]),
        ({"stuck": ["age"]}, ["drift.ended"]),
        ({"loss": 0.3}, []),
        ({"loss": 0.3}, ["performance.degraded"]),
        ({"loss": 0.1, "weights": SHIFTED}, ["performance.ended"]),
        ({"weights": SHIFTED}, ["shift.started"]),
    ]
    for options, expected in days:
        kept.audit(**options)
        assert kept.news() == expected, options
    assert kept.monitor.alerts()[0].features == ["income"]
    kept.assert_replays_as_it_was()


def test_a_command_outlasts_a_configuration_until_that_changes_its_word(kept):
    def declared(**keys):
        kept.monitor.declare_policy(PolicyOptions(**keys))
        return kept.status.policy

    assert declared(mute=["age"], strictness="strict") == Policy(mute=("age",), strictness="strict")
    kept.upkeep.set_policy(mute="income", unmute="age", in_a_row=3)
    by_hand = Policy(mute=("income",), strictness="strict", in_a_row=3)
    assert declared(mute=["age"], strictness="strict") == by_hand
    assert declared(mute=["age", "plan"], in_a_row=2) == Policy(mute=("income", "plan"), in_a_row=2)
    assert declared() == Policy(mute=("income",))
    who = [each.who == "sensiflow.toml" for each in kept.history.actions("churn")]
    assert who == [True, False, True, True]


def test_a_runs_options_last_and_take_effect_with_that_run(kept):
    def audit(at, **options):
        monitor = Monitor(kept.history, "churn", policy=PolicyOptions(**options))
        return monitor.record(result(stuck=["age"]), Origin(window=day(at))).run.verdict

    assert [audit(3, mute="age"), audit(4)] == ["ok", "ok"]
    kept.upkeep.set_policy(unmute="age")
    assert audit(5, mute="age") == "drifted"


def test_a_misspelt_feature_is_refused_with_the_closest_wherever_it_is_named(kept):
    typo = PolicyOptions(mute="incme")
    for call in (
        lambda: kept.upkeep.set_policy(mute="incme"),
        lambda: kept.upkeep.set_policy(unmute="incme"),
        lambda: kept.upkeep.acknowledge("incme"),
        lambda: kept.monitor.declare_policy(typo),
        lambda: replay(kept.history, "churn", mute="incme"),
        lambda: Monitor(kept.history, "new", policy=typo).record(result()),
    ):
        with pytest.raises(InputError, match=r"no feature 'incme'\. Closest: 'income'"):
            call()
    assert (kept.history.monitors(), kept.history.actions("churn")) == (["churn"], [])


def test_a_configuration_from_before_the_first_run_is_checked_after_it(kept):
    monitor, typo = Monitor(kept.history, "new"), PolicyOptions(mute="incme")
    monitor.declare_policy(typo)
    monitor.record(result())
    with pytest.raises(InputError, match="Closest: 'income'"):
        monitor.declare_policy(typo)


@pytest.mark.parametrize(
    "options", [{"strictness": "strikt"}, {"in_a_row": 0}, {"in_a_row": True}, {"in_a_row": "2"}, {"mute": 3}]
)
def test_a_policy_that_cannot_be_is_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        PolicyOptions(**options)


def test_a_weeks_shifts_come_as_one_digest_and_a_calm_week_sends_none(tmp_path):
    kept = Kept(tmp_path / "kept.db", digest=True)
    kept.audit(count=8)
    kept.audit(SHIFTED, count=2)
    kept.audit(count=4)
    assert kept.news() == []
    kept.audit()
    assert kept.news() == ["digest.weekly"]
    digest = kept.monitor.alerts()[0]
    assert digest.features == ["age"] and "In 2 of them: 'age' rose from a share of 25" in digest.body
    kept.audit(count=8)
    assert kept.news() == []
    kept.assert_replays_as_it_was()


def test_the_end_of_a_drift_does_not_read_as_an_alarm_where_the_shares_have_shifted(kept):
    kept.audit(stuck=["income"])
    run = kept.audit(SHIFTED)
    assert (run.verdict, kept.news()) == ("shifted", ["drift.started", "drift.ended"])
    body = kept.monitor.alerts()[-1].body
    assert body.startswith("No fault is left.") and "'age'" not in body
