"""How long each step of a measurement takes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Timings(dict[str, float]):
    """Seconds by step: `with timings.of("screen"): ...`"""

    @contextmanager
    def of(self, step: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self[step] = self.get(step, 0) + time.perf_counter() - started
