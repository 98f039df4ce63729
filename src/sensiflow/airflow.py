"""Airflow 3's operators. They need no Prefect server, and a DAG file that imports them stays quick to parse."""

import json
from collections.abc import Callable, Mapping
from dataclasses import fields
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, TypeVar

from airflow.sdk import BaseOperator, XComArg
from airflow.sdk.exceptions import AirflowFailException

from sensiflow.errors import InputError
from sensiflow.options.keywords import bind, chosen
from sensiflow.options.reading import ReadOptions
from sensiflow.options.request import RunOptions, Span, check_dashboard
from sensiflow.options.settings import Settings
from sensiflow.passing import may_pass
from sensiflow.periods import Window
from sensiflow.privacy import scrub

if TYPE_CHECKING:
    from sensiflow.runs.outcomes import Audited

Done = TypeVar("Done", bound="Audited")

_OPTIONS = {"train"} | {
    each.name for kind in (RunOptions, Span, Settings, ReadOptions) for each in fields(kind)
}
_LOCATIONS = ("model", "data", "labels", "train", "baseline_model", "db", "dask")
_FEATURES_IN_XCOM = 20


class _RunOperator(BaseOperator):
    template_fields = ("model", "data", "name", "version", "options")
    own_options: tuple[str, ...] = ()

    def __init__(
        self,
        *,
        model: Any,
        data: Any,
        name: Any,
        version: Any = None,
        options: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        """Any other option of the run is a keyword too. Airflow's `partial` takes them only inside `options`."""
        ours = {key: kwargs.pop(key) for key in list(kwargs) if key in (*_OPTIONS, *self.own_options)}
        super().__init__(**kwargs)
        given = {"model": model, "data": data, **(options or {}), **ours}
        given = {key: fspath(each) if isinstance(each, PathLike) else each for key, each in given.items()}
        _refuse_what_airflow_would_store(given)
        self.model, self.data = given.pop("model"), given.pop("data")
        self.name, self.version, self.options = name, version, given

    def _run(self, body: Callable[..., Done], context: Any) -> Done:
        from sensiflow.runs.attempt import Attempt, keywords_of

        task = context["ti"]
        attempt = Attempt(
            # Clearing a task raises `max_tries`, and so asks for a new run. A retry does not.
            key=f"airflow {task.dag_id} {task.task_id} {task.run_id} {task.map_index} {task.max_tries}",
            is_retry=task.try_number > 1,
            will_retry=lambda error: task.try_number <= task.max_tries and not _is_bad_input(error),
            scheduled=True,
        )
        given = {"name": self.name, "version": self.version, **self.options}
        try:
            given = bind(body.__name__, keywords_of(body), (self.model, self.data), given)
            done = attempt.call(body, given, span=lambda: _span(given, context))
        except InputError as error:
            if _is_bad_input(error):
                raise AirflowFailException(str(error)) from None
            raise
        self.log.info("Run %s of %s: %s", done.run_id, done.run.monitor, done.run.message)
        for each in done.revisited:
            (self.log.warning if each.is_trouble else self.log.info)("%s", each)
        for problem in done.problems:
            self.log.warning("%s", problem)
        return done


class AuditOperator(_RunOperator):
    """`sensiflow.audit` on the task's data interval. Drift alerts, and does not fail the task."""

    def execute(self, context: Any) -> dict[str, Any]:
        from sensiflow.runs.auditing import audit

        return _summary(self._run(audit, context))


class GateOperator(_RunOperator):
    """`sensiflow.gate`. A model that is not accepted fails the task at once, so later tasks do not run."""

    own_options = ("baseline_model", "accept", "max_loss_increase", "promote")

    def execute(self, context: Any) -> dict[str, Any]:
        from sensiflow.runs.gating import gate

        done = self._run(gate, context)
        if done.accepted:
            return _summary(done)
        if self.do_xcom_push:
            context["ti"].xcom_push("return_value", _summary(done))
        raise AirflowFailException(
            f"The gate did not accept the model (run {done.run_id}). {done.run.message}"
        )


def _span(given: Mapping[str, Any], context: Any) -> Span:
    """The window is the task's own, and not the clock's, so that a late or repeated task audits the same rows."""
    span = chosen(Span, given)
    start, end = context.get("data_interval_start"), context.get("data_interval_end")
    if span.start or span.end:
        return span
    if span.last:
        window = Window.before(end or context["dag_run"].run_after, span.last, span.clock)
        return Span(start=window.start, end=window.end, zone=span.zone)
    if start and end and start < end:
        return Span(start=start.isoformat(), end=end.isoformat(), zone=span.zone)
    if given.get("time") is not None:
        raise InputError(
            "time names a column, but this DAG run has no data interval to choose rows by. "
            'Give last="day", or schedule the DAG with CronDataIntervalTimetable.'
        )
    return span


def _summary(done: "Audited") -> dict[str, Any]:
    from sensiflow.report.documents import as_json

    run, check = done.run, done.drift
    return {
        "monitor": run.monitor,
        "run_id": run.run_id,
        "verdict": run.verdict or run.status,
        "features": (run.drifted_features or [])[:_FEATURES_IN_XCOM],
        "shifted": list(check.shifted[:_FEATURES_IN_XCOM]) if check else [],
        "impact": json.loads(as_json(check.impact.head(_FEATURES_IN_XCOM))) if check else [],
        "rows": run.rows,
        "score": run.score,
    }


def _is_bad_input(error: Exception) -> bool:
    return isinstance(error, InputError) and not may_pass(error)


def _refuse_what_airflow_would_store(given: Mapping[str, Any]) -> None:
    """It keeps templated fields in its database, and shows them on its pages."""
    hidden = "Give env:VARIABLE, or a template such as {{ var.value.NAME_secret }}, which Airflow hides."
    for key in ("y", "sample_weight", "unit", "offset", "exposure", *_LOCATIONS):
        value = given.get(key)
        if not isinstance(value, str | XComArg | None):
            raise InputError(
                f"In a DAG, {key} must be text, such as a path, and not a {type(value).__name__}."
            )
        if isinstance(value, str) and "{{" not in value and scrub(value) != value:
            raise InputError(f"{key} holds a password, which Airflow would store. {hidden}")
    if isinstance(dashboard := given.get("dashboard"), str) and "{{" not in dashboard:
        check_dashboard(dashboard)
    alerts = given.get("alert") or ()
    for url in [alerts] if isinstance(alerts, str | XComArg) else alerts:
        if isinstance(url, str) and "{{" not in url and "://" in url:
            raise InputError(f"An alert's URL is a secret, which Airflow would store. {hidden}")
