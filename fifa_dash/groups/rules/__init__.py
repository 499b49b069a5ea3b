"""A group's short rule, in words, as a pandas query and as SQL."""
