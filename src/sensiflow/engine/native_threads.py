"""The threads that BLAS and OpenMP run of their own accord."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@contextmanager
def one_thread(api: str) -> Iterator[None]:
    with _thread_pools(len(sys.modules)).select(user_api=api).limit(limits=1):
        yield


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding the loaded libraries is slow, and need only be done again after an import."""
    return ThreadpoolController()
