"""A table too large for one machine: a sample is analysed, and totals cover every partition."""
