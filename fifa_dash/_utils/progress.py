"""How long work tells what it is doing. An error raised by the callback cancels the work."""

from collections.abc import Callable

Progress = Callable[[str], object]


def silent(stage: str) -> None:
    pass
