"""The panels that are always on the screen. Each module has a layout and its callbacks."""
