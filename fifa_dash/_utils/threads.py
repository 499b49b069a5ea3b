"""Map a function over a thread pool, or limit the numerical libraries to one thread."""

import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import cache
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
U = TypeVar("U")
#: A small pool leaves cores to other work, such as the dashboard's other users.
_MAX_THREADS = 4


def parallel_map(work: Callable[[T], U], items: Iterable[T]) -> list[U]:
    """Map `work` over the items in parallel. It must release the GIL, as NumPy's sorting does."""
    # ThreadPoolExecutor refuses work once the main thread has ended, and a server may outlive it.
    with ThreadPool(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        return pool.map(work, items, chunksize=1)


def one_thread() -> AbstractContextManager[object]:
    """Use one BLAS or OpenMP thread: on small matrices more are slower, and alter the rounding."""
    return _controller().limit(limits=1)


@cache
def _controller() -> ThreadpoolController:
    import sklearn.cluster  # noqa: F401 - a controller knows only the libraries that are loaded

    return ThreadpoolController()
