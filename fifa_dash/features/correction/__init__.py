"""The correction layer. `fitting.py` has the procedure, and `result.py` the public class."""
