"""Plumbing that every layer uses: errors, limits, progress, formatting and atomic writes."""
