"""The Mapper graph: lenses, metric, cover, clustering and layout. Start at `recipes`."""
