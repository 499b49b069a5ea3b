"""Step 4 of `discovery`: test a group on rows that played no part in finding it."""
