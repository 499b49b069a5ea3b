"""The exports of a whole analysis."""
