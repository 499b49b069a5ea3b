"""Look into the labels themselves: the patterns that tell classes apart, and suspect labels."""
