from datetime import timedelta

import pytest
from monitoring.kept import Kept, result
from sqlalchemy import func, select

from sensiflow import InputError
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.services import Service
from sensiflow.monitoring.status import status
from sensiflow.monitoring.upkeep import Upkeep
from sensiflow.store import schema
from sensiflow.store.monitors import Retired
from sensiflow.store.runs import now


def test_a_former_name_leads_to_the_same_history_and_incident_until_it_is_set_free(
    kept, webhook, monkeypatch
):
    incidents = []
    monkeypatch.setattr(Service, "send", lambda *given: incidents.append(given[-2:]) or True)
    kept.audit(stuck=["age"]), kept.monitor.deliver(webhook.url)
    kept.upkeep.rename("leaving")
    assert (kept.audit().monitor, kept.history.monitors()) == ("leaving", ["leaving"])
    Monitor(kept.history, "leaving").deliver(webhook.url)
    assert incidents == [("churn", "drift")] * 2
    Monitor(kept.history, "other").record(result())
    for taken in ("churn", "leaving"):
        with pytest.raises(InputError, match="Choose another"):
            Upkeep(kept.history, "other").rename(taken)
    kept.upkeep.rename("leaving", free=True)
    assert kept.audit().verdict == "baseline"


def test_a_retired_monitor_closes_its_alerts_takes_no_run_and_is_never_overdue(kept):
    kept.monitor.declare_schedule(timedelta(hours=1))
    kept.audit(stuck=["age"]), kept.upkeep.retire()
    later = status(kept.history, "churn", at=now() + timedelta(days=9))
    assert (later.state, later.overdue, later.drifted_features) == ("retired", False, ())
    for record in (kept.audit, lambda: kept.monitor.record_failure("Down.")):
        with pytest.raises(Retired, match="sensiflow retire churn --undo"):
            record()
    back = kept.upkeep.resume()
    assert kept.status.due_at == back.at + timedelta(hours=1)
    kept.audit(stuck=["age"])
    assert kept.news() == ["drift.started", "drift.ended", "drift.started"]
    kept.assert_replays_as_it_was()


def test_deleting_leaves_nothing_but_the_name_of_a_served_monitor(url, webhook):
    def rows():
        with kept.history.database.reading() as connection:
            tables = schema.metadata.sorted_tables
            return {each.name: connection.scalar(select(func.count()).select_from(each)) for each in tables}

    kept = Kept(url)
    Monitor(kept.history, "other").record(result())
    before = rows()
    kept.monitor.declare_schedule("0 6 * * *")
    kept.audit(), kept.audit(stuck=["age"]), kept.upkeep.acknowledge(), kept.monitor.deliver(webhook.url)
    assert (kept.upkeep.delete().runs, kept.status.state) == (2, "retired")
    assert rows() == before | {"sf_monitors": 2, "sf_actions": 1}
    kept.monitor.declare_schedule("0 6 * * *")
    with pytest.raises(Retired):
        kept.audit()
    kept.upkeep.delete()
    assert rows() == before
