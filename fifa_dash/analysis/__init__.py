"""The public `Analysis` and `Group`, the user's named groups, and the store of results."""
