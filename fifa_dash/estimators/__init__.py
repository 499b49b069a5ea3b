"""The methods as scikit-learn estimators. Pickles name these modules, so they must not move."""
