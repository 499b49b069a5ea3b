"""The modal dialogs. Each module has a layout and its callbacks."""
