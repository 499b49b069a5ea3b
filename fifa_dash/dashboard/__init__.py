"""The Dash app. A callback reads the state, calls the library, and returns what to show."""

from fifa_dash.dashboard.factory import create_app

__all__ = ["create_app"]
