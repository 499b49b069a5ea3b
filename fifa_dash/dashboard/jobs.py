"""Long work, in a thread that the browser asks after.

Dash's background callbacks fork, which deadlocks once the server has used OpenMP.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, wait
from typing import Generic, TypeVar

from fifa_dash._utils.progress import Progress

T = TypeVar("T")
#: Heavy work takes turns: two jobs at once are slower than one after the other.
HEAVY = threading.Lock()
#: Seconds for which a request waits for a job, so that a quick one needs no second request.
PATIENCE = 0.25


class Job(Generic[T]):
    """`work` reports its stages, and is stopped at the next one once it is cancelled."""

    def __init__(self, work: Callable[[Progress], T], stages: Sequence[str] = ()) -> None:
        self.stage, self.is_cancelled = "Waiting for other work to end", False
        self._stages = stages
        self._future: Future[T] = Future()
        threading.Thread(target=self._run, args=[work], daemon=True).start()

    @property
    def share(self) -> float | None:
        """How far it has come, where that is known."""
        stages = self._stages
        return (stages.index(self.stage) + 0.5) / len(stages) if self.stage in stages else None

    def has_result(self) -> bool:
        """A cancelled job has none, also if it is cancelled during the wait."""
        return (
            not self.is_cancelled
            and bool(wait([self._future], PATIENCE).done)
            and not self.is_cancelled
        )

    def result(self) -> T:
        return self._future.result()

    def cancel(self) -> None:
        self.is_cancelled = True

    def _run(self, work: Callable[[Progress], T]) -> None:
        try:
            with HEAVY:
                self._announce("Working")
                self._future.set_result(work(self._announce))
        except Exception as error:
            self._future.set_exception(error)

    def _announce(self, stage: str) -> None:
        if self.is_cancelled:
            raise CancelledError
        self.stage = stage
