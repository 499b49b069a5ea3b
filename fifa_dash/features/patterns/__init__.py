"""Transparent classification: what two rows of one class share, and no row of another."""
