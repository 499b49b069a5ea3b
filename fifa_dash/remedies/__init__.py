"""What can be done about the failures."""
