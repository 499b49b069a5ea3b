"""Splits, dependence between rows, estimates, tests, metrics and the design matrix."""
