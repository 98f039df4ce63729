"""The backfill as a Prefect flow, with a task for each of its steps."""

from sensiflow.flows.runtime.monitor_flow import monitor_flow
from sensiflow.runs import backfilling

backfill = monitor_flow(backfilling.backfill, __name__)
