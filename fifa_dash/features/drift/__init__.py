"""A model over time: how its inputs shift, when its error rings the alarm, and why it rose."""
