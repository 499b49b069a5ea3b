"""Monitor a model over time: drift in its variables, and an alarm on its error."""
