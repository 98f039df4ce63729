import shutil
from datetime import timedelta

import numpy as np
import pytest
from made_results import USUAL, day
from monitoring.kept import Kept, result

from sensiflow import InputError
from sensiflow.drift.check import Check
from sensiflow.monitoring import judging, past
from sensiflow.store import schema
from sensiflow.store.runs import Origin


def test_thinning_keeps_baselines_episodes_and_the_next_verdict(tmp_path, monkeypatch):
    kept, random = Kept(tmp_path / "kept.db"), np.random.default_rng(0)
    kept.audit(count=10), kept.audit(stuck=["age"], count=2), kept.audit(count=2)
    kept.monitor.set_baseline(5)
    with monkeypatch.context() as patch:  # Judging them all would take long.
        patch.setattr(judging.Judge, "check", lambda *_: Check("ok", baseline_run_id=5))
        for at in range(14, 150):
            weights = {name: weight * random.uniform(0.9, 1.1) for name, weight in USUAL.items()}
            measured = result(weights, gaps={"income": random.uniform(0, 0.1)})
            kept.monitor.record(measured, Origin(window=day(at)))
    kept.days = 150
    shutil.copy(tmp_path / "kept.db", tmp_path / "whole.db")
    whole = Kept(tmp_path / "whole.db")

    plan = kept.upkeep.plan_thinning(timedelta(days=30))
    kept.upkeep.thin(plan)
    left = set(kept.history.runs("churn")["run_id"])
    assert len(plan.run_ids) > 40 and left == set(range(1, 151)) - set(plan.run_ids) >= {1, 5, 11, 12, 13}
    assert kept.history.episodes("churn").equals(whole.history.episodes("churn"))
    with kept.history.database.reading() as connection:
        for table in (schema.features, schema.details, schema.verdicts):
            assert set(connection.scalars(table.select().with_only_columns(table.c.run_id))) == left
    assert kept.upkeep.plan_thinning(timedelta(days=30)).run_ids == []

    read, chosen = past.read, []
    monkeypatch.setattr(past, "read", lambda *given: chosen.append(given[1]) or read(*given))
    one, other = (each.audit(at=150, gaps={"income": 0.4}) for each in (kept, whole))
    assert chosen[0] == chosen[1] and (one.verdict, one.message) == ("drifted", other.message)
    assert kept.audit(at=170).verdict == "ok"
    kept.assert_replays_as_it_was(last=2)


def test_recent_runs_cannot_be_thinned(kept):
    with pytest.raises(InputError, match="from 30d"):
        kept.upkeep.plan_thinning(timedelta(days=3))
