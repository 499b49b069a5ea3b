"""Serve under a path prefix, whether or not the proxy takes it off."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from fifa_dash._utils.errors import InputError

#: The app's own paths, from which a prefix that is still on could not be told.
_OWN = ("assets", "upload", "download", "health")


def checked_prefix(given: str | None) -> str:
    """
    >>> checked_prefix(None), checked_prefix("tools/fifa")
    ('/', '/tools/fifa/')
    """
    parts = [part for part in (given or "").split("/") if part]
    if not all(re.fullmatch(r"[A-Za-z0-9][\w.~@-]*", part, re.ASCII) for part in parts):
        raise InputError(f"The prefix must be a path such as /tools/fifa; got {given!r}.")
    if parts and parts[0] in _OWN:
        raise InputError(f"The dashboard uses /{parts[0]} itself. Choose another prefix.")
    return "/".join(["", *parts, ""])


@dataclass(frozen=True)
class WithoutPrefix:
    app: WSGIApplication
    prefix: str

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        if f"{(path := environ.get('PATH_INFO', ''))}/".startswith(self.prefix):
            environ["PATH_INFO"] = "/" + path[len(self.prefix) :]
        return self.app(environ, start)
