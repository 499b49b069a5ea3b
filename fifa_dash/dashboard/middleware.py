"""Access control (local-only or by token, and against CSRF), and reverse-proxy path prefixes."""

import hashlib
import hmac
import ipaddress
import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, redirect, request
from flask.typing import ResponseReturnValue

from fifa_dash._utils.errors import InputError

_TEXT = {"Content-Type": "text/plain"}
#: A cross-site request with these content types needs a CORS preflight, which is never granted.
#: That also holds on plain HTTP and behind a proxy, where Sec-Fetch-Site may be missing.
_PREFLIGHTED_TYPES = {"application/json", "application/octet-stream"}
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


def guard(server: Flask, token: str | None, prefix: str, *, may_be_framed: bool) -> None:
    """Serve only local requests or, with a token, require it on every route but /health."""

    @server.before_request
    def check() -> ResponseReturnValue | None:
        if request.path == "/health":
            return "ok", _TEXT
        if request.method not in ("GET", "HEAD") and (
            request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin"
            or request.mimetype not in _PREFLIGHTED_TYPES
        ):
            return "Requests from other sites are refused.", 403, _TEXT
        return _check_token(token, prefix) if token else _check_local()

    @server.after_request
    def restrict(response: Response) -> Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        if not may_be_framed:
            response.headers["Content-Security-Policy"] = "frame-ancestors 'self'"
        return response


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _check_local() -> ResponseReturnValue | None:
    # The Host header is checked against DNS rebinding.
    is_local = is_loopback(request.remote_addr) and is_loopback(
        urlsplit(f"//{request.host}").hostname
    )
    # Requests that a local reverse proxy forwards come from other machines.
    if is_local and not any(name in request.headers for name in _PROXY_HEADERS):
        return None
    refusal = "This dashboard serves its own machine only. Set FIFA_DASH_TOKEN to share it."
    return refusal, 403, _TEXT


def _check_token(token: str, prefix: str) -> ResponseReturnValue | None:
    # Cookies ignore the port, so each token needs a cookie of its own.
    cookie = f"fifa-dash-{hashlib.sha256(token.encode()).hexdigest()[:8]}"
    if hmac.compare_digest(request.args.get("token", "").encode(), token.encode()):
        response = redirect(prefix)
        response.set_cookie(cookie, token, httponly=True, samesite="Lax")
        return response
    if hmac.compare_digest(request.cookies.get(cookie, "").encode(), token.encode()):
        return None
    return "Open the address with the token, as the server printed it at its start.", 403, _TEXT


def checked_prefix(given: str | None) -> str:
    """Validate a reverse proxy's path prefix, and return it with a slash at each end.

    >>> checked_prefix(None), checked_prefix("tools/fifa")
    ('/', '/tools/fifa/')
    """
    parts = [part for part in (given or "").split("/") if part]
    if not all(re.fullmatch(r"[A-Za-z0-9][\w.~@-]*", part, re.ASCII) for part in parts):
        raise InputError(f"The prefix must be a path such as /tools/fifa; got {given!r}.")
    # A request for one of the app's own routes would look as if it still had the prefix.
    if parts and parts[0] in ("assets", "upload", "download", "health"):
        raise InputError(f"The dashboard uses /{parts[0]} itself. Choose another prefix.")
    return "/".join(["", *parts, ""])


@dataclass(frozen=True)
class StripPrefix:
    """WSGI middleware that removes the prefix from a path, unless the proxy has done so."""

    app: WSGIApplication
    prefix: str

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        if f"{(path := environ.get('PATH_INFO', ''))}/".startswith(self.prefix):
            environ["PATH_INFO"] = "/" + path[len(self.prefix) :]
        return self.app(environ, start)
