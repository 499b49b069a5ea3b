"""Regions of the input space, and how each kind is fitted."""
