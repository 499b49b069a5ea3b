"""The tabs of the dock. Each module has a NAME, a TITLE, a layout and its callbacks.

A tab listens to the stores NAME-view and NAME-selection, which are fed only while it is open.
"""

from typing import TypeGuard

from fifa_dash.dashboard.opened import Selection, View


def is_due(selection: Selection | None, view: View) -> TypeGuard[Selection]:
    """Whether the tab has been fed a selection of the graph that is on show."""
    return selection is not None and selection["graph"] == view["graph"]
