"""Ways to update a neural network after drift, compared by a replay of the later rows."""
