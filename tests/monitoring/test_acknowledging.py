from datetime import timedelta

import pytest
from made_results import USUAL

from sensiflow import InputError
from sensiflow.monitoring.status import status
from sensiflow.store import runs
from sensiflow.store.runs import now


def test_an_acknowledgement_holds_until_the_symptom_gets_worse(kept):
    kept.audit(gaps={"income": 0.2})
    kept.upkeep.acknowledge()
    kept.audit(gaps={"income": 0.22})
    assert (kept.status.state, kept.status.is_acknowledged) == ("drifted", True)
    assert str(kept.status.acknowledged[0]).endswith("UTC: As agreed.")
    kept.audit(gaps={"income": 0.22}, stuck=["age"])
    assert [each.feature for each in kept.status.acknowledged] == [
        "income"
    ] and not kept.status.is_acknowledged
    kept.audit(gaps={"income": 0.6})
    assert kept.status.acknowledged == ()
    assert kept.news() == ["drift.started", "drift.spread", "feature.ended", "drift.worsened"]


def test_an_acknowledgement_ends_with_its_episode(kept):
    kept.audit(stuck=["age"])
    kept.upkeep.acknowledge("age")
    kept.audit(), kept.audit(stuck=["age"])
    assert kept.news() == ["drift.started", "drift.ended", "drift.started"] and not kept.status.acknowledged


@pytest.mark.parametrize(
    ("trouble", "topic"), [({"stuck": ["age"]}, "drift"), ({"loss": 0.3}, "performance")]
)
def test_a_trouble_that_outlasts_its_acknowledgement_alerts_once_more(kept, monkeypatch, trouble, topic):
    kept.audit(loss=0.1), kept.audit(**trouble)
    later = now() + timedelta(days=3)
    kept.upkeep.acknowledge(until=later)
    kept.audit(**trouble)
    assert len(kept.news()) == 1 and kept.status.is_acknowledged
    assert not status(kept.history, "churn", at=later).is_acknowledged
    monkeypatch.setattr(runs, "now", lambda: later)
    kept.audit(**trouble, count=2), kept.audit(loss=0.1)
    assert kept.news() == [f"{topic}.reminder", f"{topic}.ended"]
    kept.assert_replays_as_it_was()


def test_what_is_acknowledged_before_its_alert_is_due_raises_none(kept):
    kept.upkeep.set_policy(in_a_row=2)
    kept.audit(stuck=["age"])
    kept.upkeep.acknowledge()
    kept.audit(stuck=["age"], count=2)
    assert kept.news() == []


def test_accepting_one_feature_leaves_the_others_and_the_baseline_alone(kept):
    both = {"gaps": {"income": 0.2}, "stuck": ["age"]}
    kept.audit(**both)
    kept.upkeep.accept("income")
    assert (kept.status.drifted_features, kept.status.baseline_run_id) == (("age",), 1)
    # Its labels come, and the acceptance stays with the window.
    assert kept.audit(**both, at=3, loss=0.1).accepted_features == ["income"]
    assert kept.audit(**both).drifted_features == ["age"]
    kept.upkeep.accept("age")
    assert kept.status.state == "ok" and kept.audit(**both).verdict != "drifted"
    assert kept.news() == ["drift.started", "feature.ended", "drift.ended"]
    assert kept.audit(gaps={"income": 0.7}, stuck=["age"]).drifted_features == ["income"]
    assert kept.news() == ["drift.started"]
    kept.assert_replays_as_it_was()


def test_what_is_not_open_cannot_be_acknowledged_or_accepted(kept):
    with pytest.raises(InputError, match="no open episode"):
        kept.upkeep.acknowledge()
    kept.audit({name: weight for name, weight in USUAL.items() if name != "age"}, model="another")
    with pytest.raises(InputError, match=r"'plan' is not drifting.*At fault: 'age'"):
        kept.upkeep.accept("plan")
    with pytest.raises(InputError, match="sensiflow baseline churn 4"):
        kept.upkeep.accept("age")
    with pytest.raises(InputError, match="has passed"):
        kept.upkeep.acknowledge(until=now())
    assert kept.history.actions("churn") == []
