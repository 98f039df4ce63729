from dataclasses import replace

import joblib
import numpy as np
import pytest
from monitoring.lenders import TRUE, Lender, Scorecard, loans
from monitoring.shop import told
from scipy import stats
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

import sensiflow
from sensiflow import History, InputError
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.status import status

V1, HOLDOUT = Scorecard(), loans(1000, 4000)
HARMLESS = Scorecard({"age": 0.62})


@pytest.fixture
def lender(tmp_path):
    lender = Lender(tmp_path / "history.db")
    lender.audit(0, version="1")
    return lender


def errors(model, table=HOLDOUT):
    return 2 * (model.predict_proba(table)[:, 1] - table["defaulted"].to_numpy()) ** 2


def test_both_models_figures_are_those_of_a_plain_calculation(lender):
    worse = Scorecard({"income": -0.4}, threshold=0.4)
    done = lender.gate(worse, V1, version="2")
    found, (old, new) = done.drift.comparison, (errors(V1), errors(worse))
    before, after = (model.predict_proba(HOLDOUT)[:, 1] for model in (V1, worse))

    assert not done.accepted and told(done) == ["gate.stopped"]
    assert (found.in_service.version, found.in_service.run_id, found.candidate.version) == ("1", 1, "2")
    assert found.loss_change.value == pytest.approx(new.mean() / old.mean() - 1)
    assert found.loss_change.error == pytest.approx(stats.sem(new - old) / old.mean(), rel=0.25)
    assert found.flipped == pytest.approx(np.mean(V1.predict(HOLDOUT) != worse.predict(HOLDOUT)))
    assert found.mean_shift.value == pytest.approx((after - before).mean() / before.std())
    assert found.distance == pytest.approx(np.sqrt(np.mean((after - before) ** 2)) / before.std())
    assert found.candidate.performance.ranking == pytest.approx(roc_auc_score(HOLDOUT["defaulted"], after))
    assert Monitor(History(lender.db), "loans").check(done.run_id).comparison == found


@pytest.mark.parametrize(
    ("model", "worse", "words"),
    [
        (Scorecard(offset=1), "scale", "Only the scale got worse: the mean probability of '1' is"),
        (Scorecard({"income": 0}), "ranking", "The ranking of the rows got worse (AUC"),
        (Scorecard({"income": 0}, offset=1.5), "both", "Both the ranking"),
    ],
)
def test_it_says_whether_the_ranking_or_only_the_scale_got_worse(lender, model, worse, words):
    check = lender.gate(model, V1).drift
    assert check.comparison.worse == worse
    assert check.reasons[0].startswith("The loss is") and check.reasons[1].startswith(words)


def test_the_segment_in_which_the_candidate_is_worse_is_named_alone(lender):
    check = lender.gate(Scorecard(blind_in="east"), V1).drift
    [found], east = check.comparison.segments, HOLDOUT[HOLDOUT["region"] == "east"]
    assert (str(found.segment), found.rows) == ("region = east", pytest.approx(len(east) / len(HOLDOUT)))
    assert found.change == pytest.approx(
        errors(Scorecard(blind_in="east"), east).sum() / errors(V1, east).sum() - 1
    )
    assert "where region = east" in check.reasons[2]


def test_the_limit_can_be_moved(lender):
    worse = Scorecard(offset=0.7)
    assert not lender.gate(worse, V1, key="job").accepted
    assert lender.gate(worse, V1, key="job", max_loss_increase=0.2).accepted
    with pytest.raises(InputError, match=r"such as 0.05 for 5%"):
        lender.gate(worse, V1, max_loss_increase=5)


def test_rows_of_one_unit_count_once_and_rows_without_weight_not_at_all(lender):
    worse, few = Scorecard(offset=0.4), loans(5, 200)
    copies = few.loc[few.index.repeat(20)].reset_index()

    def change(table, **options):
        return lender.gate(worse, V1, table, promote=False, **options).drift.comparison.loss_change

    alone, by_unit = change(few), change(copies[few.columns], unit=copies["index"])
    assert (by_unit.value, by_unit.error) == pytest.approx((alone.value, alone.error), rel=0.02)
    assert change(copies[few.columns]).error < alone.error / 3
    weight = np.where(few["debt"] > 0, 3.0, 1.0)
    weighted = weight @ errors(worse, few) / (weight @ errors(V1, few)) - 1
    assert change(few, sample_weight=weight).value == pytest.approx(weighted)


def test_a_rise_within_noise_stops_a_model_only_if_its_predictions_moved_too(lender):
    few = loans(1, 200)
    raised, noisier = (
        lender.gate(model, V1, few, promote=False)
        for model in (Scorecard(offset=0.45), Scorecard({"noise": 0.3}))
    )
    for done in (raised, noisier):
        change = done.drift.comparison.loss_change
        assert change.value > 0.04 and change.low < 0.01
    assert not raised.accepted and "and the predictions moved" in raised.drift.reasons[0]
    assert noisier.accepted and any("within noise" in note for note in noisier.drift.notes)


