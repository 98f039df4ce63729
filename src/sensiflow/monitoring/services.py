"""Sending through Apprise. A URL is a secret, so messages name it by its position."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from sensiflow.errors import InputError

Tone = Literal["success", "warning", "failure"]


class Service:
    def __init__(self, url: str, position: int) -> None:
        from apprise import Apprise, OverflowMode

        self._apprise = Apprise()
        with _silenced():
            if not self._apprise.add([url]):
                raise InputError(
                    f"Alert URL {position} is not one that Apprise can use. Expected one such as "
                    "slack://TokenA/TokenB/TokenC, mailtos://user:password@host, or jsons://host/path for a webhook."
                )
        if "overflow=" not in url:  # by default a long text is sent whole, and a pager refuses it
            self._apprise[0].overflow_mode = OverflowMode.TRUNCATE
        self.refusal = f"Alert URL {position} ({self._apprise[0].service_name}) did not take an alert."

    def send(self, title: str, body: str, tone: Tone) -> bool:
        # A title becomes a mail's header, which holds one line. Declared as text, names are escaped.
        with _silenced():
            return bool(
                self._apprise.notify(body, " ".join(title.splitlines()), notify_type=tone, body_format="text")
            )


def check_urls(urls: Sequence[str]) -> None:
    """Refuse a URL that Apprise cannot use, so that a typing error shows before the first alert is due."""
    for position, url in enumerate(urls, 1):
        Service(url, position)


def send_unrecorded(urls: Sequence[str], title: str, body: str) -> tuple[str, ...]:
    """Tell of a failure without the outbox, when the history itself is down. Gives a sentence per problem."""
    problems = []
    for position, url in enumerate(urls, 1):
        try:
            service = Service(url, position)
        except InputError as error:
            problems.append(str(error))
            continue
        if not service.send(title, body, "failure"):
            problems.append(service.refusal)
    return tuple(problems)


@contextmanager
def _silenced() -> Iterator[None]:
    """Apprise logs the parts of a URL that it rejects, and urllib3 each request's path, token and all."""
    loggers = [logging.getLogger(name) for name in ("apprise", "urllib3.connectionpool")]

    def drop(record: logging.LogRecord) -> bool:
        return False

    for logger in loggers:
        logger.addFilter(drop)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(drop)
