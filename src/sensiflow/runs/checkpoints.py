"""Keeps the costly stages' statistics until their run is recorded, so that a second start need not repeat them."""

import pickle
import shutil
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import uuid4

from sensiflow.engine.analyses.sensitivity import Tally
from sensiflow.engine.chain import Chain
from sensiflow.engine.execution.executor import Executor
from sensiflow.engine.execution.job import Job
from sensiflow.models.fingerprint import digest
from sensiflow.options.request import RunOptions
from sensiflow.store.location import home

_KEPT_SECONDS = 7 * 24 * 3600


def with_checkpoints(chain: Chain, options: RunOptions) -> Chain:
    def screen(job: Job, keep: Collection[str], executor: Executor) -> Tally | None:
        return _kept(options, job, ("screen", sorted(keep)), lambda: chain.screen(job, keep, executor))

    def refine(job: Job, screened: Tally | None, executor: Executor) -> Tally:
        given = screened and (screened.features, screened.kept)
        return _kept(options, job, ("refine", given), lambda: chain.refine(job, screened, executor))

    return replace(chain, screen=screen, refine=refine)


def discard(options: RunOptions) -> None:
    """This attempt's, and those of attempts that nobody started again."""
    own = _folder(options)
    for folder in own.parent.glob("*"):
        with suppress(OSError):
            if folder == own or folder.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(folder)


def _kept(options: RunOptions, job: Job, stage: object, work: Callable[[], Any]) -> Any:
    """Whatever could change a stage's numbers is in its file's name."""
    if job.identity is None:
        return work()
    file = _folder(options) / str(digest((version("sensiflow"), job.identity, job.sample.drawn, stage)))
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        return pickle.loads(file.read_bytes())
    if (tally := work()) is not None:
        with suppress(OSError):  # A home may be read-only.
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            partial = file.with_name(uuid4().hex)
            partial.write_bytes(pickle.dumps(tally))
            partial.replace(file)
    return tally


def _folder(options: RunOptions) -> Path:
    return home() / "checkpoints" / str(digest((options.name, options.key)))