def test_a_few_huge_errors_are_not_taken_for_noise(tmp_path):
    X, y = HOLDOUT[["debt", "age"]], HOLDOUT["debt"] + HOLDOUT["noise"]
    old, options = LinearRegression().fit(X, y), Lender(tmp_path / "h.db").options
    sensiflow.audit(old, X, y, **options)

    def wild(X):
        return old.predict(X) + 1000 * (X["age"] == HOLDOUT["age"].max())

    reasons = sensiflow.gate(wild, X, y, baseline_model=old, **options).drift.reasons
    assert reasons[0].startswith("The loss is 240 times higher")


def test_a_clearly_better_model_may_lean_on_other_features(tmp_path):
    lender, lacking = Lender(tmp_path / "h.db"), Scorecard({"income": 0, "age": 0})
    lender.audit(0, lacking)
    done = lender.gate(V1, lacking, promote=False)
    assert done.accepted and any("leans on other things" in note for note in done.drift.notes)
    assert not lender.gate(V1, lacking, labels=False).accepted


def test_a_new_column_does_not_keep_a_model_that_is_gone_from_being_paired(tmp_path):
    options, y = Lender(tmp_path / "h.db").options, HOLDOUT["defaulted"]
    few, more = HOLDOUT[["income", "age"]], HOLDOUT[["debt", "income", "age"]]
    sensiflow.audit(LogisticRegression().fit(few, y), few, y, **options)
    done = sensiflow.gate(LogisticRegression().fit(more, y), more, y, **options)
    assert done.accepted and done.drift.comparison.loss_change.high < -0.1


def test_a_leak_among_several_classes_is_stopped_though_its_score_is_modest(tmp_path):
    random, options = np.random.default_rng(0), Lender(tmp_path / "h.db").options
    X = HOLDOUT[["debt", "income", "age"]]
    y = np.digitize(X["debt"] + X["income"] + random.normal(0, 2.5, len(X)), [-2, 0, 2])
    leaky = X.assign(leak=y + random.normal(0, 0.55, len(X)))
    old, new = (LogisticRegression().fit(rows, y) for rows in (X, leaky))
    sensiflow.audit(old, X, y, **options)
    done = sensiflow.gate(new, leaky, y, baseline_model=old, **options)
    assert done.result.scores.loss > 0.4 * done.result.scores.constant_loss
    assert (done.accepted, done.drift.features) == (False, ("leak",))


def test_a_better_model_that_lost_a_feature_is_stopped(tmp_path):
    lender, biased = Lender(tmp_path / "h.db"), Scorecard(offset=1.2)
    lender.audit(0, biased)
    check = lender.gate(Scorecard({"age": 0}), biased).drift
    assert check.comparison.loss_change.high < 0
    assert (check.verdict, check.features) == ("stopped", ("age",))


def test_a_minor_feature_may_go_if_the_loss_does_not_rise(tmp_path):
    lender, old = Lender(tmp_path / "h.db"), Scorecard({"debt": 1.7, "age": 0.35}, offset=0.5)
    table = loans(1000, 20_000, TRUE | {"age": 0.35})
    lender.audit(0, old, table)
    better, alike = (
        lender.gate(model, old, table, promote=False).drift
        for model in (Scorecard({"age": 0}), Scorecard({"debt": 1.7, "age": 0}, offset=0.5))
    )
    assert better.verdict == "accepted" and (alike.verdict, alike.features) == ("stopped", ("age",))


def test_without_labels_the_move_of_the_predictions_decides(lender):
    stopped = lender.gate(Scorecard(offset=0.5), V1, labels=False).drift
    assert stopped.reasons[0].startswith("The mean probability of '1' went from 0.4")
    passed = lender.gate(HARMLESS, V1, labels=False).drift
    assert passed.passed and any(note.startswith("There were no labels") for note in passed.notes)


def test_a_model_that_was_overwritten_is_paired_by_its_stored_run_on_the_same_rows(lender, tmp_path):
    path, worse = tmp_path / "model.joblib", Scorecard(offset=0.7)
    joblib.dump(HARMLESS, path)
    assert lender.gate(path, V1).accepted
    lender.audit(1, path)
    at_hand = lender.gate(worse).drift.comparison.loss_change
    joblib.dump(worse, path)
    check = lender.gate(path).drift
    assert not check.passed and "overwritten" in check.notes[0]
    assert check.comparison.loss_change.value == pytest.approx(at_hand.value)
    assert check.comparison.loss_change.error == pytest.approx(at_hand.error, rel=0.3)


def test_with_only_other_rows_stored_the_loss_is_held_to_the_history(lender):
    assert lender.gate(Scorecard(offset=2.5)).drift.reasons[0].startswith("The loss is")
    assert lender.gate(HARMLESS).accepted


