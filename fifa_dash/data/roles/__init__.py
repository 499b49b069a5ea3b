"""Which column is what, and which inputs must be left out."""
