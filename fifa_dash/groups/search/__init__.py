"""Steps 3 and 5 of `discovery`: search for regions, entities and times of high loss."""
