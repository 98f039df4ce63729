"""What the process that runs are forked from does once, so that no run has to. Nothing else may import this.

It computes nothing. A fork copies no threads, so OpenMP or an event loop that was used here would hang there.
The user's own code is left out too: each run reads it anew.
"""

import gc
import signal
from contextlib import suppress
from importlib import import_module

from sensiflow.flows.serve.forking import PRELOADED


def _load() -> None:
    for name in PRELOADED:
        with suppress(Exception):  # It is not installed, or is broken, which a run that needs it will say.
            import_module(name)
    from prefect.client.schemas import actions, objects, responses
    from prefect.events.schemas import events
    from pydantic import BaseModel

    from sensiflow.models.libraries import by_package

    by_package()
    # Prefect leaves building its models to their first use.
    for module in (actions, objects, responses, events):
        for model in vars(module).values():
            if isinstance(model, type(BaseModel)) and model is not BaseModel:
                model.model_rebuild(raise_errors=False)  # type: ignore[attr-defined]


# A terminal or a service manager signals all processes at once, but only this one learns how a run has ended.
for _number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(_number, signal.SIG_IGN)
gc.disable()
_load()
gc.freeze()  # A run's collector would otherwise visit, and so copy, every page.
gc.enable()
