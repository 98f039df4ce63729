"""All that a run's verdict and alerts depended on, besides the history. It is stored with the run."""

from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, Row, select

from sensiflow.options.policy import Policy
from sensiflow.store.runs import Run
from sensiflow.store.schema import runs


@dataclass(frozen=True)
class RunPolicy:
    policy: Policy
    rolling_runs: int | None
    alert: bool
    shifts: bool = False
    digest: bool = False

    @classmethod
    def of(cls, connection: Connection, monitor: Row[Any], run: Run) -> "RunPolicy":
        """An earlier release stored none, and knew only the defaults."""
        if stored := connection.scalar(select(runs.c.policy).where(runs.c.id == run.run_id)):
            return cls(**stored | {"policy": Policy(**stored["policy"])})
        return cls(Policy(), monitor.rolling_runs, alert=run.kind != "backfill")

    def document(self) -> dict[str, Any]:
        return asdict(self)


def policy_of(monitor: Row[Any]) -> Policy:
    return Policy(**monitor.policy or {})
