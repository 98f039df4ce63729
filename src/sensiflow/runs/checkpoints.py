"""Keeps the costly stages' statistics until their run is recorded, so that a second start need not repeat them."""

import shutil
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import joblib

from sensiflow.engine.execution.job import Job
from sensiflow.options.request import RunOptions
from sensiflow.store.location import home
from sensiflow.tasks.step import Step

AnyStep = TypeVar("AnyStep", bound=Step[..., Any])

_KEPT_SECONDS = 7 * 24 * 3600


class Checkpoints:
    """Of one job in one attempt. Whatever could change a stage's numbers is in its key."""

    def __init__(self, options: RunOptions, job: Job, *more: object) -> None:
        self._folder, self._key = _folder(options), None
        if job.identity:
            with suppress(OSError):  # A home may be read-only.
                self._folder.mkdir(parents=True, exist_ok=True)
                self._key = joblib.hash((version("sensiflow"), job.identity, job.sample.drawn, more))

    def of(self, stage: AnyStep) -> AnyStep:
        if self._key is None:
            return stage
        kept: Any = stage.with_options(
            cache_key_fn=lambda context, parameters: f"{stage.name}-{self._key}",
            persist_result=True,
            result_storage=self._folder,
        )
        return kept


def discard(options: RunOptions) -> None:
    """This attempt's, and those of attempts that nobody started again."""
    own = _folder(options)
    for folder in own.parent.glob("*"):
        with suppress(OSError):
            if folder == own or folder.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(folder)


def _folder(options: RunOptions) -> Path:
    return home() / "checkpoints" / joblib.hash((options.name, options.key))
