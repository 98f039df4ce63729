"""The gate as a Prefect flow, with a task for each of its steps."""

from sensiflow.flows.runtime.monitor_flow import monitor_flow
from sensiflow.runs import gating

gate = monitor_flow(gating.gate, __name__)
