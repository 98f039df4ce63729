"""Segments over a monitor's runs. They lie in each run's document."""

from collections.abc import Iterator, Sequence

import pandas as pd
from sqlalchemy import Connection, Text, select, type_coerce

from sensiflow.options.settings import Cutting
from sensiflow.result import SEGMENT_COLUMNS
from sensiflow.store.database import Database
from sensiflow.store.order import current
from sensiflow.store.results import segments_from
from sensiflow.store.schema import details, runs

_ABOUT = ["run_id", "time", "version", "verdict"]
_BATCH_RUNS = 50
_RECENT_RUNS = 20


def segments_over_time(database: Database, listed: pd.DataFrame) -> pd.DataFrame:
    """A row per run, segment and feature. `listed` is a table of runs, whose order is kept."""
    tables = list(segments_of(database, listed["run_id"].tolist()))
    if not tables:
        return pd.DataFrame(columns=[*_ABOUT, *SEGMENT_COLUMNS])
    return listed[_ABOUT].merge(pd.concat(tables), on="run_id")


def segments_of(database: Database, run_ids: Sequence[int]) -> Iterator[pd.DataFrame]:
    """Each run's segments with its `run_id`, read a few runs at a time so that locks stay short."""
    for start in range(0, len(run_ids), _BATCH_RUNS):
        batch = run_ids[start : start + _BATCH_RUNS]
        with database.reading() as connection:
            found = connection.execute(select(details).where(details.c.run_id.in_(batch)))
            documents = {row.run_id: row.document for row in found}
        for run_id in batch:
            table = segments_from(documents.get(run_id, {}).get("segments"))
            if table is not None and len(table):
                yield table.assign(run_id=run_id)


def latest_cuts(connection: Connection, monitor_id: int) -> dict[str, Cutting]:
    """How the newest of the monitor's last few runs that had segments cut them."""
    recent = select(runs.c.id).where(current(monitor_id), runs.c.status == "measured")
    recent = recent.order_by(runs.c.id.desc()).limit(_RECENT_RUNS)
    # By the text, so that a monitor without segments parses no document.
    has_cuts = type_coerce(details.c.document, Text).contains('"cuts":{"')
    query = select(details.c.document).where(details.c.run_id.in_(recent), has_cuts)
    document = connection.scalar(query.order_by(details.c.run_id.desc()).limit(1))
    return dict(document.get("cuts", {})) if document else {}
