"""Serve the dashboard with waitress."""

import errno
import logging
import os
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from typing import Any
from urllib.parse import quote

import waitress

from fifa_dash._utils import limits
from fifa_dash._utils.errors import InputError
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard.factory import create_app
from fifa_dash.dashboard.middleware import checked_prefix, is_loopback
from fifa_dash.dashboard.state import analysed_sample

FIRST_PORT = 8050


def serve(analysis: Analysis | None, *, browser: bool = True, **settings: Any) -> None:
    """Serve until Ctrl-C. The `settings` are those of `create_server`."""
    server, address = create_server(analysis, **settings)
    print(f"FiFa Dash is at {address}  (Ctrl-C stops it)", file=sys.stderr, flush=True)
    if analysis is None:
        # Analyse the first sample while the browser loads the page.
        threading.Thread(target=analysed_sample, daemon=True).start()
    if browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    if threading.current_thread() is threading.main_thread():
        # An orderly exit removes the uploaded files.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    server.run()


def show(analysis: Analysis, *, port: int | None, browser: bool) -> None:
    """Serve a dashboard that is linked to `analysis`. In a notebook, show it inline."""
    if "ipykernel" not in sys.modules:
        serve(analysis, is_linked=True, port=port, browser=browser)
        return
    from IPython.display import IFrame, display

    server, address = create_server(analysis, is_linked=True, port=port)
    threading.Thread(target=server.run, daemon=True).start()
    display(IFrame(address, width="100%", height=820))


def create_server(
    analysis: Analysis | None,
    *,
    is_linked: bool = False,
    host: str = "127.0.0.1",
    port: int | None = None,
    prefix: str | None = None,
) -> tuple[Any, str]:
    """Return a server that is listening but not yet running, and its URL."""
    prefix = checked_prefix(prefix or os.environ.get("FIFA_DASH_PREFIX"))
    # A prefix means a proxy, through which others can reach even a loopback address.
    is_private = is_loopback(host) and prefix == "/"
    token = os.environ.get("FIFA_DASH_TOKEN") or (None if is_private else secrets.token_urlsafe(24))
    app = create_app(analysis, is_linked=is_linked, token=token, prefix=prefix)
    listener = _listen(host, port)
    # A page's first requests always outnumber the threads, which is no cause for a warning.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    name = "127.0.0.1" if host in {"0.0.0.0", "::"} else f"[{host}]" if ":" in host else host
    query = f"?token={quote(token)}" if token else ""
    server = waitress.create_server(
        app.server,
        sockets=[listener],
        threads=6,
        max_request_body_size=limits.FILE.most + 1,
        # The guard needs these headers to detect a proxy. Their values are never trusted.
        clear_untrusted_proxy_headers=False,
    )
    return server, f"http://{name}:{listener.getsockname()[1]}{prefix}{query}"


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is not None and not 0 <= port <= 65_535:
        raise InputError(f"The port must be from 0 to 65535; got {port}.")
    for candidate in range(FIRST_PORT, FIRST_PORT + 100) if port is None else [port]:
        try:
            return socket.create_server((host, candidate), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                message = f"Cannot listen on {host}, port {candidate}: {error.strerror}."
                raise InputError(message) from None
    raise InputError(f"Port {candidate} is in use. Choose another with port= (--port).")
