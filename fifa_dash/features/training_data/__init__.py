"""Choose training data by product grade, and test the choice with a detector of rare events."""
