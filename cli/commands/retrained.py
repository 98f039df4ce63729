"""`sensiflow retrained`."""

from typing import Annotated

from cyclopts import Parameter

from sensiflow.cli.app import DONE, FAILED, STOPPED
from sensiflow.cli.options import Json
from sensiflow.cli.output.terminal import complain, note, say


def retrained(
    name: Annotated[str, Parameter(help="The monitor.")],
    model: Annotated[
        str, Parameter(help="The new model's path or URI, inside a place that the trigger allows.")
    ],
    /,
    *,
    version: Annotated[str | None, Parameter(help="The model's version. By default, the registry's.")] = None,
    key: Annotated[
        str | None,
        Parameter(help="Names this retrain, so that a model that was judged before is judged again."),
    ] = None,
    wait: Annotated[
        bool,
        Parameter(negative=(), show_default=False, help="Wait for the verdict, and exit with 3 if it is no."),
    ] = False,
    timeout: Annotated[float, Parameter(help="The most seconds to wait.")] = 3600,
    json: Json = False,
) -> int:
    from sensiflow.flows import triggers

    receipt = triggers.retrained(name, model, version=version, key=key, wait=timeout if wait else None)
    if json:
        from sensiflow.cli.output.documents import print_json

        print_json(vars(receipt) | {"flow_run_id": str(receipt.flow_run_id)})
    elif receipt.verdict is None:
        say(f"The server has queued the gate of '{name}', as flow run {receipt.flow_run_id}.")
    elif receipt.verdict != "failed":
        say(f"{receipt.verdict.capitalize()}. {receipt.message}", "green" if receipt.accepted else "red")
    if receipt.verdict == "failed":
        complain(receipt.message)
        return FAILED
    if not receipt.listening:
        note(
            f"Nothing is serving '{name}' now. The gate runs once `sensiflow serve` or a worker starts.",
            "yellow",
        )
        return FAILED
    return DONE if receipt.accepted or not wait else STOPPED
