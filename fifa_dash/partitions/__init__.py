"""A table too large for one machine: a sample is analysed, and every partition is counted."""
