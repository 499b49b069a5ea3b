"""What sets a group apart: a comparison per variable, and the distributions behind it."""
