"""The one exception for anything wrong with what the user gave."""

from collections.abc import Collection


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the remedy."""


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{option} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
