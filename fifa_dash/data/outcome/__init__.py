"""The truth and the prediction of each row, and what error and loss mean for the task."""
