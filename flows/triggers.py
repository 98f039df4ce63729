"""Announce a retrained model, and learn that it was heard.

It makes a run of the monitor's deployment. Emitting an event would not do: that is acknowledged whether or
not anything listens.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from uuid import UUID, uuid4

import httpx
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.filters import FlowFilter, FlowFilterName
from prefect.client.schemas.responses import DeploymentResponse
from prefect.exceptions import ObjectNotFound
from prefect.settings import get_current_settings, temporary_settings

from sensiflow.errors import InputError, RunError, closest, listed
from sensiflow.flows.announced import content_of
from sensiflow.flows.runtime.local_server import local_address
from sensiflow.flows.runtime.paging import all_pages
from sensiflow.flows.runtime.server import reach_directly
from sensiflow.privacy import scrub

FLOW = "sensiflow-monitor"
EVENT = "sensiflow.retrained"


@dataclass(frozen=True)
class Receipt:
    """The server has taken the retrain."""

    flow_run_id: UUID
    listening: bool
    """False where no `serve` or worker has asked for the monitor's runs lately. The run waits for one."""
    verdict: str | None = None
    """After waiting: accepted, stopped, or why there is neither: incomparable, too few rows or failed."""
    message: str = ""

    @property
    def accepted(self) -> bool:
        return self.verdict == "accepted"

    def __bool__(self) -> bool:
        """`if retrained(...)` must not ship a model that nobody has judged."""
        return self.accepted


def retrained(
    name: str,
    model: str | PathLike[str],
    *,
    version: str | int | None = None,
    key: str | None = None,
    wait: float | None = None,
) -> Receipt:
    """Start the gate of a served monitor. With `wait`, wait up to so many seconds for its verdict.

    The same model, version and key, on the same rows, record one run however often they are announced.
    """
    reference = _reference(model)
    parameters = {
        "model": reference,
        "content": content_of(reference),
        "version": None if version is None else str(version),
        "key": key,
    }
    with reaching() as client:
        deployment = _deployment(client, name)
        # The client repeats a request whose answer was lost.
        run = client.create_flow_run_from_deployment(
            deployment.id, parameters=parameters, idempotency_key=str(uuid4())
        )
        listening = deployment.status == "READY"
        if wait is None:
            return Receipt(run.id, listening)
        deadline = time.monotonic() + wait
        while not ((state := client.read_flow_run(run.id).state) and state.is_final()):
            if time.monotonic() > deadline:
                why = "" if listening else " Nothing is serving the monitor."
                raise RunError(f"The gate has given no verdict in {wait:g} s, but its run stays queued.{why}")
            time.sleep(1)
    verdict = str(state.name).lower() if state.is_completed() else "failed"
    return Receipt(run.id, True, verdict, (state.message or "").rpartition("InputError: ")[2])


@contextmanager
def reaching() -> Iterator[SyncPrefectClient]:
    """A client of the user's server, or else of the one that `serve` started. It never starts one."""
    url = get_current_settings().api.url or local_address()
    if not url:
        raise RunError(
            "No Prefect server is known. Start `sensiflow serve` with this SENSIFLOW_HOME, "
            "or set PREFECT_API_URL to the server that it uses."
        )
    reach_directly(url)
    try:
        with temporary_settings({"api.url": url}), get_client(sync_client=True) as client:
            yield client
    except httpx.HTTPError as error:
        raise RunError(f"The Prefect server at {scrub(url)} {trouble(error)}.") from None


def trouble(error: httpx.HTTPError) -> str:
    if isinstance(error, httpx.HTTPStatusError):
        return f"answered {error.response.status_code} {error.response.reason_phrase}"
    return f"does not answer ({type(error).__name__})"


def _reference(model: object) -> str:
    if not isinstance(model, str | PathLike):
        raise InputError(f"The model is a {type(model).__name__}. Save it, and give its path or URI.")
    text = str(fspath(model))
    if scrub(text) != text:
        raise InputError(
            "The model's URL holds a password or a token, which Prefect would store. Leave it out."
        )
    # A path that is not here may be there, relative to the configuration.
    return str(Path(text).absolute()) if text and Path(text).exists() else text


def _deployment(client: SyncPrefectClient, name: str) -> DeploymentResponse:
    try:
        deployment = client.read_deployment_by_name(f"{FLOW}/{name}")
    except (ObjectNotFound, ValueError):
        ours = FlowFilter(name=FlowFilterName(any_=[FLOW]))
        known = [each.name for each in all_pages(client.read_deployments, flow_filter=ours)]
        has = f" It has {listed(known)}." if known else " `sensiflow serve` registers them."
        raise InputError(
            f"The Prefect server has no monitor '{name}'.{closest(name, known) or has}"
        ) from None
    if "model" not in (deployment.parameter_openapi_schema or {}).get("properties", {}):
        raise InputError(f"'{name}' takes no retrained models. Give it a trigger in the configuration.")
    return deployment
