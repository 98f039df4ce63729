"""The audit as a Prefect flow, with a task for each of its steps."""

from sensiflow.flows.runtime.monitor_flow import monitor_flow
from sensiflow.runs import auditing

audit = monitor_flow(auditing.audit, __name__)
