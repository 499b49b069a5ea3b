"""Rank the rows whose true class may be wrong."""
