from pathlib import Path

from made_results import day
from monitoring.kept import SHIFTED, Kept, result, told

from sensiflow.monitoring.replay import replay
from sensiflow.store.runs import Origin


def eventful(kept):
    kept.monitor.record(result(loss=0.1), Origin(kind="backfill", window=day(0)), alert=False)
    kept.audit(at=1, loss=0.1), kept.audit(stuck=["age"]), kept.audit()
    kept.monitor.record_failure("Down.", Origin(window=day(4)))
    kept.audit(at=4, gaps={"income": 0.2}), kept.audit(gaps={"income": 0.6}), kept.audit(at=3, loss=0.3)
    kept.monitor.set_baseline(kept.audit(gaps={"income": 0.6}).run_id)
    kept.monitor.set_baseline("rolling:2")
    kept.audit(SHIFTED, gaps={"income": 0.6}, count=3)
    candidate = result(model="second")
    kept.monitor.record_gate(candidate, kept.monitor.judge(candidate))
    kept.audit(model="second", stuck=["tenure"]), kept.audit(model="second", loss=0.1)


def test_the_unchanged_policy_gives_the_alerts_that_came_and_nothing_is_stored(tmp_path):
    kept = Kept(tmp_path / "kept.db", shifts=True)
    eventful(kept)
    before = Path(kept.history.database.name).read_bytes()
    kept.assert_replays_as_it_was()
    kept.assert_replays_as_it_was(last=5)
    topics = {each.topic for each in replay(kept.history, "churn").came}
    assert topics == {"drift", "performance", "shift"}
    assert Path(kept.history.database.name).read_bytes() == before


def test_another_policy_gives_the_alerts_of_a_monitor_that_had_it(tmp_path):
    policy = {"mute": ["tenure"], "in_a_row": 2, "strictness": "strict"}
    kept, other = (Kept(tmp_path / f"{name}.db", shifts=True) for name in ("kept", "other"))
    for each in (kept, other):
        each.audit(at=-1)
    other.upkeep.set_policy(**policy)
    eventful(kept), eventful(other)
    tried = replay(kept.history, "churn", **policy)
    assert told(tried.would_come) == told(replay(other.history, "churn").came) != told(tried.came)
