"""What sets a group apart: comparisons, distributions, rows, maps, saliency and patterns."""
