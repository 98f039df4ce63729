"""What goes wrong at night is told once, and tried again until it passes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import httpx

from sensiflow.errors import InputError
from sensiflow.flows.triggers import trouble
from sensiflow.privacy import fit_to_log


class Troubles:
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self.lasting: dict[str, str] = {}

    @contextmanager
    def outlasted(self, subject: str, meanwhile: str = "Trying again.") -> Iterator[None]:
        try:
            with fit_to_log():
                try:
                    yield
                except httpx.HTTPError as error:
                    raise InputError(f"The server {trouble(error)}.") from None
        except Exception as error:
            if self.lasting.get(subject) != str(error):
                self._tell(f"{subject}: {error} {meanwhile}")
            self.lasting[subject] = str(error)
        else:
            if self.lasting.pop(subject, None):
                self._tell(f"{subject}: working again.")
