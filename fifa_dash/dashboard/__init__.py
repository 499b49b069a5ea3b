"""The Dash app. A callback reads the state, calls the library, and returns what to show.

- Server: `factory` builds the app, `middleware` controls access, and `serving` listens.
- Per-user state: `state` holds the sessions, and `backups` writes their work to disk.
- Long work: `jobs` runs it in threads, which the browser polls.
- Uploads and downloads: `files/`.
- The page: `panels/`, `dialogs/` and `tabs/`, which are built from `widgets` and use `client`.
"""

from fifa_dash.dashboard.factory import create_app

__all__ = ["create_app"]
