"""From a file to a Dataset: the table, the role of each column, and the errors."""
