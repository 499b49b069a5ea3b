"""State that belongs to one tab of a browser. Its cookie is the same in all of them."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from flask import request

T = TypeVar("T")
#: A closed tab cannot be told from a reloading one, so the least recently used are forgotten.
MOST_TABS = 20
_lock = threading.RLock()


def tab_name() -> str:
    """assets/browser_tab.js sends it with each request."""
    return request.headers.get("X-Tab") or request.args.get("tab", "")


class PerTab(Generic[T]):
    """An attribute that has its own value for each tab. It can be used only within a request."""

    def __init__(self, default: Callable[[], T]) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = f"_{name}_by_tab"

    def __get__(self, instance: object, owner: type) -> T:
        with _lock:
            values = self._values(instance)
            value = values[tab_name()] if tab_name() in values else self._default()
            self.__set__(instance, value)
            return value

    def __set__(self, instance: object, value: T) -> None:
        with _lock:
            values = self._values(instance)
            values.pop(tab_name(), None)
            values[tab_name()] = value
            if len(values) > MOST_TABS:
                del values[next(iter(values))]

    def _values(self, instance: object) -> dict[str, T]:
        return vars(instance).setdefault(self._name, {})
