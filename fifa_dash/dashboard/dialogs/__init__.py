"""What opens on top of the screen. Each module has a layout and its callbacks."""
