"""Failures that could not be recorded, as the history itself was down. They wait in the home until it is back."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from secrets import token_hex

import xxhash
from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from sensiflow.errors import InputError
from sensiflow.files import replacing
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.services import Service, url_digest
from sensiflow.privacy import scrub
from sensiflow.store.location import home
from sensiflow.store.runs import Origin


@dataclass(frozen=True)
class _Failure:
    origin: Origin
    message: str
    title: str
    body: str
    told: list[str] = field(default_factory=list)
    """Digests of the URLs that have taken its alert."""
    salt: str = field(default_factory=token_hex)


_FAILURES = TypeAdapter(list[_Failure])


class Unrecorded:
    """Of one monitor. `db` is how its history was named, which may be the very thing that is wrong."""

    def __init__(self, monitor: str, db: str | None) -> None:
        self._monitor = monitor
        name = ascii((monitor, scrub(db or os.environ.get("SENSIFLOW_DB"))))
        self._file = home() / "unrecorded" / f"{xxhash.xxh128_hexdigest(name.encode())}.json"

    def __bool__(self) -> bool:
        return self._file.exists()

    def add(self, origin: Origin, message: str, cause: str, urls: Sequence[str]) -> tuple[str, str] | None:
        """Keep a failure. Gives its alert's title and body, unless the outage has one already."""
        title = f"{self._monitor}: the {origin.kind} failed, and could not be recorded"
        body = "\n".join(dict.fromkeys([message, cause]))
        failure = _Failure(
            replace(origin, key=origin.key or f"unrecorded {token_hex(16)}"), message, title, body
        )
        try:
            with self._locked():
                known = self._read()
                if failure.origin.key not in [each.origin.key for each in known]:
                    self._write([*known, failure])
        except (OSError, InputError):  # With the home full or read-only, this is the alert's one chance.
            known = []
            for position, url in enumerate(urls, 1):
                self._send(failure, url, position)
        return None if known else (title, body)

    def tell(self, urls: Sequence[str]) -> tuple[str, ...]:
        """Send the outage's one alert to the URLs that lack it. Gives a sentence for each that failed."""
        problems = []
        try:
            with FileLock(self._file.with_suffix(".sending"), blocking=False):
                for position, url in enumerate(urls, 1):
                    problems += self._tell(url, position)
        except Timeout:  # Another process is sending it.
            return ()
        return tuple(problems)

    def record(self, monitor: Monitor, urls: Sequence[str]) -> None:
        """Move the failures into the history. Its own alert then goes only to those who have not heard."""
        with self._locked():
            for failure in () if monitor.is_retired() else self._read():
                run = monitor.record_failure(failure.message, failure.origin).run
                told = [url for url in urls if url_digest(url, failure.salt) in failure.told]
                monitor.note_delivered(run.run_id, told)
            self._file.unlink(missing_ok=True)

    def _tell(self, url: str, position: int) -> list[str]:
        first = next(iter(self._read()), None)
        if first is None or (digest := url_digest(url, first.salt)) in first.told:
            return []
        if problem := self._send(first, url, position):
            return [problem]
        with self._locked():
            if known := self._read():
                self._write([replace(known[0], told=[*known[0].told, digest]), *known[1:]])
        return []

    def _send(self, failure: _Failure, url: str, position: int) -> str | None:
        try:
            service = Service(url, position)
        except InputError as error:
            return str(error)
        arrived = service.send(failure.title, failure.body, "failure", self._monitor, "failure")
        return None if arrived else service.refusal

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._file.with_suffix(".lock")):
            yield

    def _read(self) -> list[_Failure]:
        try:
            return _FAILURES.validate_python(json.loads(self._file.read_text()))
        except FileNotFoundError:
            return []

    def _write(self, failures: list[_Failure]) -> None:
        with replacing(self._file) as out:
            json.dump([asdict(each) for each in failures], out, default=str)
