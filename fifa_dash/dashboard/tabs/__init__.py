"""The tabs of the dock. Each tab's module has a NAME, a TITLE, a layout and its callbacks.

A tab listens to the stores NAME-view and NAME-selection, which are updated only while it is open.
A feature's tab shows its result in a `pane.ResultPane`.
"""
