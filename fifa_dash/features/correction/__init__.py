"""The correction layer. `fitting.py` tells the whole procedure, and `result.py` is its face."""
