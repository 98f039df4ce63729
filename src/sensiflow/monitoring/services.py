"""Sending through Apprise. A URL is a secret, so messages name it by its position."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from sensiflow.errors import InputError

Severity = Literal["success", "warning", "failure"]


# Apprise gives up on an answer after four seconds, and an alert that had arrived would be sent again.
ANSWER_SECONDS = 120


class Service:
    def __init__(self, url: str, position: int) -> None:
        from apprise import Apprise, AppriseAsset, OverflowMode
        from apprise.plugins.email import NotifyEmail
        from apprise.plugins.pagerduty import NotifyPagerDuty

        self._apprise = Apprise(asset=AppriseAsset(service_timeout=0))
        with _silenced():
            if not self._apprise.add([url]):
                raise InputError(
                    f"Alert URL {position} cannot be found, or Apprise cannot use it. Expected one such as "
                    "slack://TokenA/TokenB/TokenC, mailtos://user:password@host, or jsons://host/path for a webhook."
                )
        plugin: Any = self._apprise[0]
        self._plugin = plugin
        if "overflow=" not in url:  # by default a long text is sent whole, and a pager refuses it
            plugin.overflow_mode = OverflowMode.TRUNCATE
        if "rto=" not in url:
            plugin.socket_read_timeout = ANSWER_SECONDS
        if "cto=" not in url and isinstance(plugin, NotifyEmail):  # Mail has one limit for all its waits.
            plugin.socket_connect_timeout = ANSWER_SECONDS
        # Where each alert only triggers, and has no key, each is an incident of its own already.
        self._keyed = isinstance(plugin, NotifyPagerDuty) and bool(plugin.dedup or plugin.action == "map")
        self._key = plugin.dedup if self._keyed else None
        self.refusal = (
            f"Alert URL {position} ({plugin.service_name}) did not take an alert. "
            "It is kept, and will be tried again."
        )

    def send(self, title: str, body: str, severity: Severity, monitor: str, topic: str) -> bool:
        """A pager keeps an incident for each monitor and topic, so that one's end resolves no other."""
        if self._keyed:
            stem = monitor if self._key in (None, monitor) else f"{self._key}/{monitor}"
            self._plugin.dedup = stem if topic == "drift" else f"{stem}/{topic}"
        # A title becomes a mail's header, which holds one line. Declared as text, names are escaped.
        with _silenced():
            return bool(
                self._apprise.notify(
                    body, " ".join(title.splitlines()), notify_type=severity, body_format="text"
                )
            )


def url_digest(url: str, salt: str) -> str:
    """Tells destinations apart. It is slow and salted, since a URL may hold a password that can be guessed."""
    return hashlib.scrypt(url.encode(), salt=salt.encode(), n=2**14, r=8, p=1, dklen=8).hex()


def check_urls(urls: Sequence[str]) -> None:
    """Refuse a URL that Apprise cannot use, so that a typing error shows before the first alert is due."""
    for position, url in enumerate(urls, 1):
        Service(url, position)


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
