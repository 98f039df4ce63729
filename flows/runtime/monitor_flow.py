"""Makes a Prefect flow of a function of a request: one that may be called with a model and rows in memory."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from inspect import signature
from typing import Any, TypeVar, cast

from prefect import Flow
from prefect.runtime import flow_run
from prefect.utilities.annotations import opaque

from sensiflow.errors import InputError
from sensiflow.flows.runtime import server
from sensiflow.flows.runtime.parameters import OBJECTS, bind, fit_to_store, flat_signature, own_keywords
from sensiflow.options.request import Request, RunOptions, Span, chosen
from sensiflow.report.markdown import warm_up
from sensiflow.runs import checkpoints, failures
from sensiflow.store.runs import Origin, RunKind, check_name
from sensiflow.tasks.alerting import check_alerts, slug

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
            origin = _origin(self.fn.__name__, options, chosen(Span, given))
            failures.record_failure(str(error), options, origin, events=False)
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


def monitor_flow(body: Callable[..., R]) -> MonitorFlow[R]:
    """`body` takes the request, the run's options, and keywords of its own. Its name is the kind of its runs."""
    kind = body.__name__
    flat, own = flat_signature(body), [each.name for each in own_keywords(body)]

    def run(*args: Any, **kwargs: Any) -> R:
        given = flat.bind(*args, **kwargs).arguments
        options = chosen(RunOptions, given)
        options = replace(options, key=options.key or flow_run.id)
        check_name(options.name)
        with failures.recorded(options, _origin(kind, options, chosen(Span, given))):
            request = Request.of(given)
            if options.alert:
                check_alerts(options)
            outcome = body(request, options, **{name: given[name] for name in own if name in given})
        checkpoints.discard(options)
        return outcome

    for attribute in ("__module__", "__name__", "__qualname__", "__doc__"):
        setattr(run, attribute, getattr(body, attribute))
    run.__signature__ = flat  # type: ignore[attr-defined]
    run.__annotations__ = {name: each.annotation for name, each in flat.parameters.items()}
    return MonitorFlow(
        run,
        name=f"sensiflow-{kind}",
        flow_run_name=lambda: f"{kind}-{slug(str(flow_run.parameters['name']))}",
        validate_parameters=False,
        persist_result=False,
        log_prints=False,
    )


def _origin(kind: str, options: RunOptions, span: Span) -> Origin:
    """What is known of a run that fails."""
    window = None
    with suppress(InputError):
        window = None if kind == "backfill" else span.window()
    return Origin(kind=cast(RunKind, kind), key=options.key, window=window, version=options.version)
