"""The figures that the groups, or several features, have in common."""
