"""What the machine or container has free, and what a call takes of it."""

import ctypes
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil

from sensiflow.errors import InputError
from sensiflow.options.settings import size_in_bytes

T = TypeVar("T")

# The rest is for what no probe sees: the allocator's slack, and libraries that load later.
_SPENDABLE = 0.7
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}
# The first version of control groups writes no limit as a huge number.
_NO_LIMIT = 2**62
# Less than this is within the part that is kept back.
_SMALL_BYTES = 10_000_000
_KEPT_BYTES = 32_000_000


def room(memory: str | int | None) -> int:
    """The bytes that predictions may take: the budget less what is held already, and no more than is free."""
    free = min([psutil.virtual_memory().available, *container_headroom()])
    if memory is not None:
        held = held_bytes()
        if size_in_bytes(memory) <= held:
            raise InputError(
                f"The memory budget of {memory} is too small for one row: it covers all processes, and with "
                f"the model and the data they hold {megabytes(held)} already. Raise it, or leave it out."
            )
        free = min(free, size_in_bytes(memory) - held)
    return int(free * _SPENDABLE)


def keep_freed_pages() -> None:
    """Have the allocator keep up to 32 MB of what is freed, since fresh pages cost more than the work on them.

    glibc hands back whatever exceeds twice the largest block that it has seen freed. This one is never touched.
    """
    np.empty(_KEPT_BYTES // 2, np.uint8)


def require(size: float, memory: str | int | None, purpose: str, remedy: str) -> None:
    """Refuse a step that would not fit, before it starts."""
    if size > _SMALL_BYTES and size > (left := room(memory)):
        budget = "Free some memory" if memory is None else "Raise `memory`"
        raise InputError(
            f"{purpose} takes {megabytes(size)}, and {megabytes(left)} is left. {budget}, or {remedy}."
        )


def held_bytes() -> int:
    process = psutil.Process()
    held = process.memory_info().rss
    for child in process.children(recursive=True):
        with suppress(psutil.Error):
            held += child.memory_info().rss
    return int(held)


def container_headroom(root: Path = Path("/")) -> Iterator[int]:
    """What each control group above this process still allows. psutil reports the host alone."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            if controller not in _CGROUP_FILES:
                continue
            limit, usage, cache = _CGROUP_FILES[controller]
            for path in (Path(group), *Path(group).parents):
                folder = root / "sys/fs/cgroup" / controller / path.relative_to("/")
                with suppress(OSError, ValueError):  # a limit of "max" is none
                    if (most := int((folder / limit).read_text())) > _NO_LIMIT:
                        continue
                    words = (folder / "memory.stat").read_text().split()
                    used = int((folder / usage).read_text()) - int(words[words.index(cache) + 1])
                    yield most - used


def metered(call: Callable[[], T]) -> tuple[T, float, int]:
    """A call's value, its seconds and the peak of its resident bytes, which native libraries' memory is part of.

    tracemalloc would see briefer arrays, but stopping it can crash another thread that is allocating.
    """
    with suppress(AttributeError, TypeError):  # glibc keeps freed pages, and their reuse would not show
        ctypes.CDLL(None).malloc_trim(0)
    process = psutil.Process()
    resident = [process.memory_info().rss]
    done = threading.Event()

    def poll() -> None:
        while not done.wait(0.001):
            resident.append(process.memory_info().rss)

    poller = threading.Thread(target=poll)
    poller.start()
    try:
        started = time.perf_counter()
        value = call()
        seconds = time.perf_counter() - started
    finally:
        done.set()
        poller.join()
    return value, seconds, max(*resident, process.memory_info().rss) - resident[0]


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB" if size >= 1e7 else f"{size / 1e6:.2g} MB"
