"""A backfill's window, measured and recorded in one task: there may be thousands of them."""

from dataclasses import replace

from sensiflow.engine.execution.local import Spread
from sensiflow.engine.measure import measure_dataset
from sensiflow.errors import InputError
from sensiflow.monitoring.monitor import Outcome
from sensiflow.options.request import RunOptions
from sensiflow.options.settings import Settings
from sensiflow.passing import may_pass
from sensiflow.progress import tell
from sensiflow.runs.inputs import Inputs
from sensiflow.tasks.history import open_monitor, origin_of
from sensiflow.tasks.measuring import Terms
from sensiflow.tasks.step import step


@step
def audit_window(
    options: RunOptions, inputs: Inputs, settings: Settings, spread: Spread, proven: bool
) -> Outcome:
    """The past pages nobody. Once a window has `proven` the request sound, a bad one is recorded as failed."""
    tell(str(inputs.window))
    monitor, origin = open_monitor(options), origin_of("backfill", options, inputs)
    key = f"{options.key} {inputs.window}"
    if not inputs.measurable:
        return monitor.record_empty(replace(origin, key=key), rows=inputs.rows, alert=False)
    if earlier := monitor.recorded(key):
        return earlier
    terms = Terms.like(monitor.baseline(), settings, inputs.needed())
    try:
        result = measure_dataset(
            inputs.estimator, inputs.needed(), terms.settings, keep=terms.keep, spread=spread
        )
    except InputError as error:
        if may_pass(error) or not proven:
            raise
        # Keyed by the window alone, so that running the backfill again does not list the failure again.
        return monitor.record_failure(error, replace(origin, key=f"backfill {inputs.window}"), alert=False)
    return monitor.record(terms.as_asked(result), replace(origin, key=key), alert=False)
