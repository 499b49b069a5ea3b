"""Work on several threads, or on one."""

import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import cache
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
U = TypeVar("U")


def in_threads(work: Callable[[T], U], items: Iterable[T]) -> list[U]:
    """For NumPy's sorting and searching, which leave the interpreter free."""
    # An executor takes no work once the main thread has ended, as it may beside a server.
    with ThreadPool(min(os.cpu_count() or 1, 4)) as pool:
        return pool.map(work, items, chunksize=1)


def one_thread() -> AbstractContextManager[object]:
    """On small matrices, threads cost more than they save, and could change the last digits."""
    return _controller().limit(limits=1)


@cache
def _controller() -> ThreadpoolController:
    import sklearn.cluster  # noqa: F401 - a controller knows only the libraries that are loaded

    return ThreadpoolController()
