"""The callback to which long computations report each stage. It cancels them by raising."""

from collections.abc import Callable

Progress = Callable[[str], object]


def silent(stage: str) -> None:
    pass
