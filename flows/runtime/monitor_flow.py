"""Makes a Prefect flow of an audit, a gate or a backfill: one that may be called with a model and rows in memory."""

from collections.abc import Callable
from inspect import signature
from typing import Any, TypeVar, cast

from prefect import Flow
from prefect.runtime import flow_run
from prefect.utilities.annotations import opaque

from sensiflow.flows.runtime import server
from sensiflow.flows.runtime.parameters import OBJECTS, fit_to_store, for_a_form
from sensiflow.options.keywords import bind, chosen
from sensiflow.options.request import RunOptions, Span
from sensiflow.report.markdown import warm_up
from sensiflow.runs.attempt import origin_before
from sensiflow.runs.failures import record_failure
from sensiflow.runs.functions import as_function
from sensiflow.runs.steps import PLAIN
from sensiflow.tasks.events import slug
from sensiflow.tasks.run_steps import this_attempt

R = TypeVar("R")


class MonitorFlow(Flow[..., R]):
    def __call__(self, *args: Any, **kwargs: Any) -> R:  # type: ignore[override]
        for_prefect = {name: kwargs.pop(name) for name in ("return_state", "wait_for") if name in kwargs}
        given = bind(self.name, signature(self.fn), args, kwargs)
        # Prefect would otherwise visit each label of a list, in search of futures.
        given |= {name: opaque(given[name]) for name in OBJECTS if isinstance(given.get(name), list | dict)}
        if server.start():
            warm_up()  # The wait for a temporary server is the time to start the charts' engine.
        call: Any = super().__call__
        try:
            with server.connected():
                return call(**given, **for_prefect)
        except server.ServerDown as error:
            options = chosen(RunOptions, given)
            origin = origin_before(self.fn, options, chosen(Span, given))
            PLAIN.announce_failure(options.name, record_failure(str(error), options, origin))
            raise

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        unwrapped = {
            name: each.unwrap() if isinstance(each, opaque) else each for name, each in parameters.items()
        }
        return {name: fit_to_store(name, value) for name, value in unwrapped.items()}

    def with_options(self, **options: Any) -> "MonitorFlow[R]":  # type: ignore[override]
        copy = super().with_options(**options)
        copy.__class__ = (
            MonitorFlow  # Prefect hands back a plain flow, which would store its parameters whole.
        )
        return cast(MonitorFlow[R], copy)


def monitor_flow(body: Callable[..., R], module: str) -> MonitorFlow[R]:
    """`module` is where the flow stands under its body's name, which a deployment's entry point says."""
    kind, run = body.__name__, as_function(body, this_attempt)
    form = for_a_form(signature(run))
    run.__module__ = module
    run.__signature__ = form  # type: ignore[attr-defined]
    run.__annotations__ = {name: each.annotation for name, each in form.parameters.items()}
    return MonitorFlow(
        run,
        name=f"sensiflow-{kind}",
        flow_run_name=lambda: f"{kind}-{slug(str(flow_run.parameters['name']))}",
        validate_parameters=False,
        persist_result=False,
        log_prints=False,
    )