def test_a_model_worse_than_a_guess_is_stopped_with_nothing_to_pair_it_with(tmp_path):
    lender = Lender(tmp_path / "h.db")
    lender.audit(0, labels=False)
    backwards = Scorecard({name: -weight for name, weight in TRUE.items()}, offset=1)
    assert lender.gate(backwards).drift.reasons[0].startswith("It does worse than a constant guess")


def test_an_accepted_model_that_never_shipped_changes_nothing(tmp_path):
    v2, v3 = Scorecard({"debt": 0, "noise": 2}, offset=1), Scorecard({"age": 0.3}, offset=0.5)
    joblib.dump(V1, path := tmp_path / "v1.joblib")

    def story(name, with_v2):
        lender = Lender(tmp_path / name)
        lender.audit(0, path, top=2), lender.audit(1, path, top=2)
        if with_v2:
            assert lender.gate(v2, accept=True).accepted
        later = [lender.audit(2, path, top=2), lender.audit(3, path, loans(3).assign(age=0.0), top=2)]
        later += [lender.gate(v3), lender.gate(HARMLESS)]
        return [
            (
                done.run.verdict,
                done.drift.baseline_run_id,
                done.drift.reasons,
                done.drift.notes,
                done.result.identity,
            )
            for done in later
        ]

    with_v2 = story("with.db", True)
    assert with_v2 == story("without.db", False)
    assert [each[:2] for each in with_v2] == [("ok", 1), ("drifted", 1), ("stopped", 1), ("accepted", 1)]


def test_each_model_is_held_to_its_own_baseline_when_it_ships_or_comes_back(lender):
    v2, v3 = Scorecard({"debt": 0.2}), Scorecard({"income": 0.0})
    second = lender.gate(v2, V1, accept=True)
    lender.gate(v3, V1, accept=True)
    assert status(History(lender.db), "loans").held_to_run_id == 1
    shipped, back = lender.audit(1, v2), lender.audit(2)
    assert [(done.run.verdict, done.run.baseline_run_id) for done in (shipped, back)] == [
        ("ok", second.run_id),
        ("ok", 1),
    ]


def test_an_accepted_model_in_the_audited_ones_place_has_shipped(tmp_path):
    lender, path = Lender(tmp_path / "h.db"), tmp_path / "model.joblib"
    joblib.dump(V1, path)
    lender.audit(0, path)
    second = lender.gate(HARMLESS)
    joblib.dump(HARMLESS, path)
    check = lender.gate(Scorecard({"age": 0.64})).drift
    assert check.baseline_run_id == second.run_id and check.comparison.flipped is not None


@pytest.mark.parametrize("holdout", ["the same", "new", "without labels"])
def test_small_steps_that_each_pass_are_stopped_once_they_add_up(lender, holdout):
    old, done = V1, None
    for step in range(1, 10):
        new = replace(V1, offset=0.09 * step)
        table = loans(100 + step, 4000) if holdout == "new" else HOLDOUT
        done = lender.gate(new, old, table, labels=holdout != "without labels")
        if not done.accepted:
            break
        lender.audit(step, old := new, labels=False)
    assert done.drift.reasons[0].startswith("Little by little") and step > 2
    assert lender.gate(new, old, table, accept=True).accepted
    lender.audit(step, new, labels=False)
    assert lender.gate(replace(new, offset=new.offset + 0.02), new, table).accepted


def test_a_model_that_is_only_judged_moves_nothing_and_pages_nobody(lender):
    passed = lender.gate(HARMLESS, V1, promote=False)
    stopped = lender.gate(Scorecard(offset=1), V1, promote=False)
    assert (passed.accepted, stopped.accepted, told(passed, stopped)) == (True, False, [])
    assert "baseline stays" in passed.run.message
    assert status(History(lender.db), "loans").baseline_run_id == 1
    with pytest.raises(InputError, match="--no-promote"):
        lender.gate(HARMLESS, V1, promote=False, accept=True)


def test_the_gate_takes_the_baselines_settings_unless_told_otherwise(tmp_path):
    lender = Lender(tmp_path / "h.db")
    asked = {
        "metric": "f1",
        "pos_label": 0,
        "perturbation": "missing",
        "fill": "median",
        "rows": 900,
        "seed": 3,
    }
    first = lender.audit(0, groups={"means": ["debt", "income"]}, **asked)
    done = lender.gate(HARMLESS, V1, promote=False)
    assert done.accepted and done.result.settings == first.result.settings
    assert lender.gate(HARMLESS, V1, promote=False, rows=5000).result.scores.rows == 4000
    assert lender.gate(HARMLESS, V1, perturbation="permute").run.verdict == "incomparable"


def test_an_audit_that_names_no_version_takes_the_one_that_its_model_is_known_by(lender):
    assert lender.gate(HARMLESS, V1, version="2").accepted
    models = [V1, HARMLESS, Scorecard({"age": 0.58})]
    assert [lender.audit(day, model).run.version for day, model in enumerate(models, 1)] == ["1", "2", None]
    assert lender.audit(4, V1, version="1b").run.version == "1b"
