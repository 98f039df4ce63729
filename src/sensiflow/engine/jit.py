"""How our loops are compiled and cached. They allocate nothing, so they need no reference counts."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from zlib import crc32

import numba

# Numba's cache watches a function's own file only, and a stale kernel could write out of bounds.
_SOURCES = ("jit.py", "*kernels.py", "lanes.py", "packing.py")
_FILES = sorted(file for pattern in _SOURCES for file in Path(__file__).parent.rglob(pattern))
_VERSION = crc32(b"".join(file.read_bytes() for file in _FILES))

u: Any = numba.uint64
"""An unsigned index spares Numba's test for a negative one."""

_jit: Any = partial(numba.njit, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)
called = _jit(no_cpython_wrapper=True)
inlined = _jit(no_cpython_wrapper=True, forceinline=True)
fused = _jit(no_cpython_wrapper=True, forceinline=True, fastmath={"contract"})
"""Inlined, and a product and a sum may be one instruction, which rounds once."""


def compiled(function: Callable[..., Any]) -> Any:
    function.__qualname__ += f"_{_VERSION}"
    kernel = _jit(nogil=True)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles
        kernel.enable_caching()
    return kernel


def is_ready(kernel: Any) -> bool:
    """Whether it can run without compiling."""
    folder = kernel.stats.cache_path
    return bool(kernel.signatures or (folder and any(Path(folder).glob(f"*.{kernel.__qualname__}-*.nbc"))))
