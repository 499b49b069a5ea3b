"""The tabs of the dock. Each module has a NAME, a TITLE, a layout and its callbacks."""

from dash import dcc


def feed(name: str) -> dcc.Store:
    """A store that gets the selection only while its tab is open, which spares the server."""
    return dcc.Store(f"{name}-selection")
