"""From a Dataset to a Graph: lenses, metric, cover, clustering, nerve and layout."""
