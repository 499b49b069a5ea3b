"""Write to the terminal. A control character in the user's data must not reach it as a command."""

import re
import sys
from collections.abc import Callable
from functools import cache
from typing import TextIO

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def write(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    safe = _CONTROL.sub(" ", text).encode(encoding, "backslashreplace").decode(encoding)
    print(safe, file=stream, flush=True)


def tell(text: str) -> None:
    """Progress and messages go to stderr, which leaves stdout to the result."""
    write(text, sys.stderr)


def telling_once() -> Callable[[str], None]:
    """For progress that repeats its stage, so that it can be cancelled there."""
    return cache(tell)
