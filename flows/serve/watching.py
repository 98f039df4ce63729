"""Notice that `sensiflow.toml` has changed, and that whoever writes it has finished."""

import time
from pathlib import Path

from sensiflow.errors import InputError
from sensiflow.flows.config.monitors import MonitorConfig, read_config
from sensiflow.locations import absolute, locate

QUIET_SECONDS = 2
# The beginning of a file is often valid by itself.
QUIET_SECONDS_IF_CUT = 30


class WatchedFile:
    def __init__(self, path: Path) -> None:
        self.path = Path(locate(absolute(path))[1])
        self._taken = self._seen = self._content()
        self._ready_at = 0.0
        self.monitors = read_config(self.path)
        """As they were at the start."""

    def has_changed(self) -> bool:
        """By its content, as dates mislead where a link is swapped or a file is moved into place."""
        if (content := self._content()) != self._seen:
            cut = bool(content and self._taken and content != self._taken and self._taken.startswith(content))
            self._seen = content
            self._ready_at = time.monotonic() + (QUIET_SECONDS_IF_CUT if cut else QUIET_SECONDS)
        return self._ready_at > 0 and time.monotonic() >= self._ready_at

    def read(self) -> dict[str, MonitorConfig]:
        monitors = read_config(self.path)
        if self._content() != self._seen:
            raise InputError(f"{self.path.name} is still being written.")
        return monitors

    def taken(self) -> None:
        self._taken, self._ready_at = self._seen, 0.0

    def put_off(self, seconds: float) -> None:
        """It may be right as it stands, once a database is back or a Secret block is made."""
        self._ready_at = time.monotonic() + seconds

    def _content(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except OSError:
            return None
