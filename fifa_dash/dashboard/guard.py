"""Keep the user's data from other machines, and from other sites open in the same browser."""

import hashlib
import hmac
import ipaddress
from urllib.parse import urlsplit

from flask import Flask, Response, redirect, request
from flask.typing import ResponseReturnValue

_PLAIN = {"Content-Type": "text/plain"}
#: Another site's page can send neither of these without leave, which is never given. That holds
#: on plain HTTP and behind any proxy, where the headers that name the sender may be missing.
_WRITTEN_AS = {"application/json", "application/octet-stream"}
_PROXIED = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


def guard(server: Flask, token: str | None, prefix: str, *, may_be_framed: bool) -> None:
    """Without a token only this machine is served. With one, every route but /health needs it."""

    @server.before_request
    def check() -> ResponseReturnValue | None:
        if request.path == "/health":
            return "ok", _PLAIN
        if request.method not in ("GET", "HEAD") and (
            request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin"
            or request.mimetype not in _WRITTEN_AS
        ):
            return "Requests from other sites are refused.", 403, _PLAIN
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
    # The Host header too: a site can point its own name at this machine.
    is_local = is_loopback(request.remote_addr) and is_loopback(
        urlsplit(f"//{request.host}").hostname
    )
    # A proxy on this machine passes on requests from others.
    if is_local and not any(name in request.headers for name in _PROXIED):
        return None
    return (
        "This dashboard serves its own machine only. Set FIFA_DASH_TOKEN to share it.",
        403,
        _PLAIN,
    )


def _check_token(token: str, prefix: str) -> ResponseReturnValue | None:
    # Cookies ignore the port, so each token needs a cookie of its own.
    cookie = f"fifa-dash-{hashlib.sha256(token.encode()).hexdigest()[:8]}"
    if hmac.compare_digest(request.args.get("token", "").encode(), token.encode()):
        response = redirect(prefix)
        response.set_cookie(cookie, token, httponly=True, samesite="Lax")
        return response
    if hmac.compare_digest(request.cookies.get(cookie, "").encode(), token.encode()):
        return None
    return "Open the address with the token, as the server printed it at its start.", 403, _PLAIN
