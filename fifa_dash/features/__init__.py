"""One folder per method that builds on an analysis."""
